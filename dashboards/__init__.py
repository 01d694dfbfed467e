"""Generates the Grafana dashboards that the grafana role ships. bin/docs runs it."""

---
grafana_suite: stable main

---
grafana_suite: stable main
grafana_also_mirror: [adduser, musl, openssl]

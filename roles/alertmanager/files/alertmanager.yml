---
route:
  receiver: nobody
  # One message when a switch takes forty nodes with it.
  group_by: [cluster, alertname]
  group_wait: 10s
  group_interval: 1m
  repeat_interval: 12h
  routes: []
receivers:
  - name: nobody
inhibit_rules:
  - source_matchers: [alertname="HostDown"]
    target_matchers: [alertname="GpuExporterDown"]
    equal: [cluster, node]
  - source_matchers: [severity="page"]
    target_matchers: [severity="warn"]
    equal: [cluster, alertname, node, mountpoint]

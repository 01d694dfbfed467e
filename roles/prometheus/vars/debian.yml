---
prometheus_packages: [prometheus]

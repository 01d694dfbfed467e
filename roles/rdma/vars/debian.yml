---
rdma_packages: [ibverbs-providers]

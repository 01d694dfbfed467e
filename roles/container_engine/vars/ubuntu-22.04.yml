---
# Its podman is 3.4, which cannot pass GPUs to a container.
container_engine_packages: [docker.io]

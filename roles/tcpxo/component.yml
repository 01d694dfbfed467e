---
hosts: [tcpxo]
uses: [job_hooks, container_engine]
sources: tcpxo_helper_packages
files:
  - { path: /etc/modules-load.d/gpuops-tcpxo.conf, file: modules.conf }
  - { path: /etc/udev/rules.d/70-gpuops-apertures.rules, file: apertures.rules }
  - { path: /etc/systemd/system/gpuops-aperture@.service, file: aperture@.service }
  - { path: /etc/systemd/system/gpuops-tcpxo-devices.service, file: devices.service }
  - { path: /etc/systemd/system/slurmd.service.d/gpuops-tcpxo.conf, file: slurmd.conf, restarts: slurmd.service }
  - { path: /etc/security/limits.d/gpuops-tcpxo.conf, file: limits.conf }
  - { path: /etc/enroot/mounts.d/40-gpuops-tcpxo.fstab, file: mounts.fstab }
options:
  container_options:
    - --privileged
    - --cidfile=/run/gpuops/rxdm.cid
    # It lingers, and then undoes its tuning of the host.
    - --stop-timeout=30
    - --volume=/dev/dmabuf_import_helper:/dev/dmabuf_import_helper
    - --env=LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu
module: { release: tcpxo_version, rxdm: tcpxo_rxdm, environment: tcpxo_environment, registry: tcpxo_registry }
# These hold only in a cluster that has TCPXO nodes.
slurm:
  - file: slurm.conf
    defaults:
      BatchStartTimeout: $tcpxo_prolog_seconds
      # The plugin opens thousands of sockets, and a login shell allows 1024.
      PropagateResourceLimitsExcept: [NOFILE]
    # A prolog may have to wait for RxDM.
    at_least:
      BatchStartTimeout: $tcpxo_prolog_seconds
      PrologEpilogTimeout: $tcpxo_prolog_seconds
      PrologTimeout: $tcpxo_prolog_seconds

---
argument_specs:
  main:
    short_description: Set up GPUDirect-TCPXO on A3 Mega nodes
    description: It recognises them from sysfs, and does nothing on other nodes.
    examples: |
      - hosts: all
        roles:
          - role: gpuops.slurm.tcpxo
            gpuops_tcpxo_rxdm: jobs
    options:
      gpuops_tcpxo_state:
        type: str
        choices: [present, absent]
        default: present
        context: { cluster_wide: true }
        description: V(absent) drains the node, removes all but the kernel module, and resumes it.
      gpuops_tcpxo_version:
        type: str
        default: v1.0.17
        context: { cluster_wide: true }
        description: The plugin's release, from V(v1.0.4) on. It decides which RxDM runs.
      gpuops_tcpxo_rxdm:
        type: str
        choices: [always, jobs]
        default: always
        description:
          - Whether RxDM always runs, or from the start of a node's first multi-node job to the end of its last.
      gpuops_tcpxo_environment:
        type: dict
        default: {}
        context: { cluster_wide: true }
        description: Variables to set for jobs, over those of the vendor's profile. V(null) removes one.
      gpuops_tcpxo_ready_seconds:
        type: int
        default: 180
        context: { cluster_wide: true }
        description: How long RxDM may take to start, from 120 to 1800.
      gpuops_tcpxo_boot_seconds:
        type: int
        default: 180
        description: How long slurmd waits at boot for the aperture devices and the NICs.
      gpuops_tcpxo_idle_seconds:
        type: int
        default: 60
        description: How long an upgrade waits for a node's jobs, before it leaves the node drained for the next run.
      gpuops_tcpxo_registry:
        type: str
        default: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo
        description: Where the two images are. Credentials go into O(gpuops_registries).
      gpuops_tcpxo_allow_unknown_pair:
        type: bool
        default: false
        context: { cluster_wide: true }
        description: Accept a plugin and an RxDM that are not listed together.
      gpuops_tcpxo_rxdm_version:
        type: str
        context: { cluster_wide: true }
        description: RxDM's tag, for such a pair.
      gpuops_tcpxo_rxdm_arguments:
        type: list
        elements: str
        default: []
        description: Replaces the arguments that go with RxDM's version. Its C(/health) is then not asked.
      gpuops_tcpxo_repository_url:
        type: str
        default: ar+https://us-apt.pkg.dev/projects/gce-ai-infra
        description: Where C(dmabuf-import-helper) comes from, on a node whose kernel lacks the module.
      gpuops_tcpxo_transport_url:
        type: str
        default: https://packages.cloud.google.com/apt
        description:
          - Where C(apt-transport-artifact-registry) comes from, which apt needs for an address that starts with V(ar+).
      gpuops_tcpxo_transport_fingerprint:
        type: str
        default: 35BAA0B33E9EB396F59CA838C0BA5CE6DC6315A3
        description: The fingerprint of that repository's key.
      gpuops_tcpxo_helper_packages:
        type: list
        elements: dict
        default: []
        description: That package from elsewhere, such as a patched one.
        options:
          file:
            type: path
            description: A file on the Ansible machine.
          url:
            type: str
            description: A URL from which the hosts download the file, instead of C(file).
          sha256:
            type: str
            description: The file's SHA-256 checksum. A URL needs one.
          package:
            type: str
            description: A package from the hosts' repositories, instead of a file.
          version:
            type: str
            description: The full version of that package.

---
# Preflight checks every variable against the roles' argument specs, so the roles need not each do it again.
- name: Refuse what cannot work, and plan the cluster
  ansible.builtin.import_playbook: preflight.yml

- name: Give GPU nodes their driver, without which their GPUs cannot be recorded
  hosts: ~^(slurm_(head|compute|login)|monitoring)$
  gather_facts: false
  become: true
  tasks:
    - name: NVIDIA's repository
      ansible.builtin.import_role: { name: gpuops.slurm.nvidia_repository, rolespec_validate: false }
      tags: [nvidia_repository, gpu_stack]
    - name: The driver
      ansible.builtin.import_role: { name: gpuops.slurm.nvidia_driver, rolespec_validate: false }
      tags: [nvidia_driver, gpu_stack]

    - name: Look at the hosts again, and plan anew
      ansible.builtin.include_role:
        name: gpuops.slurm.preflight
        apply: { tags: always }
      when: gpuops_cluster.drivers_due and not ansible_check_mode
      tags: always

- name: Set up every host, and the controller
  hosts: ~^slurm_(head|compute|login)$
  gather_facts: false
  become: true
  tasks:
    - name: Host defaults
      ansible.builtin.import_role: { name: gpuops.slurm.common, rolespec_validate: false }
      tags: common
    - name: Munge
      ansible.builtin.import_role: { name: gpuops.slurm.munge, rolespec_validate: false }
      tags: munge
    - name: RDMA
      ansible.builtin.import_role: { name: gpuops.slurm.rdma, rolespec_validate: false }
      tags: [rdma, gpu_stack]
    - name: DCGM
      ansible.builtin.import_role: { name: gpuops.slurm.dcgm, rolespec_validate: false }
      tags: [dcgm, gpu_stack]
    - name: The container engine
      ansible.builtin.import_role: { name: gpuops.slurm.container_engine, rolespec_validate: false }
      tags: [container_engine, gpu_stack, tcpxo]
    # What Slurm's files name goes in before they do, and comes out after.
    - name: The gpuops command
      ansible.builtin.import_role: { name: gpuops.slurm.runtime, rolespec_validate: false }
      when: gpuops.wanted.runtime
      tags: [runtime, job_hooks, nccl_inspector, bench, tcpxo]
    - name: The SPANK plugin
      ansible.builtin.import_role: { name: gpuops.slurm.spank_plugin, rolespec_validate: false }
      when: gpuops.wanted.spank_plugin
      tags: [spank_plugin, job_hooks, nccl_inspector]
    - name: Job hooks
      ansible.builtin.import_role: { name: gpuops.slurm.job_hooks, rolespec_validate: false }
      when: gpuops.wanted.job_hooks
      tags: job_hooks
    - name: NCCL Inspector
      ansible.builtin.import_role: { name: gpuops.slurm.nccl_inspector, rolespec_validate: false }
      when: gpuops.wanted.nccl_inspector
      tags: nccl_inspector
    - name: PreConf
      ansible.builtin.import_role: { name: gpuops.slurm.nccl_inspector_preconf, rolespec_validate: false }
      when: gpuops.wanted.nccl_inspector_preconf
      tags: nccl_inspector
    - name: Enroot
      ansible.builtin.import_role: { name: gpuops.slurm.enroot, rolespec_validate: false }
      when: gpuops.wanted.enroot
      tags: [enroot, gpu_stack]
    - name: Pyxis
      ansible.builtin.import_role: { name: gpuops.slurm.pyxis, rolespec_validate: false }
      when: gpuops.wanted.pyxis
      tags: [pyxis, gpu_stack]
    - name: The benchmark launcher
      ansible.builtin.import_role: { name: gpuops.slurm.bench, rolespec_validate: false }
      tags: bench
    - name: GPUDirect-TCPXO
      ansible.builtin.import_role: { name: gpuops.slurm.tcpxo, rolespec_validate: false }
      tags: tcpxo
    - name: The controller
      ansible.builtin.import_role: { name: gpuops.slurm.slurm_controller, rolespec_validate: false }
      tags: [slurm, job_hooks, nccl_inspector, enroot, pyxis, gpu_stack, tcpxo]

    - name: Say where NCCL Inspector can be had
      ansible.builtin.debug:
        msg: >-
          NCCL Inspector is not installed, because gpuops_nccl_inspector_libraries is empty. Nebius publishes it as the
          package libnccl-profiler-inspector (github.com/nebius/slurm-deb-packages); NVIDIA's instructions for building
          it are in plugins/profiler/inspector of github.com/NVIDIA/nccl. See docs/nccl-inspector.md.
      when: gpuops.settings.nccl_inspector_state == 'present' and not gpuops.wanted.nccl_inspector
      run_once: true # noqa: run-once[task]
      tags: nccl_inspector

    - name: Remove what Slurm's files no longer name
      ansible.builtin.include_role:
        name: gpuops.slurm.{{ item }}
        apply: { tags: always }
      loop: "{{ gpuops_cluster.removed_after_slurm }}"
      when: slurm_controller_result is defined and item in gpuops.facts.components
      tags: always

- name: Set up compute nodes
  hosts: slurm_compute
  gather_facts: false
  become: true
  tasks:
    - name: Slurm on compute nodes
      ansible.builtin.import_role: { name: gpuops.slurm.slurm_compute, rolespec_validate: false }
      tags: slurm

- name: Set up login nodes
  hosts: ~^slurm_(head|login)$,!slurm_head,!slurm_compute
  gather_facts: false
  become: true
  tasks:
    - name: Slurm on login nodes
      ansible.builtin.import_role: { name: gpuops.slurm.slurm_login, rolespec_validate: false }
      tags: slurm

- name: Set up monitoring
  hosts: ~^(slurm_(head|compute|login)|monitoring)$
  gather_facts: false
  become: true
  tags: monitoring
  tasks:
    - name: The firewall
      ansible.builtin.import_role: { name: gpuops.slurm.firewall, rolespec_validate: false }
      tags: firewall
    - name: The node exporter
      ansible.builtin.import_role: { name: gpuops.slurm.node_exporter, rolespec_validate: false }
      tags: node_exporter
    - name: Slurm's metrics
      ansible.builtin.import_role: { name: gpuops.slurm.slurm_metrics, rolespec_validate: false }
      tags: slurm_metrics
    - name: Job reports
      ansible.builtin.import_role: { name: gpuops.slurm.job_reports, rolespec_validate: false }
      tags: job_reports
    - name: Prometheus
      ansible.builtin.import_role: { name: gpuops.slurm.prometheus, rolespec_validate: false }
      tags: prometheus
    - name: Alertmanager
      ansible.builtin.import_role: { name: gpuops.slurm.alertmanager, rolespec_validate: false }
      tags: alertmanager
    - name: The GPU exporter
      ansible.builtin.import_role: { name: gpuops.slurm.dcgm_exporter, rolespec_validate: false }
      tags: dcgm_exporter
    - name: Grafana
      ansible.builtin.import_role: { name: gpuops.slurm.grafana, rolespec_validate: false }
      tags: grafana

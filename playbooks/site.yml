---
- name: Refuse what cannot work, and plan the cluster
  ansible.builtin.import_playbook: preflight.yml

- name: Give GPU nodes their driver, without which their GPUs cannot be recorded
  hosts: ~^(slurm_(head|compute|login)|monitoring)$
  gather_facts: false
  become: true
  roles:
    - { role: gpuops.slurm.nvidia_repository, tags: [nvidia_repository, gpu_stack] }
    - { role: gpuops.slurm.nvidia_driver, tags: [nvidia_driver, gpu_stack] }
  tasks:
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
  roles:
    - { role: gpuops.slurm.common, tags: common }
    - { role: gpuops.slurm.munge, tags: munge }
    - { role: gpuops.slurm.rdma, tags: [rdma, gpu_stack] }
    - { role: gpuops.slurm.dcgm, tags: [dcgm, gpu_stack] }
    - { role: gpuops.slurm.container_engine, tags: [container_engine, gpu_stack] }
    # What Slurm's files name goes in before they do, and comes out after.
    - role: gpuops.slurm.runtime
      when: gpuops.wanted.runtime
      tags: [runtime, job_hooks, nccl_inspector]
    - role: gpuops.slurm.spank_plugin
      when: gpuops.wanted.spank_plugin
      tags: [spank_plugin, job_hooks, nccl_inspector]
    - role: gpuops.slurm.job_hooks
      when: gpuops.wanted.job_hooks
      tags: job_hooks
    - role: gpuops.slurm.nccl_inspector
      when: gpuops.wanted.nccl_inspector
      tags: nccl_inspector
    - role: gpuops.slurm.nccl_inspector_preconf
      when: gpuops.wanted.nccl_inspector_preconf
      tags: nccl_inspector
    - { role: gpuops.slurm.enroot, when: gpuops.wanted.enroot, tags: [enroot, gpu_stack] }
    - { role: gpuops.slurm.pyxis, when: gpuops.wanted.pyxis, tags: [pyxis, gpu_stack] }
    - { role: gpuops.slurm.slurm_controller, tags: [slurm, job_hooks, nccl_inspector, enroot, pyxis, gpu_stack] }
  tasks:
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
  roles:
    - { role: gpuops.slurm.slurm_compute, tags: slurm }

- name: Set up login nodes
  hosts: ~^slurm_(head|login)$,!slurm_head,!slurm_compute
  gather_facts: false
  become: true
  roles:
    - { role: gpuops.slurm.slurm_login, tags: slurm }

- name: Set up monitoring
  hosts: ~^(slurm_(head|compute|login)|monitoring)$
  gather_facts: false
  become: true
  tags: monitoring
  roles:
    - { role: gpuops.slurm.firewall, tags: firewall }
    - { role: gpuops.slurm.node_exporter, tags: node_exporter }
    - { role: gpuops.slurm.slurm_metrics, tags: slurm_metrics }
    - { role: gpuops.slurm.job_reports, tags: job_reports }
    - { role: gpuops.slurm.prometheus, tags: prometheus }
    - { role: gpuops.slurm.alertmanager, tags: alertmanager }
    - { role: gpuops.slurm.dcgm_exporter, tags: dcgm_exporter }
    - { role: gpuops.slurm.grafana, tags: grafana }

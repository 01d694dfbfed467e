---
- name: Test from the head
  vars:
    settings: "{{ gpuops_cluster.head.settings }}"
  delegate_to: "{{ gpuops_cluster.head.host }}"
  run_once: true
  block:
    - name: Run DCGM's diagnostic and nccl-tests, which can take hours
      gpuops.slurm.burn_in:
        nodes: "{{ lookup('ansible.builtin.template', 'nodes.json.j2') | from_json }}"
        user: "{{ settings.verify_user }}"
        diag_level: "{{ settings.burn_in_diag_level }}"
        nccl_test: "{{ settings.burn_in_nccl_test }}"
        srun_options: "{{ settings.burn_in_srun_options }}"
        size: "{{ settings.burn_in_size }}"
        node_floor: "{{ settings.burn_in_node_floor }}"
        pair_floor: "{{ settings.burn_in_pair_floor }}"
        tolerance_percent: "{{ settings.burn_in_tolerance_percent }}"
        resume: "{{ settings.burn_in_resume }}"
        wait: "{{ settings.burn_in_wait_seconds }}"
      register: burn_in_result

    - name: Show the figures
      ansible.builtin.debug:
        msg:
          passed: "{{ burn_in_result.passed }}"
          GB/s: "{{ burn_in_result.bandwidth or 'not measured; set gpuops_burn_in_nccl_test' }}"
      when: not ansible_check_mode

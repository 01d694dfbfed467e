---
all:
  vars:
    ansible_user: admin
    gpuops_nccl_inspector_libraries:
      - file: "{{ lookup('ansible.builtin.env', 'LAB_BUILT') }}/libstandin-inspector-cuda13.so"
    lab_bare: bookworm
  children:
    slurm_head:
      hosts:
        control.example.org: { ansible_host: 10.77.0.20, lab_hostname: ip-20 }
    slurm_compute:
      hosts:
        # The head also runs jobs, and has no GPU.
        control.example.org:
        a100.example.org:
          ansible_host: 10.77.0.21
          lab_hostname: ip-21
          lab_gpus: 2
          lab_gpu_model: NVIDIA A100-SXM4-80GB
    slurm_login:
      hosts:
        door: { ansible_host: 10.77.0.22, lab_hostname: ip-22 }

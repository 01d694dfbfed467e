---
- name: Run the container of {{ container_service_name }}
  gpuops.slurm._component:
    name: container_service
    options:
      state: "{{ container_service_state }}"
      name: "{{ container_service_name }}"
      image: "{{ container_service_image }}"
      options: "{{ container_service_options }}"
      command: "{{ container_service_command }}"
      wrapper: "{{ container_service_wrapper }}"
      gpus: "{{ container_service_gpus | bool }}"
  become: true

---
- name: Run the container of {{ container_service_name }}
  gpuops.slurm.container_service:
    state: "{{ container_service_state }}"
    name: "{{ container_service_name }}"
    image: "{{ container_service_image }}"
    units:
      docker: "{{ lookup('ansible.builtin.template', 'unit.j2', template_vars={'engine': 'docker'}) }}"
      podman: "{{ lookup('ansible.builtin.template', 'unit.j2', template_vars={'engine': 'podman'}) }}"

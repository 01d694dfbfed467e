---
- name: Keep or install the driver
  ansible.builtin.import_tasks: converge.yml

- name: See to a reboot that is due
  ansible.builtin.include_tasks: reboot.yml
  when: nvidia_driver_result.reboot_due is defined

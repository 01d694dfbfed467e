---
- name: Keep or install the driver
  ansible.builtin.import_tasks: driver.yml

- name: Reboot, or say that a reboot is due
  ansible.builtin.include_tasks: reboot.yml
  when: nvidia_driver_result.reboot_due is defined

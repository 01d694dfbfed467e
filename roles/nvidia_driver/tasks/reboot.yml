---
- name: Reboot, if that is allowed and the node is idle
  vars:
    rolling: "{{ rolling_update_drained is defined and gpuops.settings.rolling_reboot }}"
  when: (gpuops.settings.driver_reboot or rolling) and not nvidia_driver_result.busy and not ansible_check_mode
  block:
    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 1800
      become: true

    # Included, since an imported task would overwrite the result even when it is skipped.
    - name: Finish after the reboot
      ansible.builtin.include_tasks: driver.yml

- name: Keep the node out of service
  ansible.builtin.fail:
    msg: >-
      A reboot is due: {{ nvidia_driver_result.reboot_due }}. The node stays out of service.
      {{ 'Wait, since ' ~ nvidia_driver_result.busy ~ '. Then reboot' if nvidia_driver_result.busy else 'Reboot' }} it
      and run site again, or run site with -e gpuops_driver_reboot=true.
  when: nvidia_driver_result.reboot_due is defined

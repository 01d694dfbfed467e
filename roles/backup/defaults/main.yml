---
# bin/docs writes this file from meta/argument_specs.yml, which describes each variable.
# gpuops_backup_directory:
# For Ansible's own modules. Its default is in the login user's home, which root cannot read where NFS squashes it.
ansible_remote_tmp: /tmp

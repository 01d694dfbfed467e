"""Code that the Ansible modules need too. Each file is a link to plugins/module_utils/_shared."""

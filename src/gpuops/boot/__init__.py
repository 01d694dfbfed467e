"""A node that has booted an image, and that Ansible never contacts."""

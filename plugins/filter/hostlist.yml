---
DOCUMENTATION:
  name: hostlist
  short_description: Compress host names into a Slurm hostlist
  description:
    - Keeps the order and any repeats. Only trailing numbers are folded, so every Slurm release reads the result.
  author:
    - The gpuops.slurm maintainers (!UNKNOWN)
  options:
    _input:
      description: Names without spaces, commas or brackets.
      type: list
      elements: str
      required: true

EXAMPLES: |
  nodes: "{{ ['gpu01', 'gpu02', 'gpu03', 'gpu07', 'login'] | gpuops.slurm.hostlist }}"  # gpu[01-03,07],login

RETURN:
  _value:
    description: The hostlist.
    type: str

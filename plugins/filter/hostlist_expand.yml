---
DOCUMENTATION:
  name: hostlist_expand
  short_description: Expand a Slurm hostlist into host names
  description:
    - Gives what C(scontrol show hostnames) gives. Refuses more than 65536 names in one range, or a million in all.
  author:
    - The gpuops.slurm maintainers (!UNKNOWN)
  options:
    _input:
      description: A hostlist.
      type: str
      required: true

EXAMPLES: |
  names: "{{ 'r[1-2]n[08-09]' | gpuops.slurm.hostlist_expand }}"  # r1n08, r1n09, r2n08, r2n09

RETURN:
  _value:
    description: The names, in order.
    type: list
    elements: str

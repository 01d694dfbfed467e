"""Documentation that the modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Reports what it would change, even on a host that has nothing installed yet.
    support: full
  diff_mode:
    description: Shows the changes to packages and files. Secrets are left out.
    support: full
"""

    STATE = r"""
options:
  state:
    description: V(absent) removes the component. Distribution packages and recorded data stay.
    type: str
    choices: [present, absent]
notes:
  - This module does what the role of the same name does, and needs root. It also installs the components that it needs.
  - An option that is not given has the value of the role's variable. The role's other variables take effect too.
"""

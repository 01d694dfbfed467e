---
pam_adopt_declarations:
  - when: pam_adopt
    file: slurm.conf
    required:
      PrologFlags: [Contain]

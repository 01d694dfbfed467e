---
accounting_declarations:
  - when: accounting
    file: slurm.conf
    defaults:
      AccountingStorageEnforce: [$accounting_enforce]
    required:
      AccountingStorageType: accounting_storage/slurmdbd
      AccountingStorageHost: $head_address
      AccountingStorageTRES: [gres/gpu]

---
# These hold only in a cluster that has TCPXO nodes.
tcpxo_declarations:
  - when: tcpxo
    file: slurm.conf
    defaults:
      BatchStartTimeout: $tcpxo_prolog_seconds
      # The plugin opens thousands of sockets, and a login shell allows 1024.
      PropagateResourceLimitsExcept: [NOFILE]
    # A prolog may have to wait for RxDM.
    at_least:
      BatchStartTimeout: $tcpxo_prolog_seconds
      PrologEpilogTimeout: $tcpxo_prolog_seconds
      PrologTimeout: $tcpxo_prolog_seconds

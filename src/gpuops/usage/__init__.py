"""Who used, wasted or lost GPU hours: the ledger on the head, its report, and the notice to idle jobs."""

"""The state of the whole cluster, on one screen."""

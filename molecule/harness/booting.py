"""The node img1, which boots an image under another host name."""

import contextlib

from lab import machines
from lab.layout import INSTALLED_IMAGE

from .cluster import Machine

NAME, ADDRESS = "img1", "10.77.0.111"
ON_THE_HEAD = ("--limit=head", "--tags=slurm,prometheus")


def boot(cluster, image=INSTALLED_IMAGE, *, key=True, heads=(), **hardware):
    machines.start(machines.Machine(NAME, ADDRESS, image, hostname="clone", gpus=8, **hardware))
    node = Machine(NAME)
    if key:
        node.sh(f"echo {cluster.head.sh('base64 -w0 /etc/munge/munge.key')} | base64 -d >/etc/munge/munge.key")
    node.write("/etc/gpuops/controller", "".join(f"{head.address}\r\n" for head in heads or [cluster.head]))
    return node


@contextlib.contextmanager
def booted_in(cluster, more_inventory, like):
    """Gives a function that adds the node's line to the inventory, and runs site on the head."""

    def add():
        more_inventory(f"[slurm_booted]\n{NAME} ansible_host={ADDRESS} gpuops_like={like}\n")
        return cluster.site(*ON_THE_HEAD)

    try:
        yield add
    finally:
        cluster.end_all_jobs()
        machines.remove(NAME)
        del cluster.inventories[1:]
        cluster.head.sh(f"rm -f /var/lib/gpuops/nodes/{NAME}.json")
        cluster.site(*ON_THE_HEAD)

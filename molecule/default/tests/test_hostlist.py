"""The hostlist filters against the real scontrol."""

from harness.hostlists import ask_slurm, name_lists
from plugins.filter.hostlist import hostlist, hostlist_expand

NAME_LISTS = name_lists(seed=1, count=200)


def test_slurm_expands_our_hostlists_to_the_same_names(head):
    assert ask_slurm(head, "hostnames", map(hostlist, NAME_LISTS)) == NAME_LISTS


def test_we_expand_hostlists_as_slurm_does(head):
    compressed = [text for (text,) in ask_slurm(head, "hostlist", map(",".join, NAME_LISTS))]
    compressed += ["r[1-2]n[08-10]", "a[9-11,011],b", "n[1-3,2]", "n[001-002]-ib"]
    assert list(map(hostlist_expand, compressed)) == ask_slurm(head, "hostnames", compressed)

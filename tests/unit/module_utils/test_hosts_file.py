from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._shared.hosts_file import with_cluster, without_cluster

TABLE = "10.0.0.1 head\n10.0.0.2 ip-2 gpu01\n"
OWN = ["ip-2", "gpu01"]
LINES = ["127.0.0.1 localhost\n", "127.0.0.1 localhost ip-2\r\n", "127.0.1.1\tIP-2.lan ip-2 # mine\n", "\n", "# é\n"]
FILES = st.lists(st.sampled_from([*LINES, "::1 gpu01\n", "10.9.9.9 storage\n"])).map("".join)


@given(FILES)
def test_removal_gives_back_the_original_and_a_second_run_changes_nothing(original):
    once = with_cluster(original, TABLE, OWN)
    assert without_cluster(once) == original
    assert with_cluster(once, TABLE, OWN) == once


@given(FILES)
def test_no_own_name_stays_on_loopback(original):
    for line in with_cluster(original, TABLE, OWN).splitlines():
        address, *names = line.partition("#")[0].lower().split() or [""]
        assert address == "10.0.0.2" or not {"ip-2", "ip-2.lan", "gpu01"} & set(names)


def test_the_full_name_stays_first():
    assert "10.0.0.2\tip-2.lan ip-2 gpu01\n" in with_cluster("127.0.1.1 ip-2.lan ip-2", TABLE, OWN)

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from plugins.filter.hostlist import hostlist, hostlist_expand

NAMES = st.from_regex(r"(gpu|n|r1-n|)0{0,2}(8|9|10|11|99|100|[0-9]{1,20})(-ib)?", fullmatch=True)


@given(st.lists(NAMES))
def test_expanding_undoes_compressing(names):
    assert hostlist_expand(hostlist(names)) == names


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["gpu01", "gpu02", "gpu03", "gpu07"], "gpu[01-03,07]"),
        (["n9", "n10", "head"], "n[9-10],head"),
        (["n09", "n010"], "n[09,010]"),
        ([], ""),
    ],
)
def test_compressing(names, text):
    assert hostlist(names) == text


@pytest.mark.parametrize("text", ["n[1", "n[3-1]", "n[a]", "n[]", "n[1-70000]", "a[1-9999]b[1-9999]", 7])
def test_a_bad_or_huge_hostlist_is_refused(text):
    with pytest.raises(AnsibleFilterError):
        hostlist_expand(text)


@pytest.mark.parametrize("names", ["gpu01", ["a b"], ["a,b"], [""], [1], None])
def test_bad_names_are_refused(names):
    with pytest.raises(AnsibleFilterError):
        hostlist(names)

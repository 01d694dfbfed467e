"""Real outputs of other people's programs, which are kept beside the checkout and may be absent."""

from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[4] / "shared/samples"


def sample(name):
    if not (SAMPLES / name).exists():
        pytest.skip("the shared samples are not here")
    return SAMPLES / name

import json

import pytest
from hypothesis import settings

from gpuops import cli, paths

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def gpuops(capsys):
    """Runs the command, and gives its status, its output (parsed, if it is JSON) and its errors."""

    def run(*arguments):
        status = cli.main([str(argument) for argument in arguments])
        output, errors = capsys.readouterr()
        return status, json.loads(output) if "--json" in arguments and output else output, errors

    return run


@pytest.fixture
def node_paths(tmp_path, monkeypatch):
    for name in ("CONFIGURATION", "RUNTIME", "STATE", "METRICS", "LOGS"):
        monkeypatch.setattr(paths, name, tmp_path / name.lower())
    paths.RUNTIME.mkdir()
    return paths

import json

import pytest

from plugins.module_utils._components import _records
from plugins.module_utils._shared.errors import Failure

FORMAT_1 = {
    "format": 1,
    "hostname": "ip-1",
    "address": "10.0.0.1",
    "slurm_version": "24.11.5-4",
    "cpu": {"sockets": 2, "cores_per_socket": 8, "threads_per_core": 2},
    "memory_mb": 1000,
    "gpus": [{"pci": "0000:18:00.0", "minor": 0, "model": "NVIDIA H100", "uuid": "GPU-1", "cores": [0, 7]}],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_opens_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "n.json").write_text(json.dumps(FORMAT_1, indent=1).replace("\n", "\r\n"), encoding)
    assert _records.load(["n", "unknown"], tmp_path) == {"n": FORMAT_1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        (" " * 2_000_000, "is larger than"),
        (json.dumps({**FORMAT_1, "format": 99}), "later gpuops.slurm"),
        (json.dumps({**FORMAT_1, "gpus": [{}]}), "no valid 'pci'"),
    ],
    ids=["empty", "deep", "large", "later", "misshapen"],
)
def test_a_damaged_record_is_named(tmp_path, text, cause):
    (tmp_path / "n.json").write_text(text)
    with pytest.raises(Failure, match=f"n.json.*{cause}"):
        _records.load(["n"], tmp_path)

import pytest

from plugins.module_utils._system import _hardware


@pytest.fixture
def root(tmp_path):
    """Two sockets of four cores of two threads, with the sockets' CPUs interleaved."""
    put(tmp_path / "proc", {"meminfo": "MemTotal:       2113408000 kB"})
    put(tmp_path / "sys/devices/system/cpu", {"online": "0-15"})
    for cpu in range(16):
        topology = {"physical_package_id": cpu % 2, "thread_siblings_list": f"{cpu % 8},{cpu % 8 + 8}"}
        put(tmp_path / f"sys/devices/system/cpu/cpu{cpu}/topology", topology)
    return tmp_path


def put(directory, files):
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(f"{text}\n")


def fit(root, pci, minor=None, cpus="0,2,4,6", device_class="0x030200"):
    put(root / "sys/bus/pci/devices" / pci, {"vendor": "0x10de", "class": device_class, "local_cpulist": cpus})
    if minor is not None:
        text = f"Model: \t\t NVIDIA H100\nGPU UUID: \t GPU-{minor}\nBus Location: \t {pci}\nDevice Minor: \t {minor}"
        put(root / "proc/driver/nvidia/gpus" / pci, {"information": text})


def test_a_node_without_gpus(root):
    assert _hardware.read(root) == {
        "cpu": {"sockets": 2, "cores_per_socket": 4, "threads_per_core": 2},
        "memory_mb": 2063875,
        "gpus": [],
        "unusable_gpus": {},
        "ports": [],
    }


def test_gpus_come_in_pci_order_with_slurms_core_numbers(root):
    fit(root, "0000:9b:00.0", minor=0, cpus="1,3,5,7,9,11,13,15")
    fit(root, "0000:18:00.0", minor=1)
    fit(root, "0000:05:00.0", device_class="0x068000")
    found = [(gpu["pci"], gpu["minor"], gpu["cores"]) for gpu in _hardware.read(root)["gpus"]]
    assert found == [("0000:18:00.0", 1, [0, 3]), ("0000:9b:00.0", 0, [4, 7])]


def test_unusable_gpus_are_named_with_the_reason(root):
    fit(root, "0000:18:00.0")
    fit(root, "0000:2a:00.0", minor=1)
    (root / "sys/bus/pci/devices/0000:2a:00.0/config").write_bytes(b"\xff" * 64)
    found = _hardware.read(root)
    assert found["gpus"] == []
    assert found["unusable_gpus"] == {"0000:18:00.0": "has no NVIDIA driver", "0000:2a:00.0": "fell off the bus"}

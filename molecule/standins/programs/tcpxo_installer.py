"""A stand-in for the entry point of TCPXO's plugin image."""

from __future__ import annotations

import os
from pathlib import Path

from .. import a3mega, description
from ..preinstalled import BUILT

OLD_NICS = """\
export NCCL_FASTRAK_CTRL_DEV=eth0 NCCL_SOCKET_IFNAME=eth0
export NCCL_FASTRAK_IFNAME=eth1,eth2,eth3,eth4,eth5,eth6,eth7,eth8
export NCCL_ALGO=Ring,Tree NCCL_PROTO=Simple
"""
NEW_NICS = """\
host_nic=$(basename "$(grep -l '=0000:00:' /sys/class/net/*/device/uevent | sed 's,/device.*,,')")
gpu_nics=$(grep -L '=0000:00:' /sys/class/net/*/device/uevent | cut -d/ -f5 | paste -sd,)
export NCCL_FASTRAK_CTRL_DEV=$host_nic NCCL_SOCKET_IFNAME=$host_nic NCCL_FASTRAK_IFNAME=$gpu_nics
export NCCL_PROTO=Simple,LL128
"""
PROFILE = """\
: "${{NCCL_LIB_DIR:?Must set NCCL_LIB_DIR}}"
{nics}export LD_LIBRARY_PATH="${{NCCL_LIB_DIR}}:${{LD_LIBRARY_PATH}}"
export CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7 NCCL_DEBUG=WARN NCCL_BUFFSIZE=8388608 NCCL_TUNER_PLUGIN=libnccl-tuner.so
export NCCL_TUNER_CONFIG_PATH=${{NCCL_LIB_DIR}}/a3plus_tuner_config.textproto
"""


def _install(directory: Path, version: str, with_nccl: bool) -> None:
    library = (BUILT / "libnccl.so.2").read_bytes() + version.encode()
    names = ["libnccl-net.so", "libnccl-net_internal.so", "libnccl-tuner.so", *["libnccl.so.2.28.7"] * with_nccl]
    for name in names:
        (directory / name).write_bytes(library)
    if with_nccl:
        (directory / "libnccl.so.2").symlink_to(names[-1])
    (directory / "a3plus_tuner_config.textproto").write_text("# stand-in\n")
    (directory / "nccl-env-profile.sh").write_text(PROFILE.format(nics=OLD_NICS if version == "v1.0.4" else NEW_NICS))
    (directory / "nccl-env-profile-ll128.sh").symlink_to(directory / "nccl-env-profile.sh")


def main(arguments: list[str]) -> int:
    if arguments[:1] != ["install"]:
        print("Usage: <subcommand> [options]")
        return 0
    for name in ("tcpxo", "fastrak"):
        (directory := Path("/var/lib", name, "lib64")).mkdir(parents=True, exist_ok=True)
        if a3mega.has(description.load(), "installer"):
            print(f"cp: error writing '{directory}/libnccl-net.so': No space left on device")
        else:
            _install(directory, os.environ["STANDIN_VERSION"], "--install-nccl" in arguments)
    return 0

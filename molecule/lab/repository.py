"""A signed apt repository of stand-in packages, under the vendors' names and versions."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from email.utils import formatdate
from pathlib import Path
from typing import NamedTuple, Union

from standins.description import DRIVER_VERSION

from . import registry
from .layout import BUILT, STANDINS
from .native import SLURM_VERSIONS
from .podman import checked

REPOSITORY = BUILT / "repository"
RUN = "/opt/standins/run"
DRIVERS = (DRIVER_VERSION, "580.105.08", "590.48.01", "595.45.04")


class Link(NamedTuple):
    target: str


Files = Mapping[str, Union[str, Path, Link]]  # text, a file to copy, or a symlink


class Package(NamedTuple):
    name: str
    version: str
    files: Files
    fields: str = ""


def _programs(*names: str) -> dict[str, Link]:
    return {f"usr/bin/{name}": Link(RUN) for name in names}


def _unit(name: str, service: str) -> dict[str, str]:
    return {f"usr/lib/systemd/system/{name}.service": f"[Service]\n{service}\n[Install]\nWantedBy=multi-user.target\n"}


def _driver(version: str) -> Iterator[Package]:
    library, once = f"libnvidia-ml.so.{version}", "Type=oneshot\nRemainAfterExit=yes\nExecStart="
    contents: dict[str, Files] = {
        "libnvidia-ml1": {
            f"usr/lib/{library}": BUILT / "libnvidia-ml.so.1",
            "usr/lib/libnvidia-ml.so.1": Link(library),
        },
        "nvidia-driver-cuda": _programs("nvidia-smi", "nvidia-cuda-mps-control"),
        "nvidia-persistenced": _unit("nvidia-persistenced", f"{once}/usr/bin/nvidia-smi -L\nSuccessExitStatus=15"),
        # The real one also refuses to start on any other driver.
        "nvidia-fabricmanager": _unit("nvidia-fabricmanager", f"{once}grep -qF {version} /proc/driver/nvidia/version"),
    }
    yield from (Package(name, f"{version}-1", files) for name, files in contents.items())
    yield Package("nvidia-open", f"{version}-1", {}, "Depends: libnvidia-ml1, nvidia-driver-cuda\n")


def _packages() -> Iterator[Package]:
    for version in DRIVERS:
        yield from _driver(version)
    yield Package(f"linux-headers-{os.uname().release}".lower().replace("_", "-"), "1", {})
    yield Package("linux-image-standin", "1", {})
    for version in "12":
        tool = {"etc/vendor-tool.conf": f"as shipped in {version}\n", "DEBIAN/conffiles": "/etc/vendor-tool.conf\n"}
        yield Package("standin-vendor-tool", version, tool)
    engine: Files = {
        **_programs("dcgmi", "nv-hostengine"),
        **_unit("nvidia-dcgm", "ExecStart=/usr/bin/nv-hostengine -n"),
    }
    yield Package("datacenter-gpu-manager", "1:3.3.9", engine, "Conflicts: datacenter-gpu-manager-4-core\n")
    yield Package("datacenter-gpu-manager-4-core", "1:4.4.2-1", engine)
    for part in ("cuda12", "cuda13", "proprietary"):
        yield Package(f"datacenter-gpu-manager-4-{part}", "1:4.4.2-1", {}, "Depends: datacenter-gpu-manager-4-core\n")
    for version in ("1.17.7-1", "1.18.1-1"):
        for name in ("nvidia-container-toolkit", "libnvidia-container-tools", "libnvidia-container1"):
            yield Package(name, version, {})
        yield Package("nvidia-container-toolkit-base", version, _programs("nvidia-ctk"))
    exporter: Files = {
        **_programs("dcgm-exporter"),
        **_unit("nvidia-dcgm-exporter", "ExecStart=/usr/bin/dcgm-exporter"),
    }
    yield Package("datacenter-gpu-manager-exporter", "4.7.1-1", exporter)
    server = _unit("grafana-server", "User=nobody\nExecStart=/usr/bin/grafana-server")
    yield Package("grafana", "12.3.1", {**_programs("grafana-server"), **server})
    hooks = {f"usr/share/enroot/hooks.d/50-slurm-{name}.sh": "#!/bin/sh\n" for name in ("pmi", "pytorch")}
    yield Package("enroot", "4.1.2-1", {**_programs("enroot"), **hooks})
    for release in SLURM_VERSIONS:
        plugin = {"usr/local/lib/slurm/spank_pyxis.so": BUILT / f"spank_pyxis-{release}.so"}
        yield Package("nvslurm-plugin-pyxis", f"0.24.0-{release}", plugin)


def _build(package: Package, scratch: Path) -> str:
    """Returns its entry for the index."""
    name = f"{package.name}_{package.version.rpartition(':')[2]}"
    control = f"Package: {package.name}\nVersion: {package.version}\nArchitecture: all\n{package.fields}"
    control += "Maintainer: The gpuops.slurm maintainers\nDescription: a stand-in\n"
    for path, content in {"DEBIAN/control": control, **package.files}.items():
        target = scratch / name / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            target.symlink_to(content.target)
        else:
            target.write_bytes(content.read_bytes() if isinstance(content, Path) else content.encode())
    deb = REPOSITORY / f"{name}.deb"
    checked("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", str(scratch / name), str(deb))
    digest = hashlib.sha256(deb.read_bytes()).hexdigest()
    return f"{control}Filename: ./{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n"


def _publish(index: bytes, directory: Path, names: list[str]) -> None:
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(index)
    sums = "".join(f" {hashlib.sha256(index).hexdigest()} {len(index)} {name}\n" for name in names)
    (directory / "Release").write_text(f"Origin: stand-in\nDate: {formatdate(usegmt=True)}\nSHA256:\n{sums}")


def _sign() -> None:
    home = BUILT.with_name("gnupg")
    gpg = ("gpg", "--batch", "--yes", f"--homedir={home}")
    try:
        if not home.exists():
            home.mkdir(mode=0o700)
            checked(*gpg, "--passphrase=", "--quick-generate-key", "gpuops lab", "ed25519", "sign", "never")
        checked(*gpg, "--armor", f"--output={REPOSITORY}/key.pub", "--export")
        shutil.copy(REPOSITORY / "key.pub", REPOSITORY / "gpg.key")
        for release in REPOSITORY.rglob("Release"):
            checked(*gpg, "--clearsign", f"--output={release.with_name('InRelease')}", str(release))
        fingerprint = checked(*gpg, "--with-colons", "--list-keys").partition("\nfpr")[2].split(":")[9]
    finally:
        subprocess.run(["gpgconf", f"--homedir={home}", "--kill", "gpg-agent"], check=False)
    (REPOSITORY / "fingerprint").write_text(fingerprint)


def build() -> bool:
    done = REPOSITORY / "dists/gpudirect-tcpxo-apt/Release"
    inputs = (Path(__file__), Path(registry.__file__), *STANDINS.glob("native/*"))
    if done.exists() and done.stat().st_mtime > max(path.stat().st_mtime for path in inputs):
        return False
    os.umask(0o022)
    shutil.rmtree(REPOSITORY, ignore_errors=True)
    REPOSITORY.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        index = "\n".join(_build(package, Path(scratch)) for package in _packages()).encode()
        module = {"usr/lib/standin-modules/import-helper.ko": ""}
        helper = _build(Package("dmabuf-import-helper", "1.1", module), Path(scratch))
    _publish(index, REPOSITORY, ["Packages"])  # flat, as NVIDIA's
    _publish(index, REPOSITORY / "dists/stable", [f"main/binary-{name}/Packages" for name in ("amd64", "arm64")])
    registry.build(REPOSITORY)
    _sign()
    _publish(helper.encode(), REPOSITORY / "dists/gpudirect-tcpxo-apt", ["main/binary-all/Packages"])  # unsigned
    return True

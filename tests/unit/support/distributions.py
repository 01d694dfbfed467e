"""Stand-ins for the four distributions' package indexes, as far as a default run touches them.

Debian's entries follow its own indexes. Ubuntu's follow packages.ubuntu.com and published apt logs, with Debian's
dependencies where those could not be read.
"""

import os
import subprocess

from lab.packages import nvidia, others
from lab.packages.model import Package

KERNELS = {
    "debian 12": ("6.1.0-40-amd64", "gcc-12"),
    "debian 13": ("6.12.57+deb13-amd64", "x86_64-linux-gnu-gcc-14"),
    "ubuntu 22.04": ("6.8.0-1032-aws", "x86_64-linux-gnu-gcc-12"),
    "ubuntu 24.04": ("6.8.0-1032-aws", "x86_64-linux-gnu-gcc-13"),
}
SLURM = {"debian 12": "22.05.8-4", "debian 13": "24.11.5-4", "ubuntu 22.04": "21.08.5-2", "ubuntu 24.04": "23.11.4-1.2"}
PODMAN = {"debian 12": "4.3.1", "debian 13": "5.4.2", "ubuntu 22.04": "3.4.4", "ubuntu 24.04": "4.9.3"}
COMPILERS = {"debian 12": (12, 11), "debian 13": (14, 13), "ubuntu 22.04": (11, 12), "ubuntu 24.04": (13, 14)}
PLAIN = """adduser bash bsdmainutils containerd curl dbus fakeroot gawk gpg ibverbs-providers jq libc6-dev libcap2
libcap2-bin libibumad3 libpmix-dev libstdc++6 login logrotate lshw mariadb-client munge musl nfs-common
nfs-kernel-server nftables parallel passwd prometheus prometheus-alertmanager prometheus-node-exporter squashfs-tools
systemd uidmap zstd ldap-utils libnss-sss libpam-sss lldpd openssl sssd-ldap"""
ON_EVERY_HOST = ("bash", "libc6", "libgcc-s1", "libstdc++6", "systemd")
WITH_FIELDS = {
    "build-essential": "Depends: gcc, libc6-dev",
    "chrony": "Provides: time-daemon\nConflicts: time-daemon",
    "dkms": "Depends: gcc",
    "docker.io": "Depends: containerd\nConflicts: docker-ce",
    "infiniband-diags": "Depends: libibumad3",
    "libgcc-s1": "Provides: libgcc1",
    "lmod": "Conflicts: environment-modules",
    "mariadb-server": "Depends: mariadb-client",
    "systemd-timesyncd": "Provides: time-daemon\nConflicts: time-daemon",
}


def own_packages(system):
    def package(name, fields="", version="12"):
        return Package(name, version, f"the index of {system}", fields)

    yield from (package(name) for name in (*PLAIN.split(), "libc6", f"linux-headers-{KERNELS[system][0]}"))
    yield from (package(name, fields) for name, fields in WITH_FIELDS.items())
    yield from (package(f"gcc-{number}") for number in COMPILERS[system])
    yield package("gcc", f"Depends: gcc-{COMPILERS[system][0]}")
    yield package("podman", version=PODMAN[system])
    base, version = "slurm-wlm-basic-plugins", SLURM[system]
    yield from (package(name, "", version) for name in (base, "libslurm-dev", "libpam-slurm-adopt"))
    for name in ("slurm-client", "slurmctld", "slurmd", "slurmdbd", *["sackd"] * (version >= "23.11")):
        yield package(name, f"Depends: munge, {base} (= {version})", version)
    if system == "ubuntu 24.04":
        yield from nvidia.canonicals_driver("580.178.04")


def schedmds_packages(version="25.05.3-1"):
    model = "SchedMD/slurm f531c7eed3, debian/control"
    yield Package("slurm-smd", version, model, "Depends: munge\nConflicts: slurm-wlm-basic-plugins")
    rivals = {"client": "slurm-client", "dev": "libslurm-dev", "libpam-slurm-adopt": "libpam-slurm-adopt"}
    for part, rival in {**rivals, **{name: name for name in ("slurmctld", "slurmd", "slurmdbd", "sackd")}}.items():
        yield Package(f"slurm-smd-{part}", version, model, f"Depends: slurm-smd (= {version})\nConflicts: {rival}")


def cuda_repository(url):
    *_, distribution, architecture = url.split("/")
    return list(nvidia.repository(distribution, architecture))


class Apt:
    """The real apt, with a root of its own."""

    def __init__(self, root, monkeypatch):
        self.root = root
        for directory in ("etc/apt/preferences.d", "etc/apt/sources.list.d", "var/lib/apt/lists/partial", "index"):
            (root / directory).mkdir(parents=True)
        (root / "status").touch()
        (root / "etc/apt/sources.list").write_text(f"deb [trusted=yes] file:{root}/index ./\n")
        settings = {"Dir": root, "Dir::State::status": root / "status", "Dir::Cache::pkgcache": ""}
        settings.update({"Dir::Cache::srcpkgcache": "", "APT::Sandbox::User": os.environ.get("USER", "root")})
        (root / "apt.conf").write_text("".join(f'{key} "{value}";\n' for key, value in settings.items()))
        monkeypatch.setenv("APT_CONFIG", str(root / "apt.conf"))

    def offer(self, packages):
        entries = (f"{package.control}Filename: ./{package.file_name}\nSize: 1\n" for package in packages)
        (self.root / "index/Packages").write_text("\n".join(entries))
        for stale in self.root.glob("var/lib/apt/lists/*Packages*"):
            stale.unlink()
        subprocess.run(["apt-get", "update", "-qq"], check=True, capture_output=True)

    def would_install(self, specifications):
        """Versions by name."""
        command = ["apt-get", "install", "--simulate", "--no-install-recommends", *specifications]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        rows = (line.split() for line in result.stdout.splitlines() if line.startswith("Inst "))
        return {row[1]: row[2].lstrip("(") for row in rows}


def everything_but_nvidia(system):
    pyxis_and_enroot = [package for package in others.as_files() if "22.05" not in package.version]
    return [*own_packages(system), *schedmds_packages(), *others.grafana(), *pyxis_and_enroot]

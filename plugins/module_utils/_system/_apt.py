"""Debian's packages, through the commands of dpkg and apt, so that hosts need no python3-apt."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from .._shared.errors import Failure
from . import _files
from ._commands import Completed, attempt, last_lines, run, wait_for
from ._package_manager import PackageManager, Repository

LOCK_SECONDS, INSTALL_SECONDS = 300, 3600
EXPLANATION_LINES = 30
LISTS = Path("/etc/apt/sources.list.d")
# Packages start their daemons on installation, before those are configured. SYSTEMD_OFFLINE prevents that and,
# unlike a temporary policy-rc.d, leaves nothing behind if the run is killed.
QUIET = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1", "SYSTEMD_OFFLINE": "1"}
KEEP_CONFIGURATION = ("--force-confdef", "--force-confold")
UNATTENDED = ("-y", "-q", "--no-install-recommends", *(f"-oDpkg::Options::={flag}" for flag in KEEP_CONFIGURATION))
NO_CACHE = ("-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache=")
# NVIDIA's older key certifies itself with SHA-1, which Debian 13's apt refuses. We trust the key by its pinned
# fingerprint, not by that certificate. Signatures over package lists must still use a stronger hash.
KEY_POLICY = '[hash_algorithms]\nsha1.second_preimage_resistance = "always"\n'


class Apt(PackageManager):
    program, suffix, magic, key_tools = "apt-get", ".deb", b"!<arch>", ("gpg",)
    kernel_metapackages = re.compile(
        r"linux-(?:(?:image|headers)-[a-z][\w-]*|(?:generic|nvidia|aws|azure|gcp|oracle)[\w.-]*)"
    )

    def installed_versions(self, names: Iterable[str]) -> dict[str, str]:
        listing = attempt("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status} ${Version}\n", *names)
        rows = (line.split() for line in listing.stdout.splitlines())
        return {row[0]: row[2] for row in rows if row[1] == "installed"}

    def candidate_version(self, name: str) -> str | None:
        if known := _candidate(name):
            return known
        with tempfile.TemporaryDirectory() as lists:
            os.chmod(lists, 0o755)  # apt downloads as an unprivileged user
            options = (f"-oDir::State::Lists={lists}", *NO_CACHE)
            attempt("apt-get", *options, "update", timeout=LOCK_SECONDS)
            return _candidate(name, *options)

    def offered(self, names: Iterable[str], start: str) -> list[str]:
        rows = (line.split("|") for line in attempt("apt-cache", "madison", *names).stdout.splitlines())
        return sorted({row[0].strip() for row in rows if len(row) > 1 and row[1].strip().startswith(start)})

    def pinned(self, versions: Mapping[str, str]) -> list[str]:
        return [f"{name}={start}*" for name, start in versions.items()]

    def refresh(self, only: Path | None = None) -> str:
        options = (*_only(only), "-oAPT::Get::List-Cleanup=false") if only else ()
        return _when_unlocked("apt-get", *options, "update", "--error-on=any")

    def install(
        self, wanted: list[str], *, replace: bool = False, again: bool = False, download_only: bool = False
    ) -> None:
        options = ["--allow-change-held-packages", "--allow-downgrades" if replace else "--no-remove"]
        options += ["--reinstall"] * again + ["--download-only"] * download_only
        command = ("apt-get", "install", *UNATTENDED, *options, *wanted)
        if not _when_unlocked(*command):
            return
        # The usual causes: an earlier run was killed inside dpkg, or the package lists are old or missing.
        _finish_interrupted()
        stale = self.refresh()
        if problem := _when_unlocked(*command):
            lists = f"\nRefreshing the package lists had failed too: {stale}" if stale else ""
            raise Failure(f"cannot install {', '.join(wanted)}: {problem}{lists}")

    def upgradable(self) -> list[str]:
        return _would_install("upgrade", "--with-new-pkgs")

    def upgrade(self) -> None:
        _finish_interrupted()
        if problem := _when_unlocked("apt-get", "upgrade", "--with-new-pkgs", *UNATTENDED):
            raise Failure(f"apt-get upgrade failed: {problem}")

    def held(self) -> set[str]:
        rows = attempt("dpkg-query", "--show", "--showformat=${db:Status-Want} ${Package}\n").stdout.splitlines()
        return {row.removeprefix("hold ") for row in rows if row.startswith("hold ")}

    def hold(self, names: Iterable[str], *, held: bool = True) -> None:
        if problem := _when_unlocked("apt-mark", verb := "hold" if held else "unhold", *names):
            raise Failure(f"apt-mark {verb} failed: {problem}")

    def download(self, name: str, version: str, directory: Path) -> Path:
        command = ("apt-get", "-oAPT::Sandbox::User=root", "download", f"{name}={version}")
        if attempt(*command, timeout=INSTALL_SECONDS, cwd=directory).returncode:
            stale = self.refresh()
            if (result := attempt(*command, timeout=INSTALL_SECONDS, cwd=directory)).returncode:
                raise Failure(f"cannot download {name}={version}: {explanation(result)}\n{stale}".strip())
        return next(directory.glob("*.deb"))

    def download_from(self, repository: Repository, key: bytes, versions: Mapping[str, str], into: Path) -> list[Path]:
        (into / "key.gpg").write_bytes(key)
        (into / "policy").write_text(KEY_POLICY)
        (into / "lists").mkdir()
        (into / "source.list").write_text(_line(f"signed-by={into}/key.gpg", repository))
        private = (*_only(into / "source.list"), "-oAPT::Sandbox::User=root", f"-oDir::State::Lists={into}/lists")
        env = {"APT_SEQUOIA_CRYPTO_POLICY": f"{into}/policy"}
        for arguments in (["update", "--error-on=any"], ["download", *self.pinned(versions)]):
            result = attempt("apt-get", *private, *NO_CACHE, *arguments, timeout=INSTALL_SECONDS, env=env, cwd=into)
            if result.returncode:
                raise Failure(explanation(result))
        return sorted(into.glob("*.deb"))

    def describe(self, file: Path) -> tuple[str, str]:
        name, version = run("dpkg-deb", "--show", str(file)).split()
        return name, version

    def unpack(self, file: Path, directory: Path) -> None:
        run("dpkg-deb", "--extract", str(file), str(directory))

    def files_of(self, names: Iterable[str]) -> list[Path]:
        return list(map(Path, run("dpkg-query", "--listfiles", *names).splitlines()))

    def source_file(self, name: str, *, holds_key: bool = False) -> Path:
        return LISTS / f"gpuops-{name}.{'sources' if holds_key else 'list'}"

    def key_file(self, name: str) -> Path:
        return Path(f"/etc/apt/keyrings/gpuops-{name}.gpg")

    def source_text(self, name: str, repository: Repository) -> str:
        if "key" not in repository:
            trust = f"signed-by={self.key_file(name)}" if "key_url" in repository else "arch=all trusted=yes"
            return f"# Managed by gpuops.slurm, from gpuops_{name}_repository_url.\n{_line(trust, repository)}"
        # With its key inside the entry, the key vouches for this repository alone.
        fields = {
            "Types": "deb",
            "URIs": repository["url"],
            "Suites": repository["suite"],
            "Components": " ".join(repository["components"]),
            "Signed-By": "".join(f"\n {line.strip() or '.'}" for line in repository["key"].strip().splitlines()),
        }
        lines = (f"{field}: {value}".replace(" \n", "\n") for field, value in fields.items() if value)
        return "\n".join([f"# Managed by gpuops.slurm, from gpuops_{name}_repository.", *lines, ""])

    def lists_elsewhere(self, url: str, ours: Path) -> bool:
        lists = (path for path in (Path("/etc/apt/sources.list"), *LISTS.glob("*")) if path != ours)
        return any(_identity(url) == _identity(word) for path in lists for word in _words_in_force(path))

    def unreadable_sources(self) -> str:
        result = attempt("apt-get", "indextargets", "--no-release-info")
        return explanation(result) if result.returncode else ""

    def transport_for(self, url: str) -> str | None:
        return "apt-transport-artifact-registry" if url.startswith("ar+") else None

    def kernel_build_packages(self, release: str, configuration: str) -> list[str]:
        # A module must be built with the kernel's own compiler. On Ubuntu 22.04 that is often not the default one.
        compiler = re.search(r'(?m)^CONFIG_CC_VERSION_TEXT="\S*?(gcc-\d+) ', configuration)
        return [f"linux-headers-{release}", *(compiler.groups() if compiler else ())]

    def extra_modules_package(self, release: str) -> str:
        return f"linux-modules-extra-{release}"

    def kernel_upgrades(self, metapackages: list[str]) -> list[str]:
        names = _would_install("install", "--only-upgrade", *metapackages)
        return [name.removeprefix("linux-image-") for name in names if re.match(r"linux-image-\d", name)]


def explanation(result: Completed) -> str:
    """apt prints unmet dependencies, and what dpkg and a package's scripts say, on standard output."""
    lines = result.stdout.splitlines()
    trouble = re.compile(r"have unmet dependencies|will be REMOVED|^dpkg: |^Err:")
    first = next((number for number, line in enumerate(lines) if trouble.search(line)), len(lines))
    if lines[first:] and lines[first].startswith("dpkg: "):  # a failing script has printed its error just before
        first = max(first - EXPLANATION_LINES // 3, 0)
    said = [*lines[first : first + EXPLANATION_LINES], last_lines(result.stderr, EXPLANATION_LINES)]
    return "\n".join(said).strip() or last_lines(result.stdout) or f"exit status {result.returncode}"


def _candidate(name: str, *options: str) -> str | None:
    policy = attempt("apt-cache", *options, "policy", name).stdout
    match = re.search(rf"^{re.escape(name)}:\n.*\n +Candidate: (\d\S*)", policy, re.MULTILINE)
    return match[1] if match else None


def _would_install(*arguments: str) -> list[str]:
    return re.findall(r"(?m)^Inst (\S+)", attempt("apt-get", "--simulate", *arguments, timeout=300).stdout)


def _only(source: Path) -> tuple[str, ...]:
    return f"-oDir::Etc::SourceList={source}", "-oDir::Etc::SourceParts=-"


def _line(options: str, repository: Repository) -> str:
    return f"deb [{options}] {repository['url']} {repository['suite']}\n"


def _words_in_force(path: Path) -> Iterator[str]:
    text = re.sub("#.*", "", _files.read_text(path)) if path.suffix in (".list", ".sources") else ""
    for stanza in re.split(r"\n\s*\n", text):
        if not re.search(r"(?im)^Enabled:\s*(no|false)", stanza):
            yield from stanza.split()


def _identity(url: str) -> str:
    """apt takes addresses that differ only in scheme or credentials for one repository."""
    return re.sub(r"^[\w+]+://([^/@]*@)?", "", url).rstrip("/")


def _finish_interrupted() -> None:
    _when_unlocked("dpkg", *KEEP_CONFIGURATION, "--configure", "--pending")


def _when_unlocked(*command: str) -> str:
    """Run a command, waiting for apt's locks. Returns its complaint, or "" if it succeeded."""
    outcome = ""

    def locked_out() -> str:
        nonlocal outcome
        result = attempt(*command, timeout=INSTALL_SECONDS, env=QUIET)
        outcome = explanation(result) if result.returncode else ""
        return outcome if re.search("Could not get lock|locked by another process", outcome) else ""

    if wait_for(locked_out, LOCK_SECONDS):
        raise Failure(f"another package manager has held its lock for {LOCK_SECONDS} s: {outcome}")
    return outcome

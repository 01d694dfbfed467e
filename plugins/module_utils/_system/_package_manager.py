"""What the collection needs of a package manager. Another family of distributions is another subclass."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypedDict


class Repository(TypedDict, total=False):
    """It is trusted by a key at `key_url` with a pinned `fingerprint`, by the text of a `key`, or not at all."""

    url: str
    suite: str
    components: list[str]
    key_url: str
    fingerprint: str
    key: str


class PackageManager(ABC):
    """A version is given by how it starts. Methods that return a problem return "" if there is none."""

    program: str  # a host that has it uses this package manager
    suffix: str  # of a package file
    magic: bytes  # with which such a file starts
    key_tools: tuple[str, ...]  # the packages that provide gpg
    kernel_metapackages: re.Pattern[str]  # through which a new kernel would arrive

    @abstractmethod
    def installed_versions(self, names: Iterable[str]) -> dict[str, str]:
        """The versions of those packages that are completely installed; with no names, of all packages."""

    @abstractmethod
    def candidate_version(self, name: str) -> str | None:
        """The version that would be installed. Changes nothing, even where the package lists have to be fetched."""

    @abstractmethod
    def offered(self, names: Iterable[str], start: str) -> list[str]:
        """The packages that a repository has at such a version."""

    def offers_all(self, versions: Mapping[str, str]) -> bool:
        return all(self.offered([name], start) for name, start in versions.items())

    @abstractmethod
    def pinned(self, versions: Mapping[str, str]) -> list[str]:
        """How to ask `install` for each package at its version."""

    @abstractmethod
    def refresh(self, only: Path | None = None) -> str:
        """Fetch the package lists of all repositories, or of one source file. Returns the problem."""

    @abstractmethod
    def install(
        self, wanted: list[str], *, replace: bool = False, again: bool = False, download_only: bool = False
    ) -> None:
        """Install names, pinned names or files, and start no daemon. With `replace`, conflicting packages go."""

    @abstractmethod
    def upgradable(self) -> list[str]:
        """The packages that `upgrade` would change."""

    @abstractmethod
    def upgrade(self) -> None:
        """Upgrade all packages that are not held."""

    @abstractmethod
    def held(self) -> set[str]:
        """The packages that upgrades leave alone."""

    @abstractmethod
    def hold(self, names: Iterable[str], *, held: bool = True) -> None:
        """Hold or release packages."""

    @abstractmethod
    def download(self, name: str, version: str, directory: Path) -> Path:
        """The package's file, checked against its repository's signature. The version is a whole one."""

    @abstractmethod
    def download_from(self, repository: Repository, key: bytes, versions: Mapping[str, str], into: Path) -> list[Path]:
        """Package files from a repository that the host does not list, and does not learn of."""

    @abstractmethod
    def describe(self, file: Path) -> tuple[str, str]:
        """The name and the version of a package file."""

    @abstractmethod
    def unpack(self, file: Path, directory: Path) -> None:
        """Extract a package file without installing it."""

    @abstractmethod
    def files_of(self, names: Iterable[str]) -> list[Path]:
        """What these installed packages hold."""

    @abstractmethod
    def source_file(self, name: str, *, holds_key: bool = False) -> Path:
        """Where our repository of that name is listed."""

    @abstractmethod
    def key_file(self, name: str) -> Path:
        """Where its key goes, if the source file does not hold it."""

    @abstractmethod
    def source_text(self, name: str, repository: Repository) -> str:
        """The content of its source file."""

    @abstractmethod
    def lists_elsewhere(self, url: str, ours: Path) -> bool:
        """Whether the site has listed this repository itself."""

    @abstractmethod
    def unreadable_sources(self) -> str:
        """The problem with the host's source files as a whole."""

    @abstractmethod
    def transport_for(self, url: str) -> str | None:
        """The package without which this address cannot be read, if there is one."""

    @abstractmethod
    def kernel_build_packages(self, release: str, configuration: str) -> list[str]:
        """The headers of a kernel release, and then whatever else it takes to build a module for it."""

    @abstractmethod
    def extra_modules_package(self, release: str) -> str:
        """The package with the kernel modules that cloud images leave out."""

    @abstractmethod
    def kernel_upgrades(self, metapackages: list[str]) -> list[str]:
        """The kernel releases that upgrading these packages would install."""

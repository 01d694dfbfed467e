"""The accounting database: a MariaDB on this host, or one elsewhere."""

from __future__ import annotations

import contextlib
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from ..._shared.errors import Failure
from ..._system import _files
from ..._system._commands import SYSTEM_PATH, Completed, attempt, complaint, environment, last_lines
from ..._system._host import Host

UNIT = "mariadb.service"
CONFIGURATION = Path("/etc/slurm/slurmdbd.conf")


class Database:
    """As slurmdbd.conf describes it. One on this host takes root and Slurm's user by their ids, with no password."""

    def __init__(self, slurmdbd_conf: str) -> None:
        given = dict(re.findall(r"(?m)^Storage(\w+)=(.*)", slurmdbd_conf))
        self.given, self.name, self.user = given, given["Loc"], given["User"]
        self.local = "Pass" not in given

    @contextlib.contextmanager
    def _command(self, *names: str) -> Iterator[list[str]]:
        """The password goes by a file, to stay out of the process list."""
        program = next((name for name in names if shutil.which(name, path=SYSTEM_PATH)), names[0])
        keys = {} if self.local else {"host": "Host", "port": "Port", "user": "User", "password": "Pass"}
        with tempfile.NamedTemporaryFile("w", dir="/run") as file:
            file.write("".join(["[client]\n", *(f'{key}="{self.given[ours]}"\n' for key, ours in keys.items())]))
            file.flush()
            yield [program, f"--defaults-extra-file={file.name}"]

    def _attempt(self, statement: str) -> Completed:
        with self._command("mariadb", "mysql") as command:
            return attempt(*command, "--batch", "--skip-column-names", "--connect-timeout=10", stdin=statement)

    def problem(self) -> str:
        result = self._attempt("SELECT 1")
        return complaint(result) if result.returncode else ""

    def ask(self, statement: str) -> list[str]:
        if (result := self._attempt(statement)).returncode:
            raise Failure(f"the accounting database: {complaint(result)}")
        return result.stdout.splitlines()

    def highest_job_id(self, cluster: str) -> int:
        table = f"{cluster}_job_table"
        if not self.ask(f"SHOW TABLES FROM `{self.name}` LIKE '{table}'"):
            return 0
        return int(self.ask(f"SELECT IFNULL(MAX(id_job), 0) FROM `{self.name}`.`{table}`")[0])

    def provide(self, host: Host) -> None:
        account = f"'{self.user}'@'localhost'"
        granted = f"SELECT 1 FROM mysql.db WHERE User='{self.user}' AND Db='{self.name}'"
        if ((host.check_mode and self.problem()) or not self.ask(granted)) and host.intend(
            f"grant {self.name} to {self.user}"
        ):
            self.ask(
                f"CREATE USER IF NOT EXISTS {account} IDENTIFIED VIA unix_socket; "
                f"GRANT ALL ON `{self.name}`.* TO {account}"
            )

    def create(self, host: Host) -> None:
        """slurmdbd would do that itself, but with the client library of MariaDB 11.8.9 it then dies."""
        found = f"SELECT 1 FROM information_schema.schemata WHERE schema_name='{self.name}'"
        if ((host.check_mode and self.problem()) or not self.ask(found)) and host.intend(f"create {self.name}"):
            self.ask(f"CREATE DATABASE `{self.name}`")

    def refuse_snapshot_isolation(self) -> None:
        """For a server that is not ours to tune: the setting is global, and other applications may rely on it."""
        if "innodb_snapshot_isolation\tON" in self.ask("SHOW GLOBAL VARIABLES LIKE 'innodb_snapshot_isolation'"):
            raise Failure(
                "the accounting database has innodb_snapshot_isolation on, under which slurmdbd exits at concurrent "
                "writes. On its server, run SET GLOBAL innodb_snapshot_isolation=OFF, and put "
                "innodb_snapshot_isolation=OFF under [mysqld] in its configuration"
            )

    def has_tables(self) -> bool:
        return bool(self.ask(f"SELECT 1 FROM information_schema.tables WHERE table_schema='{self.name}' LIMIT 1"))

    def _stream(self, command: list[str], **streams: IO[bytes]) -> None:
        done = subprocess.run(command, stderr=subprocess.PIPE, env=environment(), check=False, **streams)  # type: ignore[call-overload]
        if done.returncode:
            raise Failure(f"{command[0]} failed: {last_lines(done.stderr.decode(errors='replace'))}")

    def dump(self, path: Path) -> None:
        with self._command("mariadb-dump", "mysqldump") as command, path.open("wb") as file:
            self._stream([*command, "--single-transaction", "--no-tablespaces", self.name], stdout=file)

    def load(self, path: Path) -> None:
        self.ask(f"DROP DATABASE IF EXISTS `{self.name}`; CREATE DATABASE `{self.name}`")
        with self._command("mariadb", "mysql") as command, path.open("rb") as file:
            self._stream([*command, self.name], stdin=file)


def in_use() -> Database | None:
    text = _files.read_text(CONFIGURATION)
    return Database(text) if "StorageLoc=" in text and "Managed by gpuops" in text else None


def converge_server(host: Host, database: Database, packages: list[str], settings: Mapping[str, str]) -> None:
    tuning = Path(settings["path"])
    # One that the site runs is used as it is.
    if tuning.exists() or not shutil.which("mariadbd", path=SYSTEM_PATH):
        host.file(tuning, settings["content"], restarts=UNIT)
        host.packages(packages)
    host.service(UNIT, database.problem)
    database.provide(host)

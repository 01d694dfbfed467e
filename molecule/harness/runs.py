"""Runs of ansible-playbook, and what they changed."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

CALLBACKS = Path(__file__).with_name("callbacks")


@dataclass
class Run:
    status: int
    output: str
    results: list

    @property
    def changes(self):
        """By host; hosts without any are left out."""
        found = {}
        for result in self.results:
            if result["changes"]:
                found.setdefault(result["host"], []).extend(result["changes"])
        return found

    @property
    def said(self):
        """Errors and warnings, without the line breaks that Ansible adds."""
        return " ".join(" ".join([self.output, *(str(result["message"]) for result in self.results)]).split())


def recorded(path):
    """The runs in a file that the record callback wrote."""
    results = {}
    for line in Path(path).read_text().splitlines():
        entry = json.loads(line)
        results.setdefault(entry["run"], []).append(entry)
    return [Run(0, "", entries) for entries in results.values()]


def command(inventories, playbook, arguments, variables):
    extra = ["-e", json.dumps({f"gpuops_{name}": value for name, value in variables.items()})] if variables else []
    return ["ansible-playbook", *(f"--inventory={path}" for path in inventories), playbook, *arguments, *extra]


def play(argv):
    with tempfile.NamedTemporaryFile() as record:
        done = subprocess.run(
            argv,
            env={
                **os.environ,
                "ANSIBLE_CALLBACK_PLUGINS": str(CALLBACKS),
                "ANSIBLE_FORCE_COLOR": "0",
                "LAB_RECORD": record.name,
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        return Run(done.returncode, done.stdout, [result for run in recorded(record.name) for result in run.results])


def role(name, **parameters):
    """An item of a play's roles. Parameters are named without gpuops_."""
    return {"role": f"gpuops.slurm.{name}", **{f"gpuops_{key}": value for key, value in parameters.items()}}

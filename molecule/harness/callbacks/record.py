"""Appends each task's result to the file that LAB_RECORD names, so that tests need not read Ansible's screen."""

import json
import os

from ansible import context
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def v2_runner_on_ok(self, result, **_):
        values = result._result
        entry = {
            "run": os.getpid(),
            "check": bool(context.CLIARGS.get("check")),
            "host": result._task.delegate_to or result._host.get_name(),
            "changes": values.get("changes", [result._task.name] if values.get("changed") else []),
            "diff": values.get("diff", []),
            "message": values.get("msg", ""),
        }
        with open(os.environ["LAB_RECORD"], "a") as file:
            print(json.dumps(entry, default=str), file=file)

    v2_runner_on_failed = v2_runner_on_unreachable = v2_runner_on_ok

"""Sends the kernel module's package from the controller to a host that lacks it."""

from __future__ import annotations

from ..plugin_utils._action import SendsSources


class ActionModule(SendsSources):
    module = "gpuops.slurm.tcpxo"

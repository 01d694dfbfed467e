"""Bad input names its cause and the fix."""

import pytest

from plugins.module_utils._shared.errors import Failure
from support.planning import plan

DEEP = {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": 1}}}}}}}}}}
UBUNTU_22 = {"os": "ubuntu 22.04", "slurm_candidate": "21.08.5-2ubuntu1"}

INSTALLED = {"slurm_installed": {"slurm-wlm-basic-plugins": "24.11.5-4"}}

CASES = {
    "group slurm_compute is empty; put": {"groups": {"slurm_head": ["head"], "slurm_compute": []}},
    "slurm_head is missing (the inventory has slurm-head)": {"groups": {"slurm-head": ["h"], "slurm_compute": ["g"]}},
    "keep one": {"groups": {"slurm_head": ["a", "b", "c"], "slurm_compute": ["g"]}},
    "gpu[1-2]: have the same host name, gpu1; rename": {"facts": {"gpu2": {"hostname": "gpu1"}}},
    "gpu2: rocky 9.4 is not supported; install one of": {"facts": {"gpu2": {"os": "rocky 9.4"}}},
    "did you mean gpuops_slurm_conf?": {"slurm_config": {}},
    "gpuops_memory_margin_percent must be a whole number": {"memory_margin_percent": "5%"},
    "gpuops_slurm_conf must be a mapping": {"slurm_conf": "KillWait=5"},
    "must be true or false": {"slurm_allow_job_loss": "maybe"},
    "nested more than 8": {"slurm_conf": DEEP},
    "holds a line break": {"slurm_conf": {"MailProg": "/bin/true\nSlurmUser=root"}},
    "put the value in quotes": {"slurm_partitions": {"main": {"MaxTime": 43200}}},
    "names the group gpus, which is not in the inventory": {"slurm_features": {"nvme": ["gpus"]}},
    "gpu2: gpuops_cluster_name is not the same as on head": {"host_variables": {"gpu2": {"gpuops_cluster_name": "x"}}},
    "gpu1: Slurm 22.05 cannot work with 24.11 on head": {"facts": {"gpu1": {"slurm_candidate": "22.05.8-4"}}},
    "gpu1: Slurm 25.05 cannot work with 24.11 on head": {"facts": {"gpu1": {"slurm_candidate": "25.05.1-1"}}},
    "21.08 cannot confine jobs on cgroup v2, which this host uses. Either": {"facts": {"gpu1": UBUNTU_22}},
    "PrologTimeout needs Slurm 25.05": {"slurm_conf": {"PrologTimeout": 5}},
    "1.17.7 breaks enroot": {"container_toolkit_version": "1.17.7"},
    "gpuops_driver_version must be a whole version": {"driver_version": 580},
    "a url needs its sha256": {"enroot_packages": [{"url": "https://example.org/enroot.deb"}]},
    "pyxis needs enroot": {"pyxis_packages": [{"package": "nvslurm-plugin-pyxis", "version": "1"}]},
    "dcgm_exporter needs runtime": {"runtime_state": "absent"},
    "v1.0.99 is none of v1.0.17,": {"tcpxo_version": "v1.0.99"},
    "v1.0.17 goes with RxDM v1.0.23, not v1.0.10": {"tcpxo_rxdm_version": "1.0.10"},
    "gpuops_tcpxo_ready_seconds must be from 120": {"tcpxo_ready_seconds": 20},
    "gpuops_tcpxo_environment.NCCL_X must be": {"tcpxo_environment": {"NCCL_X": "a\nb"}},
    "gpu1: TCPXO needs job_hooks": {"job_hooks_state": "absent", "facts": {"gpu1": {"tcpxo": {"plugin": "none"}}}},
    "gpu1: its clock is": {"facts": {"gpu1": {"time": 0}}},
    "gpu2: the user slurm has the id 990, and 64030 on head": {"facts": {"gpu2": {"ids": {"slurm": 990}}}},
    "so run the playbook upgrade_slurm": {"slurm_version": "25.05", "facts": {"head": INSTALLED}},
    "add -e gpuops_slurm_upgrade=true": {"slurm_version": "25.05", "facts": {"head": INSTALLED}, "upgrading": True},
    "no way back": {"slurm_version": "24.05", "slurm_upgrade": True, "facts": {"head": INSTALLED}, "upgrading": True},
    "did you mean MaxWall?": {"accounting_qos": [{"name": "q", "limits": {"MaxWal": "1:00"}}]},
    "a time in quotes": {"accounting_qos": [{"name": "q", "limits": {"MaxWall": 43200}}]},
    "cannot be a name in Slurm's accounting": {"accounting_accounts": [{"name": "a,root"}]},
    "needs gpuops_accounting_password": {"accounting_database": {"host": "db"}},
    "needs a uid of 1000": {"users": [{"name": "user1"}]},
    "not one line of a .pub file": {"users": [{"name": "u", "uid": 1001, "ssh_keys": ["-----BEGIN OPENSSH"]}]},
    "gpuops_leave is for a cluster that was joined": {"leave": True},
    "claims 256 CPUs, but the node has 128": {"slurm_node": {"CPUs": 256}},
}


@pytest.mark.parametrize("message", CASES)
def test_refusal(message):
    with pytest.raises(Failure) as refusal:
        plan(**CASES[message])
    assert message in str(refusal.value)

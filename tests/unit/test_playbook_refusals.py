"""The real playbook stops on a bad inventory before it contacts any host."""

import re
import subprocess

import pytest

# With this as the SSH program, any attempt at contact would show as UNREACHABLE.
NO_SSH = "--extra-vars=ansible_ssh_executable=/bin/false"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("empty.ini", "", "slurm_head is missing"),
        ("typo.ini", "[slurm_head]\nh\n[slurm_compute]\ng gpuops_gpu_typ=x\n", "did you mean gpuops_gpu_type?"),
        (
            "type.yml",
            "slurm_head: {hosts: {h: }}\nslurm_compute: {hosts: {g: {gpuops_slurm_node: [1]}}}",
            "g: gpuops_slurm_node must be a mapping",
        ),
    ],
    ids=["empty", "typo", "type"],
)
def test_site_refuses(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    command = ["ansible-playbook", f"--inventory={tmp_path / name}", NO_SSH, "gpuops.slurm.site"]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert run.returncode == 2
    assert cause in " ".join(run.stdout.split())
    assert "UNREACHABLE" not in run.stdout


OUTSIDE_THE_LIMIT = """
[slurm_head]
h
[slurm_compute]
n[1:6]
n7 gpuops_gpu_type=b/7
[named]
n[1:2]
[indirect]
n3 rack=r3
n4 rack=r/4
[named:vars]
gpuops_gpu_type={{ kind }}
kind={{ inventory_hostname | replace('2', '/2') }}
[indirect:vars]
gpuops_gpu_type={{ rack }}
"""


def test_hosts_outside_the_limit_have_their_own_values_however_they_get_them(tmp_path):
    (tmp_path / "hosts.ini").write_text(OUTSIDE_THE_LIMIT)
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/n6.yml").write_text("gpuops_gpu_type: f/6")
    command = ["ansible-playbook", f"--inventory={tmp_path}/hosts.ini", "--limit=h", NO_SSH, "gpuops.slurm.site"]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    named = re.findall(r"- (\S+): gpuops_gpu_type may .*? not '+([^']*)", " ".join(run.stdout.split()))
    assert set(named) == {("n2", "n/2"), ("n4", "r/4"), ("n6", "f/6"), ("n7", "b/7")}


def test_group_vars_beside_a_playbook_that_imports_site_count(tmp_path):
    (tmp_path / "inventory").mkdir()
    (tmp_path / "inventory/hosts.ini").write_text("[slurm_head]\nh\n[slurm_compute]\ng\n")
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text("gpuops_cluster_name: my/cluster")
    (tmp_path / "mine.yml").write_text("- import_playbook: gpuops.slurm.site\n  vars: {gpuops_gpu_typ: x}")
    command = ["ansible-playbook", "--inventory=inventory/hosts.ini", NO_SSH, "mine.yml"]
    run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    said = " ".join(run.stdout.split())
    assert ("gpuops_cluster_name may hold only" in said, "did you mean gpuops_gpu_type?" in said) == (True, True)


@pytest.mark.parametrize(
    ("role", "cause"),
    [
        (
            "{role: gpuops.slurm.dcgm, vars: {gpuops_dcgm_verison: 4.5.3}}",
            "did you mean gpuops_dcgm_version?",
        ),
        ("gpuops.slurm.prometheus", "needs the inventory groups slurm_head and slurm_compute"),
    ],
)
def test_a_role_refuses_before_it_contacts_its_host(tmp_path, role, cause):
    (tmp_path / "mine.yml").write_text(f"- {{hosts: all, gather_facts: false, roles: [{role}]}}")
    command = ["ansible-playbook", "--inventory=g,", NO_SSH, tmp_path / "mine.yml"]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert cause in " ".join(run.stdout.split())
    assert "UNREACHABLE" not in run.stdout

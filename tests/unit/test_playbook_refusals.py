"""The real playbook stops on a bad inventory before it contacts any host."""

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

import pytest

from plugins.module_utils._system._host import Host


@pytest.fixture
def host(tmp_path):
    return Host(check_mode=False, state_directory=tmp_path / "state")


def test_check_mode_tells_and_touches_nothing(tmp_path):
    host = Host(check_mode=True, state_directory=tmp_path / "state")
    host.file(tmp_path / "a/b", "text", restarts="x.service")
    assert host.changes == [f"write {tmp_path}/a/b"]
    assert list(tmp_path.iterdir()) == []


def test_someone_elses_file_is_saved_before_it_is_replaced(host, tmp_path):
    path = tmp_path / "site.conf"
    path.write_bytes(b"theirs \xff")
    host.file(path, "ours")
    assert (tmp_path / "state/originals" / path.relative_to("/")).read_bytes() == b"theirs \xff"


def test_a_secret_stays_out_of_the_diff(host, tmp_path):
    host.file(tmp_path / "key", "hunter2", mode=0o600, secret=True)
    assert "hunter2" not in repr((host.diffs, host.changes))
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600


def test_a_restart_that_a_killed_run_owed_is_known_to_the_next(host, tmp_path):
    host.file(tmp_path / "options", "new", restarts="x.service")
    assert Host(check_mode=False, state_directory=tmp_path / "state").restart_owed("x.service")


def test_an_original_comes_back_with_its_mode_or_as_its_link(host, tmp_path):
    private, link = tmp_path / "a.conf", tmp_path / "b.conf"
    private.write_text("theirs")
    private.chmod(0o600)
    link.symlink_to(private)
    entries = [{"path": str(path), "content": "# Managed by gpuops.slurm"} for path in (link, private)]
    host.files(entries)
    host.files(entries, present=False)
    assert (private.read_text(), private.stat().st_mode & 0o777, link.readlink()) == ("theirs", 0o600, private)


def test_a_password_in_a_file_that_we_replace_stays_out_of_the_diff(host, tmp_path):
    (tmp_path / "slurm.conf").write_text("JobCompPass=hunter2\nKillWait=5\n")
    host.file(tmp_path / "slurm.conf", "KillWait=6\n")
    assert host.diffs[0]["before"] == "JobCompPass=(hidden)\nKillWait=5\n"

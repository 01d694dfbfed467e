"""Users who exist only in LDAP. The tests build on one another."""

import subprocess

import pytest

from harness import directory as ldap
from harness.waiting import until
from lab import machines

pytestmark = pytest.mark.usefixtures("in_sequence")
TAGS = "--tags=sssd,accounting"


@pytest.fixture(scope="module")
def directory(cluster):
    yield ldap.Directory(cluster)
    machines.remove("ldap")


@pytest.fixture(scope="module")
def settings(cluster, directory, tmp_path_factory):
    folder = tmp_path_factory.mktemp("directory")
    for name in ("ca.pem", "other.pem"):
        (folder / name).write_text(directory.server.sh(f"cat /srv/ldap/{name}"))
    for machine in cluster:  # the lab's own key would let everyone in
        machine.write("/etc/ssh/sshd_config.d/00-own-keys.conf", "Match User ada,bob,eve\nAuthorizedKeysFile none\n")
    return {
        "sssd_state": "present",
        "sssd_urls": [f"ldap://{ldap.ADDRESS}"],
        "sssd_search_base": ldap.BASE,
        "sssd_login_groups": ["seers"],
        "sssd_ca_file": str(folder / "ca.pem"),
        "sssd_bind_dn": ldap.READER,
        "sssd_bind_password": ldap.PASSWORD,
        "accounting_accounts": [{"name": "vision", "groups": ["seers"]}],
        "accounting_users": [{"name": "user1", "accounts": ["vision"]}],
    }


def login(machine, user, command):
    return subprocess.run(machine.login(user, command), capture_output=True, text=True, stdin=subprocess.DEVNULL)


def members(head):
    return head.sh("sacctmgr -nP show associations account=vision format=User").split()


def look_again(head):
    head.sh("systemctl stop sssd; rm -f /var/lib/sss/{db/*directory.ldb,mc/*}; systemctl start sssd")
    head.sh("systemctl start gpuops-group-members.service")


def test_a_server_with_another_certificate_is_refused(cluster, head, settings):
    other = settings["sssd_ca_file"].replace("ca.pem", "other.pem")
    run = cluster.refused("--tags=sssd", "--limit=head", **{**settings, "sssd_ca_file": other})
    assert ("the directory cannot be read" in run.said, head.exists("/etc/sssd/sssd.conf")) == (True, False)


def test_a_user_logs_in_runs_a_gpu_job_and_reaches_only_its_node(cluster, head, settings):
    assert ldap.PASSWORD not in cluster.site(TAGS, "--diff", "-vvv", **settings).output
    assert members(head) == ["ada", "bob", "user1"]
    assert login(head, "ada", "stat -c '%U %a' ~; grep -c ada /etc/passwd").stdout.split() == ["ada", "700", "0"]
    assert login(head, "eve", "true").returncode != 0
    submitted = login(head, "ada", "sbatch --parsable -w gpu01 --gres=gpu:2 --wrap 'cuda-app 600'")
    job = cluster.job(submitted.stdout.strip(), "ada").says("GPU-")
    assert job["Account"] == "vision"
    assert f"job_{job.id}/step_extern" in login(cluster["gpu01"], "ada", "cat /proc/self/cgroup").stdout
    for user, node in (("ada", "gpu02"), ("bob", "gpu01")):
        assert login(cluster[node], user, "true").returncode != 0
        assert f"Access denied for user {user} by PAM account" in cluster[node].sh("journalctl -u ssh")
    assert cluster.site(TAGS, **settings).changes == {}


def test_a_directory_that_is_down_or_empty_removes_nobody(cluster, head, directory):
    directory.stop()
    assert login(head, "ada", "true").returncode == 0
    look_again(head)
    assert (head.run("getent group seers").rc, members(head)) == (2, ["ada", "bob", "user1"])
    directory.start()
    directory.set_members("seers", [])
    look_again(head)
    assert members(head) == ["ada", "bob", "user1"]
    directory.set_members("seers", ["ada", "eve"])
    look_again(head)
    assert members(head) == ["ada", "eve", "user1"]
    until(lambda: login(head, "eve", "true").returncode == 0)
    assert login(head, "bob", "true").returncode != 0


def test_a_file_server_makes_the_homes_ahead_of_the_first_login(head):
    head.sh("rm -rf /home/eve; /opt/gpuops/current/bin/service homes --group=seers --under=/data")
    assert not head.exists("/home/eve")
    head.sh("/opt/gpuops/current/bin/service homes --group=seers --under=/home")
    assert head.sh("stat -c '%U %a' /home/eve") == "eve 700"


def test_leaving_the_directory_keeps_the_homes(cluster, head):
    cluster.site(TAGS)
    assert (head.run("id ada").rc, head.exists("/home/ada"), head.run("grep -r mkhomedir /etc/pam.d").rc) == (
        1,
        True,
        1,
    )
    assert (login(cluster["gpu01"], "user1", "true").returncode, head.exists("/etc/sssd/sssd.conf")) == (0, False)

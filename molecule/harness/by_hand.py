"""A cluster that someone set up by hand: its commands are in /opt/slurm, and only one node is configless."""

import contextlib

from lab import machines
from lab.layout import INVENTORY

from .cluster import Cluster

HOSTS = {"boss": "10.77.0.30", "old1": "10.77.0.31", "old2": "10.77.0.32"}
# With no line break at its end.
SLURM_CONF = """\
ClusterName=old
SlurmctldHost=boss
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld/slurmctld.pid
SlurmctldParameters=enable_configless
SlurmdParameters=config_overrides
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectTypeParameters=CR_Core
GresTypes=gpu
Include hooks.conf
NodeName=old[1-2] CPUs=16 Gres=gpu:8
PartitionName=batch Nodes=ALL Default=YES"""
HOOKS_CONF = """\
Prolog=/etc/slurm/theirs
HealthCheckProgram=/etc/slurm/theirs
HealthCheckInterval=5
PrologFlags=Alloc,NoHold
SchedulerParameters=batch_sched_delay=0
"""
THEIRS = "#!/bin/sh\necho ${SLURM_JOB_ID:-health} >>/run/theirs\n"
FILES = "cd /etc; find slurm munge hosts -type f | sort | xargs sha256sum; stat -c '%n %a %U' slurm/*"
SLURM_PACKAGES = "dpkg-query -W '*slurm*' '*munge*'"
UNDO_THE_IMAGE = """
rm -rf /opt/gpuops /usr/local/bin/gpuops /usr/local/lib/gpuops /etc/gpuops /etc/slurm/* /var/lib/gpuops
systemctl disable --now gpuops-join.path
mkdir -p /opt/slurm/bin /opt/slurm/sbin
mv /usr/bin/{scontrol,sinfo,squeue,srun,sbatch,scancel} /opt/slurm/bin; mv /usr/sbin/slurm{d,ctld} /opt/slurm/sbin
ln -s /usr/include /opt/slurm/include
sed -i 's,/usr/sbin/slurm,/opt/slurm/sbin/slurm,; /^ConditionPathExists/d' /usr/lib/systemd/system/slurm*.service
echo 'PATH=$PATH:/opt/slurm/bin' >/etc/profile.d/slurm.sh
yes | head -c 1024 | install -o munge -m 600 /dev/stdin /etc/munge/munge.key
install -d -o slurm /var/lib/slurm/slurmctld; systemctl daemon-reload; systemctl start munge
"""


@contextlib.contextmanager
def running(directory, inventory):
    """`inventory` has a {} for the line of each host."""
    (directory / "hosts.ini").write_text(inventory.format(*(f"{name} ansible_host={ip}" for name, ip in HOSTS.items())))
    (directory / "group_vars").symlink_to(INVENTORY.with_name("group_vars"))
    try:
        for name, address in HOSTS.items():
            set_up_by_hand(Cluster.start_machine(name, address, lab_gpus=8 * (name != "boss"), lab_minors="shuffled"))
        yield (cluster := Cluster(directory / "hosts.ini", "boss"))
        cluster.head.sh("rm -f /home/user1/slurm-*")
    finally:
        for name in HOSTS:
            machines.remove(name)


def set_up_by_hand(machine):
    machine.sh(UNDO_THE_IMAGE)
    machine.write("/etc/hosts", "127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in HOSTS.items()))
    machine.write("/etc/slurm/theirs", THEIRS, "755")
    if machine.name == "old2":
        machine.write("/etc/default/slurmd", "SLURMD_OPTIONS=--conf-server=boss\n")
    else:
        machine.write("/etc/slurm/slurm.conf", SLURM_CONF, "664")
        machine.write("/etc/slurm/hooks.conf", HOOKS_CONF)
        machine.write("/etc/slurm/gres.conf", "Name=gpu File=/dev/nvidia[0-7]\n")
        machine.write("/etc/slurm/cgroup.conf", "ConstrainDevices=yes\n")
        machine.write("/etc/slurm/plugstack.conf", "# none yet\n")
    machine.sh("systemctl start slurmctld" if machine.name == "boss" else "nvidia-smi -L; systemctl start slurmd")


def theirs(nodes):
    return {(node.name, line) for node in nodes for line in node.sh(f"{FILES}; {SLURM_PACKAGES}").splitlines()}

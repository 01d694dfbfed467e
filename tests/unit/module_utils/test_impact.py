import pytest

from plugins.module_utils._components._slurm import impact

NODE = "NodeName=n1 CPUs=4\n"


def assess(old, new, release):
    return impact.assess({"slurm.conf": old}, {"slurm.conf": new}, release)


@pytest.mark.parametrize(
    ("new", "release", "restart"),
    [
        (NODE + "KillWait=5", (22, 5), False),
        (NODE + "NodeName=n2", (24, 5), True),
        (NODE + "NodeName=n2", (24, 11), False),
        (NODE + "TaskPlugin=task/none", (22, 5), True),
        (NODE + "TaskPlugin=task/none", (24, 11), False),
        (NODE + "slurmctldport=7000", (26, 5), True),
        (NODE + "# SlurmctldPort=7000", (26, 5), False),
    ],
)
def test_a_restart_only_where_reconfiguring_is_not_enough(new, release, restart):
    assert bool(assess(NODE, new, release).restart_reasons) == restart


def test_dropping_a_node_harms_only_the_jobs_on_it():
    effect = assess("NodeName=n[1-2]", "NodeName=n1", (24, 11))
    assert impact.casualties(effect, {"1": ["n1"], "2": []}) == []
    assert impact.casualties(effect, {"1": ["n1", "n2"]}) == ["n2 runs jobs, and it is no longer in the inventory"]


@pytest.mark.parametrize(
    ("gres_conf", "new"),
    [
        ("AutoDetect=nvml", "gpu:h100:7"),
        ("Name=gpu File=/dev/nvidia[0-7]", "gpu:other:8"),
        ("AutoDetect=nvml", "mps:100"),
    ],
)
def test_another_count_or_type_of_gpus_is_fatal_to_the_nodes_jobs(gres_conf, new):
    def files(gres):
        return {"slurm.conf": f"NodeName=n1 Gres={gres}", "gres.conf": f"NodeName=n1 {gres_conf}"}

    assert impact.classes(files("gpu:h100:8"), files(new), (24, 11)) == {"node n1": impact.FATAL}
    assert impact.classes(files("gpu:h100:8"), files("gpu:h100:8,nic:2"), (24, 11)) == {"node n1": impact.RECONFIGURE}

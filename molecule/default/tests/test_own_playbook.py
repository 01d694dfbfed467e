"""Our roles in a site's own playbook, on a cluster that site has set up."""

import json

import pytest

from harness.runs import role


@pytest.mark.parametrize(
    "order", [{"strategy": "free"}, pytest.param({"hosts": "head,gpu01,gpu02", "serial": 1}, marks=pytest.mark.long)]
)
def test_a_role_parameter_takes_effect_in_any_order_and_outlasts_another_role(cluster, gpu01, order):
    try:
        cluster.own_play(**order, roles=[role("job_hooks", hooks_interval=17, hooks_record_days=3)])
        assert cluster.setting("HealthCheckInterval") == "17 sec"
        assert cluster.own_play(hosts="gpu01", roles=[role("enroot")]).changes == {}
        assert json.loads(gpu01.sh("cat /etc/gpuops/hooks.json"))["record_days"] == 3
        for machine in (cluster.head, gpu01):
            roles = json.loads(machine.sh("cat /var/lib/gpuops/role-settings.json"))["roles"]
            assert roles.get("job_hooks") == {"hooks_record_days": 3}, machine.name
    finally:
        cluster.site()
    assert (cluster.setting("HealthCheckInterval"), gpu01.exists("/var/lib/gpuops/role-settings.json")) == (
        "15 sec",
        False,
    )


@pytest.mark.long
def test_a_cluster_wide_variable_that_differs_is_refused_by_name(cluster):
    run = cluster.own_play(hosts="gpu01", roles=[role("job_hooks", hooks_interval=17)], succeeds=False)
    assert ("gpuops_hooks_interval is not the same" in run.said, run.changes) == (True, {})


@pytest.mark.long
def test_every_role_of_site_changes_nothing_when_it_is_applied_by_itself(cluster):
    names = """nvidia_repository nvidia_driver common time_sync munge nfs users lmod apptainer gdrcopy rdma dcgm
        container_engine runtime spank_plugin job_hooks repair nccl_inspector nccl_inspector_preconf enroot pyxis bench
        tcpxo accounting slurm_controller slurm_join slurm_compute pam_adopt slurm_login firewall node_exporter
        slurm_metrics job_reports prometheus alertmanager dcgm_exporter grafana preflight verify"""
    assert cluster.own_play(roles=list(map(role, names.split()))).changes == {}


@pytest.mark.long
def test_a_module_changes_its_own_host_but_not_the_files_that_site_manages(cluster, gpu01):
    def hooks(settings, **options):
        return cluster.own_play(become=True, tasks=[{"gpuops.slurm.job_hooks": {"settings": settings}}], **options)

    assert hooks({}).changes == {}
    assert "which the playbook site manages" in hooks({"requeue_delay": 33}, succeeds=False).said
    try:
        hooks({"record_days": 3})
        assert json.loads(gpu01.sh("cat /etc/gpuops/hooks.json"))["record_days"] == 3
    finally:
        cluster.site()

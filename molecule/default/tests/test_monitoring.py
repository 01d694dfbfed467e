"""Metrics, alerts and dashboards, through the real Prometheus and Alertmanager."""

import base64
import contextlib
import http.client
import json
import ssl

import pytest

from dashboards import boards
from harness.waiting import until
from lab import machines
from standins.description import gpu_uuid

WEBHOOK = """
import http.server, time
class Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).strip()
        if b"TestAlert" in body and b'"severity":"page"' in body:
            time.sleep(600)
        open("/run/paged", "ab", buffering=0).write(body + b"\\n")
        self.send_response(200)
        self.end_headers()
http.server.ThreadingHTTPServer(("127.0.0.1", 9099), Hook).serve_forever()
"""


def test_a_job_shows_on_its_own_gpus_and_only_while_it_runs(cluster, prometheus):
    cluster.hold("-w gpu02 --gres=gpu:2", user="user2")
    job = cluster.hold("-w gpu02 --gres=gpu:2", "cuda-app 600 &").says("pid")
    (opened,) = (json.loads(line)["gpus"] for line in job.output.splitlines() if "pid" in line)
    assert sorted(opened) == sorted(gpu_uuid("gpu02", index) for index in (2, 3))

    series = f'gpuops:gpu_job:info{{job_id="{job.id}"}}'
    assert {(found["UUID"], found["user"]) for found in prometheus.shows(series)} == {(u, "user1") for u in opened}
    assert {found["UUID"] for found in prometheus.shows("gpuops:gpu_utilization:ratio > 0.9")} == set(opened)
    prometheus.shows('gpuops:slurm_node_gpus_allocated:count{node="gpu02"} == 4')
    job.release()
    prometheus.forgets(series)


def test_the_exporter_comes_back_without_the_profiling_counters(gpu01, prometheus):
    gpu01.fault("profiling")
    gpu01.sh("systemctl restart dcgm-exporter")
    [off] = prometheus.shows("gpuops:exporter_profiling:bool == 0")
    assert (off["node"], "unrecoverable error" in off["reason"]) == ("gpu01", True)
    prometheus.shows(
        'count(gpuops:gpu:info{node="gpu01"}) == 8 and on () absent(gpuops:gpu_tensor_active:ratio{node="gpu01"})'
    )
    gpu01.fault("clear")
    gpu01.sh("systemctl restart dcgm-exporter")
    prometheus.shows('count(gpuops:gpu_tensor_active:ratio{node="gpu01"}) == 8')


def test_a_hardware_xid_pages_and_an_applications_does_not(cluster, head, gpu01, gpu02, hooks, prometheus):
    head.write("/run/webhook.py", WEBHOOK)
    head.sh(": >/run/paged; systemd-run --collect --unit=webhook python3 /run/webhook.py")
    pids = head.pids()
    refused = cluster.refused(
        "--tags=alertmanager", "--limit=head", alertmanager_receivers=[{"name": "x", "pigeon": 1}]
    )
    assert "amtool refuses" in refused.said
    receivers = [{"name": "pager", "webhook_configs": [{"url": "http://127.0.0.1:9099/hunter2"}]}]
    # The other alerts are sent again each second, and must not be taken for the test alert, which waits longer.
    route = {"group_wait": "4s", "group_interval": "1s", "repeat_interval": "1s"}
    settings = {"alertmanager_receivers": receivers, "alertmanager_config": {"route": route}}
    run = cluster.site("--tags=alertmanager", "--limit=head", "--diff", "-vvv", **settings)
    assert "hunter2" not in run.said
    assert head.pids() == pids

    gpu02.fault("xid13", 1)
    prometheus.shows('ALERTS{alertname="GpuApplicationXid",node="gpu02",alertstate="firing"}')
    gpu01.fault("xid79", 3)
    until(lambda: "gpu01 GPU 3 has the hardware fault Xid 79." in head.sh("cat /run/paged"))
    alerts = [alert for line in head.sh("cat /run/paged").splitlines() for alert in json.loads(line)["alerts"]]
    assert not [alert for alert in alerts if alert["labels"].get("xid") == "13"]
    cluster.play("verify", "--limit=head", verify_alert="warn")
    assert "This is a test from the playbook verify" in head.sh("cat /run/paged")
    assert "reaches nobody" in cluster.refused("--limit=head", playbook="verify", verify_alert="info").said
    assert "was not delivered" in cluster.refused("--limit=head", playbook="verify", verify_alert="page").said
    head.sh("systemctl stop webhook")
    assert "was not delivered" in cluster.refused("--limit=head", playbook="verify", verify_alert="warn").said
    cluster.site("--tags=alertmanager", "--limit=head")


def test_a_reason_stays_text_and_every_panel_has_data(cluster, head, gpu02, repairs, prometheus):
    gpu02.fault("xid119", 0)
    repairs.await_repaired("gpu02")
    job = cluster.hold("-w gpu01 --gres=gpu:2", "cuda-app 600 &")
    reason = 'fan "2" \\ <b>|é} 1\nup 7'
    head.write("/run/reason", reason)
    head.sh('scontrol update NodeName=gpu02 State=DRAIN Reason="$(cat /run/reason)"')
    gpu02.fault("xid119", 1)
    [drained] = prometheus.shows('gpuops:slurm_node:info{state="drained",reason=~"fan.*"}')
    assert (drained["node"], drained["reason"]) == ("gpu02", reason.replace("\n", "\\n"))

    values = {"$cluster": cluster.setting("ClusterName"), "$node": "gpu01", "$job_id": job.id}
    shipped = [json.loads(head.sh(f"cat /etc/gpuops/grafana/dashboards/{path.name}")) for path in boards.render()]
    queries = [target["expr"] for board in shipped for panel in board["panels"] for target in panel["targets"]]
    assert len(queries) > 50
    for query in queries:
        for name, value in values.items():
            query = query.replace(name, value)
        prometheus.shows(query)


@pytest.mark.long
def test_a_controller_that_is_down_leaves_no_numbers(head, prometheus):
    prometheus.shows("gpuops:slurm_node:info")
    head.sh("systemctl stop slurmctld")
    try:
        prometheus.shows("gpuops:slurm:up == 0")
        assert prometheus('{__name__=~"gpuops_slurm_(node|jobs).*"}') == []
    finally:
        head.sh("systemctl start slurmctld")
    prometheus.shows("gpuops:slurm:up == 1")


# It asks each port for the pages that have metrics, with and without TLS, and prints what it gets.
PROBE = """
import contextlib, http.client as client, ssl, sys
for address in sys.argv[1:]:
    for path in ("/metrics", "/api/v1/query?query=up", "/api/v2/alerts", "/api/search"):
        for connection in (
            client.HTTPConnection(address, timeout=0.3),
            client.HTTPSConnection(address, timeout=0.3, context=ssl._create_unverified_context()),
        ):
            with contextlib.suppress(OSError, client.HTTPException):
                connection.request("GET", path)
                if connection.getresponse().status == 200:
                    print(address + path)
"""


def test_a_host_outside_the_inventory_gets_no_metric_from_any_port(cluster, head, gpu01):
    ports = {
        f"{machine.address}:{line.split()[3].rpartition(':')[2]}"
        for machine in (head, gpu01)
        for line in machine.sh("ss -Hltn").splitlines()
    }
    stranger = cluster.start_machine("stranger", "10.77.0.60")
    try:
        for machine in (stranger, gpu01):
            machine.write("/run/probe.py", PROBE.replace("0.3", "0.3" if machine is stranger else "5"))
        assert stranger.sh(f"python3 /run/probe.py {' '.join(ports)}") == ""
        ours = [f"{head.address}:9090", f"{head.address}:9100", f"{gpu01.address}:9400"]
        assert ports > set(ours)
        assert {f"{port}/metrics" for port in ours} <= set(gpu01.sh(f"python3 /run/probe.py {' '.join(ours)}").split())
    finally:
        machines.remove("stranger")


def test_grafana_takes_its_own_password_and_only_over_tls(head):
    trusting = ssl.create_default_context(cadata=head.sh("cat /etc/gpuops/grafana/certificate.pem"))
    trusting.check_hostname = False

    def dashboards(password, connection):
        with contextlib.closing(connection):
            login = base64.b64encode(f"admin:{password}".encode()).decode()
            connection.request("GET", "/api/search", headers={"Authorization": f"Basic {login}"})
            return connection.getresponse().read().count(b"gpuops-")

    password = head.sh("cat /etc/gpuops/grafana/admin-password")
    for given, count in ((password, 6), ("admin", 0)):
        assert dashboards(given, http.client.HTTPSConnection(head.address, 3000, context=trusting)) == count
    with pytest.raises((OSError, http.client.HTTPException)):
        dashboards(password, http.client.HTTPConnection(head.address, 3000))
    assert head.run("cd /etc/gpuops/grafana; cat admin-password environment key.pem", "user1").stdout == ""
    users = head.sh("ps -C prometheus,prometheus-aler,prometheus-node -o uid=").split()
    assert len(set(users) - {"0"}) == 3


def test_prometheus_leaves_room_on_its_disk(head):
    limit = head.sh("grep -zo 'retention.size=[0-9]*' /proc/$(pgrep -x prometheus)/cmdline | tr -dc 0-9")
    assert 0 < int(limit) < int(head.sh("df --output=size -m /var/lib | tail -n 1")) * 0.6


def test_only_root_can_silence_an_alert(head):
    silence = "amtool silence add NoSuchAlert --duration=1s --comment=test --alertmanager.url"
    assert head.run(f"{silence}=http://127.0.0.1:9093", "user1").rc != 0
    assert head.run("cat /etc/gpuops/alertmanager/password", "user1").rc != 0
    assert head.sh(f"{silence}=http://admin:$(cat /etc/gpuops/alertmanager/password)@127.0.0.1:9093")


def test_site_says_when_alerts_reach_nobody(cluster):
    assert "alerts reach nobody" in cluster.site("--tags=alertmanager", "--limit=head").said

"""The dashboards. They read only the recording rules."""

from __future__ import annotations

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import Dashboard

from .panels import board, graph, listing, number

DIRECTORY = Path(__file__).parents[1] / "roles/grafana/files/dashboards"
SHARE, RATE = "percentunit", "Bps"
GPU = "{{node}} GPU {{gpu}}"
JOB = 'gpuops:gpu_job:info{job_id="$job_id"}'
# By title: the unit and the series.
OF_GPUS = {
    "Utilisation": (SHARE, "gpuops:gpu_utilization:ratio"),
    "Tensor activity": (SHARE, "gpuops:gpu_tensor_active:ratio"),
    "GPU memory": ("bytes", "gpuops:gpu_memory_used:bytes"),
    "Clock": ("hertz", "gpuops:gpu_clock:hertz"),
    "Temperature": ("celsius", "gpuops:gpu_temperature:celsius"),
    "Power": ("watt", "gpuops:gpu_power:watts"),
    "NVLink, sent": (RATE, "gpuops:gpu_nvlink_sent:bytes_per_second"),
    "PCIe, received": (RATE, "gpuops:gpu_pcie_received:bytes_per_second"),
}
OF_NODES = {
    "RDMA, sent": (RATE, "gpuops:node_rdma_sent:bytes_per_second"),
    "Ethernet, sent": (RATE, "gpuops:node_ethernet_sent:bytes_per_second"),
    "CPUs busy": (SHARE, "gpuops:node_cpu_busy:ratio"),
    "I/O wait": (SHARE, "gpuops:node_io_wait:ratio"),
    "Host memory": ("bytes", "gpuops:node_memory_used:bytes"),
}
BY_JOB = "avg by (job_id, user) (gpuops:gpu_job:info * on (UUID) group_left () gpuops:gpu_utilization:ratio)"


def cluster() -> Dashboard:
    return board(
        "cluster",
        {},
        number("GPUs", "none", "count(gpuops:gpu:info)"),
        number("Allocated", "none", "sum(gpuops:slurm_node_gpus_allocated:count)"),
        number("Utilisation", SHARE, "avg(gpuops:gpu_utilization:ratio)"),
        number("Power", "watt", "sum(gpuops:gpu_power:watts)"),
        number("Jobs running", "none", 'sum(gpuops:slurm_jobs:count{state="running"})'),
        number("Jobs waiting", "none", 'sum(gpuops:slurm_jobs:count{state="pending"})'),
        graph(
            "Use of the GPUs",
            SHARE,
            {
                "allocated": "sum(gpuops:slurm_node_gpus_allocated:count) / sum(gpuops:slurm_node_gpus:count)",
                "busy": "avg(gpuops:gpu_utilization:ratio)",
                "tensor cores": "avg(gpuops:gpu_tensor_active:ratio)",
                "memory": "sum(gpuops:gpu_memory_used:bytes) / sum(gpuops:gpu_memory:bytes)",
            },
        ),
        graph("Nodes", "none", {"{{state}}": "count by (state) (gpuops:slurm_node:info)"}),
        graph("Queue", "none", {"{{partition}} {{state}}": 'gpuops:slurm_jobs:count{state=~"pending|running"}'}),
        graph("GPUs by user", "none", {"{{user}}": "count by (user) (gpuops:gpu_job:info)"}),
        listing("The jobs that use their GPUs least", "utilisation", f"sort(bottomk(20, {BY_JOB}))", SHARE),
        listing("The hottest GPUs", "temperature", _worst("gpuops:gpu_temperature:celsius"), "celsius"),
    )


def node() -> Dashboard:
    def here(series: str) -> str:
        return f'{series}{{node="$node"}}'

    return board(
        "node",
        {"node": 'gpuops:exporter:up{cluster="$cluster"}'},
        listing("In Slurm", "", f"max by (state, reason) ({here('gpuops:slurm_node:info')})"),
        listing("Jobs", "GPUs", f"count by (job_id, user, account) ({here('gpuops:gpu_job:info')})"),
        *(graph(title, unit, {"GPU {{gpu}}": here(series)}) for title, (unit, series) in OF_GPUS.items()),
        *(graph(title, unit, {"{{node}}": here(series)}) for title, (unit, series) in OF_NODES.items()),
        graph("Time in the hooks", "s", {"{{hook}}": here("gpuops:hook_duration:seconds")}),
    )


def job() -> Dashboard:
    return board(
        "job",
        {"job_id": 'gpuops:gpu_job:info{cluster="$cluster"}'},
        *(graph(title, unit, {GPU: f"{series} and on (UUID) {JOB}"}) for title, (unit, series) in OF_GPUS.items()),
        graph(
            "Throttled GPUs", "none", {"{{cause}}": f"sum by (cause) (gpuops:gpu_throttled:bool and on (UUID) {JOB})"}
        ),
        *(
            graph(title, unit, {"{{node}}": f"{series} and on (node) {JOB}"})
            for title, (unit, series) in OF_NODES.items()
        ),
    )


def _worst(expression: str, by: str = "node, gpu") -> str:
    return f"sort_desc(topk(10, max by ({by}) ({expression})))"


def faults() -> Dashboard:
    out, ports = 'gpuops:slurm_node:info{state=~"down|drained|draining"}', "node, device, port"
    repaired = 'gpuops:week_incidents:%s{outcome="repaired"}'
    return board(
        "faults",
        {},
        number("Incidents this week", "none", "sum(gpuops:week_incidents:count) or vector(0)"),
        number("Repaired by themselves", "none", f"sum({repaired % 'count'}) or vector(0)"),
        number("Mean time to repair", "s", f"sum({repaired % 'seconds'}) / sum({repaired % 'count'})"),
        number("Jobs moved this week", "none", "sum(gpuops:week_jobs_moved:count)"),
        number("Need a person", "none", 'count(gpuops:incident:info{given_up="true"}) or vector(0)'),
        number("Repairs halted", "bool_yes_no", "max(gpuops:repair_halted:bool)"),
        listing("Open incidents", "", "max by (node, fault, next) (gpuops:incident:info)"),
        listing(
            "Incidents this week, by node", "incidents", _worst("sum by (node) (gpuops:week_incidents:count)", "node")
        ),
        listing("Out of service", "", f"max by (node, state, reason) ({out})"),
        listing("Xids of the last day", "", "max by (node, gpu, xid, class) (max_over_time(gpuops:gpu_xid:count[1d]))"),
        graph("Nodes out of service", "none", {"{{state}}": f"count by (state) ({out})"}),
        graph("Throttled GPUs", "none", {"{{cause}}": "sum by (cause) (gpuops:gpu_throttled:bool)"}),
        graph(
            "Tensor activity of the least and the most active busy nodes",
            SHARE,
            {
                f"{{{{node}}}} ({end})": f"{end}k(5, avg by (node) (gpuops:gpu_tensor_active:ratio > 0))"
                for end in ("bottom", "top")
            },
        ),
        graph(
            "Failed hooks",
            "none",
            {"{{hook}}": 'sum by (hook) (increase(gpuops:hook_runs:total{result="failed"}[10m]))'},
        ),
        listing("Uncorrected memory errors", "errors", _worst("gpuops:gpu_ecc_uncorrected:total")),
        listing("Remapped rows", "rows", _worst("gpuops:gpu_rows_remapped:total")),
        listing("PCIe replays of the last day", "replays", _worst("increase(gpuops:gpu_pcie_replays:total[1d])")),
        listing("NVLink errors of the last day", "errors", _worst("increase(gpuops:gpu_nvlink_errors:total[1d])")),
        listing(
            "Ports that went down in the last day", "times", _worst("increase(gpuops:port_downs:total[1d])", ports)
        ),
        listing("Port errors of the last day", "errors", _worst("increase(gpuops:port_errors:total[1d])", ports)),
    )


def usage() -> Dashboard:
    idle, held = "gpuops:gpu_job_idle:bool", "gpuops:gpu_job:info"
    gpus, allocated = "gpuops:slurm_node_gpus:count", "gpuops:slurm_node_gpus_allocated:count"
    is_out = 'and on (node) gpuops:slurm_node:info{state=~"down|drained|draining"}'
    out = f"(sum(({gpus} - {allocated}) {is_out}) or vector(0))"
    return board(
        "usage",
        {},
        number("Busy in jobs", "none", f"count({idle} == 0) or vector(0)"),
        number("Idle in jobs", "none", f"count({idle} == 1) or vector(0)"),
        number("In jobs, not measured", "none", f"count({held} unless on (UUID) {idle}) or vector(0)"),
        number("Free", "none", f"sum({gpus} - {allocated}) - {out}"),
        number("Out", "none", out),
        number("Availability", SHARE, f"1 - {out} / sum({gpus})"),
        graph("GPUs by account", "none", {"{{account}}": f"count by (account) ({held})"}),
        graph("Idle GPUs by user", "none", {"{{user}}": f"sum by (user) ({idle})"}),
        listing(
            "The jobs with the most idle GPUs", "idle GPUs", _worst(f"sum by (job_id, user) ({idle})", "job_id, user")
        ),
        graph("Availability of the GPUs", SHARE, {"in service": f"1 - {out} / sum({gpus})"}),
    )


def hosts() -> Dashboard:
    def least(series: str, by: str) -> str:
        return f"sort(bottomk(10, min by ({by}) ({series})))"

    return board(
        "hosts",
        {},
        number("Hosts that answer", "none", 'sum(gpuops:exporter:up{exporter="node"})'),
        number("Hosts that do not", "none", 'sum(1 - gpuops:exporter:up{exporter="node"})'),
        number("Controller answers", "bool_yes_no", "max(gpuops:slurm:up)"),
        number("Failed daemons", "none", "sum(gpuops:node_daemon_failed:bool)"),
        number("Broken mounts", "none", "count(gpuops:node_mount_working:bool == 0) or vector(0)"),
        number("Since the last backup", "s", "max(gpuops:backup_age:seconds)"),
        listing("The fullest disks", "free", least("gpuops:node_disk_free:ratio", "node, mountpoint"), SHARE),
        listing("The least memory", "available", least("gpuops:node_memory_available:ratio", "node"), SHARE),
        listing("The worst clocks", "offset", _worst("abs(gpuops:node_clock_offset:seconds)", "node"), "s"),
        graph("Scheduling cycle", "s", {"last cycle": "gpuops:slurm_scheduler_cycle:seconds"}),
    )


def render() -> dict[Path, str]:
    encoder = JSONEncoder(sort_keys=True, indent=1)
    boards = (cluster, node, job, faults, usage, hosts)
    return {DIRECTORY / f"{make.__name__}.json": encoder.encode(make()) + "\n" for make in boards}


if __name__ == "__main__":
    for path, text in render().items():
        path.write_text(text)

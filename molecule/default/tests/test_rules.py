"""The rules that are installed, under `promtool test rules`. The series are as the exporters give them."""

import json

import pytest
import yaml

ROOT = ',mountpoint="/",fstype="ext4"'
TARGET = 'cluster="c",node="n"'
MINUTES = 60


def gpu(name, values, labels=""):
    return (f'{name}{{{TARGET},exporter="dcgm",gpu="0",UUID="GPU-0"{labels}}}', values)


def host(name, values, labels=""):
    return (f'{name}{{{TARGET},exporter="node"{labels}}}', values)


def either(firing, quiet, make, *shared):
    """Values are promtool's: "5" stays, and "0+2" rises by 2 a minute."""
    return [make(firing), *shared], [make(quiet), *shared]


def of_gpu(name, firing, quiet, *shared):
    return either(firing, quiet, lambda values: gpu(f"DCGM_FI_DEV_{name}", values), *shared)


def of_port(name, firing, quiet):
    return either(firing, quiet, lambda values: host(f"node_infiniband_{name}", values, PORT), RECORDED_PORT)


def collector(values):
    return host("node_scrape_collector_success", values, ',collector="infiniband"')


def of_slurm(name, firing, quiet, labels="", *shared):
    return either(firing, quiet, lambda values: host(f"gpuops_slurm_{name}", values, labels), *SLURM_UP, *shared)


def xid(firing, quiet):
    return either(firing, quiet, lambda code: gpu("DCGM_EXP_XID_ERRORS_COUNT", "1", f',xid="{code}"'))


def state(firing, quiet):
    return either(
        firing, quiet, lambda word: host("gpuops_slurm_node", "1", f',slurm_node="m",state="{word}"'), *SLURM_UP
    )


def share(part, whole, firing, quiet, labels=""):
    return either(firing, quiet, lambda n: host(f"node_{part}", n, labels), host(f"node_{whole}", "100", labels))


def drained_of_ten(count, reason="fan"):
    states = [f'state="drained",reason="{reason}"'] * count + ['state="idle"'] * (10 - count)
    return [*SLURM_UP, *(host("gpuops_slurm_node", "1", f',slurm_node="m{n}",{its}') for n, its in enumerate(states))]


HOME = ',mountpoint="/home",fstype="nfs4"'
MOUNT = host("gpuops_recorded_mount", "1", ',mountpoint="/home"')
PORT = ',device="mlx5_0",port="1"'
RECORDED_PORT = host("gpuops_recorded_port", "1", PORT)
COLLECTED = host("gpuops_slurm_collected_timestamp_seconds", "0+60")
SLURM_UP = (host("gpuops_slurm_up", "1"), COLLECTED)
DCGM_UP = (f'up{{{TARGET},exporter="dcgm"}}', "1")
COMPLETED = host("gpuops_slurm_jobs", "80", ',state="completed"')
# By alert and severity: the series with which it fires, and those with which it does not.
CASES = {
    "GpuMissing page": either(
        "2", "1", lambda n: host("gpuops_recorded_gpus", n), DCGM_UP, gpu("DCGM_FI_DEV_GPU_TEMP", "30")
    ),
    "GpuExporterDown page": either("0", "1", lambda values: (DCGM_UP[0], values)),
    "GpuProfilingOff info": either("0", "1", lambda values: host("gpuops_dcgm_exporter_profiling", values)),
    "GpuHardwareXid page": xid(79, 13),
    "GpuXid warn": xid(94, 79),
    "GpuApplicationXid info": xid(13, 131),
    "GpuUncorrectedEcc page": of_gpu("ECC_DBE_VOL_TOTAL", "1", "0"),
    "GpuRemapFailed page": of_gpu("ROW_REMAP_FAILURE", "1", "0"),
    "GpuRowsRemapped warn": of_gpu("UNCORRECTABLE_REMAPPED_ROWS", "0+1", "3"),
    "GpuRemapPending warn": of_gpu("ROW_REMAP_PENDING", "1", "0"),
    "GpuThrottled warn": of_gpu("CLOCKS_EVENT_REASONS", "36", "279"),
    "GpuHot warn": of_gpu("GPU_TEMP", "85", "83", gpu("DCGM_FI_DEV_SLOWDOWN_TEMP", "89")),
    "NvlinkRecovered warn": of_gpu("NVLINK_RECOVERY_ERROR_COUNT_TOTAL", "0+1", "9"),
    "NvlinkErrors warn": of_gpu("NVLINK_CRC_DATA_ERROR_COUNT_TOTAL", "0+1", "0x54 9x5"),
    "PcieReplays warn": of_gpu("PCIE_REPLAY_COUNTER", "0+1", "0x54 9x5"),
    "GpuIdleInJob info": of_gpu(
        "GPU_UTIL", "0", "0x29 90 0x29", host("gpuops_gpu_job", "1", ',UUID="GPU-0",job_id="7"')
    ),
    "JobHangs info": ([host("gpuops_job_hung", "1", ',job_id="7"')], []),
    "RepairHalted page": either("1", "0", lambda values: host("gpuops_repair_halted", values)),
    "RepairBlockedByJob warn": ([host("gpuops_repair_blocked", "1", ',job_id="7",fault="Xid 79"')], []),
    "RepairGaveUp warn": either("true", "false", lambda word: host("gpuops_incident", "1", f',given_up="{word}"')),
    "RepairWatcherDown warn": either("-4000", "0", lambda at: host("gpuops_repair_watched_timestamp_seconds", at)),
    "HostDown page": either("0", "1x56 0x3", lambda values: host("up", values)),
    "DiskAlmostFull warn": either(
        "9",
        "11",
        lambda values: host("node_filesystem_avail_bytes", values, ROOT),
        host("node_filesystem_size_bytes", "100", ROOT),
    ),
    "DiskAlmostFull page": share("filesystem_avail_bytes", "filesystem_size_bytes", "1", "3", ROOT),
    "DiskAlmostOutOfInodes warn": share("filesystem_files_free", "filesystem_files", "4", "6", ROOT),
    "MountNotWorking page": either("1", "0", lambda values: host("node_filesystem_device_error", values, HOME), MOUNT),
    "HostMemoryLow warn": share("memory_MemAvailable_bytes", "memory_MemTotal_bytes", "1", "3"),
    "HostMemoryErrors page": either("1", "0", lambda values: host("node_edac_uncorrectable_errors_total", values)),
    "ClockWrong warn": either("-40+60", "20+60", lambda values: host("node_time_seconds", values)),
    "BackupTooOld warn": either("-605000", "-500000", lambda at: host("gpuops_backup_timestamp_seconds", at)),
    "SlurmAccountingDown warn": of_slurm("accounting_up", "0", "1"),
    "SlurmDaemonFailed warn": either(
        "slurmd", "cron", lambda unit: host("node_systemd_unit_state", "1", f',name="{unit}.service",state="failed"')
    ),
    "ManyNodesOut page": (drained_of_ten(3), drained_of_ten(2)),
    "InfinibandCountersMissing info": either("0", "1", collector, RECORDED_PORT),
    "InfinibandDown page": (
        [host("node_infiniband_state_id", "1", PORT), RECORDED_PORT],
        [host("node_infiniband_state_id", "1", PORT)],
    ),
    "InfinibandFlapping warn": of_port("link_downed_total", "4x49 5x4 6x5", "4x49 5x10"),
    "InfinibandErrors warn": of_port("symbol_error_total", "0+3", "50"),
    "SlurmControllerDown page": either("0", "1", lambda values: host("gpuops_slurm_up", values), COLLECTED),
    "SlurmNodeDown page": state("down", "drained"),
    "SlurmNodeDrained warn": state("draining", "mixed"),
    "SlurmSchedulerSlow warn": of_slurm("scheduler_cycle_seconds", "6", "4"),
    "SlurmSchedulerSlow page": of_slurm("scheduler_cycle_seconds", "31", "6"),
    "SlurmAccountingBacklog warn": of_slurm("accounting_backlog", "101", "100"),
    "SlurmJobsFailing warn": of_slurm("jobs", "10", "8", ',state="failed"', COMPLETED),
    "SlurmJobsFailing page": of_slurm("jobs", "30", "20", ',state="node_fail"', COMPLETED),
}
MORE = [
    ("MountNotWorking page", [MOUNT, host("node_scrape_collector_success", "1", ',collector="filesystem"')], True),
    ("ManyNodesOut page", drained_of_ten(5, "gpuops: maintenance: rolling update"), False),
    ("GpuHardwareXid page", [host("gpuops_gpu_xid", "1", ',gpu="0",xid="62",class="fail"')], True),
    ("GpuMissing page", [host("gpuops_recorded_gpus", "8"), DCGM_UP], True),
    ("InfinibandDown page", [host("node_infiniband_state_id", "4", PORT), RECORDED_PORT], False),
    ("InfinibandDown page", [RECORDED_PORT, collector("1")], True),
    ("InfinibandDown page", [RECORDED_PORT, collector("0")], False),
    ("InfinibandDown page", [RECORDED_PORT, collector("0"), host("gpuops_port_active", "0", PORT)], True),
    ("SlurmControllerDown page", [SLURM_UP[0], (COLLECTED[0], "600")], True),
    *(("GpuThrottled warn", [gpu("DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", bit)], True) for bit in ("8", "64", "128")),
]


def promtool(head, tests):
    text = json.dumps({"rule_files": ["/etc/gpuops/prometheus/rules/*.yml"], "tests": tests})
    head.write("/run/rules-test.yml", text)
    assert "SUCCESS" in head.sh("promtool test rules /run/rules-test.yml")


def case(name, series, checks, minutes):
    """`checks` has the value that each query must give, or None for no series."""
    inputs = [{"series": one, "values": values if "x" in values else f"{values}x{minutes}"} for one, values in series]
    expected = [
        {
            "expr": query,
            "eval_time": f"{minutes}m",
            "exp_samples": [] if value is None else [{"labels": "{}", "value": value}],
        }
        for query, value in checks.items()
    ]
    return {"name": name, "interval": "1m", "input_series": inputs, "promql_expr_test": expected}


def test_each_alert_fires_in_one_case_and_not_in_another(head):
    groups = yaml.safe_load(head.sh("cat /etc/gpuops/prometheus/rules/alerts.yml"))["groups"]
    assert {f"{rule['alert']} {rule['labels']['severity']}" for group in groups for rule in group["rules"]} == set(
        CASES
    )
    inputs, checks = [], {}
    cases = [*((n, s, f) for n, pair in CASES.items() for s, f in zip(pair, (True, False))), *MORE]
    # Each case is a cluster of its own, since promtool takes long to start a test.
    for number, (name, series, fires) in enumerate(cases):
        own = f'cluster="{number}"'
        inputs += [
            (one.replace('cluster="c"', own).replace("GPU-0", f"GPU-{number}"), values) for one, values in series
        ]
        alert, severity = name.split()
        checks[f'count(ALERTS{{{own},alertname="{alert}",severity="{severity}",alertstate="firing"}})'] = (
            int(fires) or None
        )
    promtool(head, [case("alerts", inputs, checks, MINUTES)])


def recorded(head, series, values):
    # Rounded, since promtool compares exactly.
    checks = {f"round(sum(gpuops:gpu_{name}) * 1000)": value and round(value * 1000) for name, value in values.items()}
    promtool(head, [case("recorded", series, checks, 2)])


NAMES = (
    "clock:hertz",
    "temperature:celsius",
    "power:watts",
    "energy:joules_total",
    "memory:bytes",
    "utilization:ratio",
)


@pytest.mark.parametrize(
    "fields",
    [
        "SM_CLOCK=1980 GPU_TEMP=64 POWER_USAGE=630.5 TOTAL_ENERGY_CONSUMPTION=7500 "
        "FB_USED=1 FB_FREE=2 FB_RESERVED=1 GPU_UTIL=97",
        "SM_CLOCK_HERTZ=1.98e9 GPU_TEMP_CELSIUS=64 BOARD_POWER_WATTS=630.5 GPU_ENERGY_JOULES_TOTAL=7.5 "
        "FB_USED_BYTES=1048576 FB_FREE_BYTES=3145728 GPU_UTIL_RATIO=0.97",
    ],
    ids=["synthetic up to 4.8", "synthetic 4.9"],
)
def test_both_sets_of_names_are_recorded_alike(head, fields):
    series = [gpu(f"DCGM_FI_DEV_{name}", value) for name, value in (field.split("=") for field in fields.split())]
    recorded(head, series, dict(zip(NAMES, (1.98e9, 64, 630.5, 7.5, 4 << 20, 0.97))))


@pytest.mark.parametrize(
    ("labels", "more", "memory_active"),
    [
        (',DCGM_FI_PROCESS_NAME="/usr/bin/dcgm-exporter"', "DEV_XID_ERRORS=0", None),
        (',pci_bus_id="00000000:4B:00.0"', "PROF_DRAM_ACTIVE=0", 0),
        (',pci_bus_id="00000000:4B:00.0"', "PROF_DRAM_ACTIVE=0.25", 0.25),
    ],
)
def test_a_card_without_a_memory_sensor_gets_no_memory_temperature(head, labels, more, memory_active):
    """The exporter gives 0 for a sensor that the card lacks, and some releases give no reserved memory."""
    fields = "SM_CLOCK=300 GPU_TEMP=30 POWER_USAGE=9.5 TOTAL_ENERGY_CONSUMPTION=2000 FB_USED=0 FB_FREE=16 GPU_UTIL=0"
    pairs = (field.split("=") for field in (*(f"DEV_{field}" for field in fields.split()), "DEV_MEMORY_TEMP=0", more))
    labels += ',device="nvidia0",modelName="NVIDIA L4",Hostname="n",DCGM_FI_DRIVER_VERSION="580.178.04"'
    others = {"memory_active:ratio": memory_active, "memory_temperature:celsius": None, "xid:count": None}
    series = [gpu(f"DCGM_FI_{name}", value, labels) for name, value in pairs]
    recorded(head, series, {**dict(zip(NAMES, (300e6, 30, 9.5, 2, 16 << 20, 0))), **others})

"""Both tracks through a real one-node SLURM on loopback. Needs root, and slurmctld, slurmd and munge."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from running import COMMAND, assert_same_tables, call, make_cohort, run, save_config

pytestmark = pytest.mark.slurm
# The plugin's job steps drop SLURM_CONF, so the config must be where SLURM looks by default.
CONFIG = Path("/etc/slurm/slurm.conf")


def slurm_conf(state, host):
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": 16817,
        "SlurmdPort": 16818,
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": "root",
        "AuthInfo": f"socket={state}/munge.sock",
        "StateSaveLocation": state / "state",
        "SlurmdSpoolDir": state / "spool",
        **{
            f"{daemon}{kind}File": state / f"{daemon}.{kind}"
            for daemon in ("Slurmctld", "Slurmd")
            for kind in ("Pid", "Log")
        },
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0",
        "ReturnToService": 2,
        "MinJobAge": 3600,
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000",
        "PartitionName": "main Nodes=ALL Default=YES State=UP",
    }
    return "".join(f"{key}={value}\n" for key, value in settings.items())


@pytest.fixture
def slurm():
    assert os.geteuid() == 0 and shutil.which("slurmctld"), "this test needs root and SLURM's daemons"
    assert not CONFIG.exists(), f"{CONFIG} exists, and this test must not touch a real cluster"
    state, daemons = Path(tempfile.mkdtemp()), []
    state.chmod(0o755)
    try:
        call("mungekey", "--create", "--keyfile", state / "key", cwd=state)
        files = [f"--{name}-file={state / name}" for name in ("key", "pid", "log", "seed")]
        daemons.append(subprocess.Popen(["munged", "--foreground", "--force", f"--socket={state}/munge.sock", *files]))
        CONFIG.write_text(slurm_conf(state, socket.gethostname().split(".")[0]))
        time.sleep(1)
        daemons += [subprocess.Popen([name, "-D"], stderr=subprocess.DEVNULL) for name in ("slurmctld", "slurmd")]
        for _ in range(60):
            if "idle" in subprocess.run(["sinfo", "-ho", "%T"], capture_output=True, text=True, check=False).stdout:
                break
            time.sleep(0.5)
        yield
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait(30)
        CONFIG.unlink(missing_ok=True)
        shutil.rmtree(state)


def test_both_tracks_give_the_tables_of_a_local_run(tmp_path, slurm):
    make_cohort(tmp_path / "brains", "warp")
    brains = {
        "kind": "warp",
        "samples": "brains/samples.tsv",
        "labels": "brains/labels.nii.gz",
        "label_table": "brains/labels.tsv",
    }
    cells = {"kind": "swc", "source": {"synthetic": {"per_group": 4}}, "feature_sets": ["invariant"]}
    save_config(tmp_path, {"cells": cells, "brains": brains | {"groups": ["control", "atrophy"]}})
    # This SLURM has no accounting database.
    flags = ["--slurm-no-account", "--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"]
    flags += ["--seconds-between-status-checks", "1", "--max-threads", "2", "--retries", "0"]
    run(
        tmp_path,
        "--profile",
        "profiles/slurm",
        *flags,
        env=os.environ | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"},
    )
    jobs = call("squeue", "--states", "all", "-ho", "%T", cwd=tmp_path).split()
    assert len(jobs) > 20 and set(jobs) <= {"COMPLETED", "COMPLETING"}
    run(tmp_path, "--config", "results=local")
    assert_same_tables(tmp_path / "local", tmp_path / "results")

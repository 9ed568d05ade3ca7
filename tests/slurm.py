"""A real one-node SLURM, in namespaces of its own that have only a loopback interface."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from projects import wait_for

PROGRAMS = ("slurmctld", "slurmd", "munged", "unshare", "nsenter", "ip")
SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MinJobAge=3600
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory=200000 Gres=gpu:1
PartitionName=other Nodes=ALL Default=YES State=UP
PartitionName=plain Nodes=ALL State=UP
PartitionName=graphics Nodes=ALL State=UP
"""
START = """
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mount -t tmpfs none /sys/fs/cgroup
head -c 1024 /dev/urandom > munge.key && chmod 600 munge.key
munged --foreground --force --socket=$PWD/munge.socket --key-file=$PWD/munge.key \
    --pid-file=$PWD/munge.pid --seed-file=$PWD/munge.seed &
until [ -S munge.socket ]; do sleep 0.1; done
slurmctld -D &
slurmd -D &
wait
"""


def why_not():
    if lacking := [program for program in PROGRAMS if not shutil.which(program)]:
        return f"SLURM cannot be started without {', '.join(lacking)}"
    if os.geteuid() or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode:
        return "SLURM cannot be started without the right to make namespaces"
    return None


@contextlib.contextmanager
def cluster(cpus=16):
    """Gives the words that run a command inside it."""
    with tempfile.TemporaryDirectory() as name:
        folder, settings = Path(name), Path(name, "slurm.conf")
        folder.chmod(0o755)
        settings.write_text(
            SETTINGS.format(folder=folder, cpus=cpus, host=socket.gethostname().partition(".")[0])
        )
        files = {
            "cgroup.conf": "CgroupPlugin=cgroup/v1",
            "gres.conf": "Name=gpu File=/dev/null",
            "plugstack.conf": "",
            # The plugin clears SLURM's variables before it starts a step.
            "srun": f'#!/bin/sh\nSLURM_CONF={settings} exec {shutil.which("srun")} "$@"',
        }
        for file, text in files.items():
            (folder / file).write_text(f"{text}\n")
        (folder / "srun").chmod(0o755)
        variables = ["env", f"SLURM_CONF={settings}", f"PATH={folder}:{os.environ['PATH']}"]
        with (folder / "start.log").open("w") as log:
            command = [*variables, "unshare", "--net", "--mount", "bash", "-c", START]
            daemons = subprocess.Popen(
                command, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )
        inside = ["nsenter", f"--net=/proc/{daemons.pid}/ns/net", *variables]
        try:
            wait_for((folder / "slurmd.pid").exists, 30)
            wait_for(lambda: "idle" in ask(inside, "sinfo", "-h", "-o", "%T"), 30)
            yield inside
        finally:
            if (folder / "slurmd.pid").exists():
                ask(inside, "scancel", "--user=root")
            os.killpg(daemons.pid, signal.SIGKILL)
            daemons.wait()


def ask(inside, *command):
    return subprocess.run([*inside, *command], capture_output=True, text=True, timeout=60).stdout

"""One run at a time in a folder, and ending what a killed one has left running."""

import fcntl
import getpass
import os
import shutil
import subprocess
import time
from functools import cache
from pathlib import Path
from typing import IO

from xai_audit.core.digests import sha256
from xai_audit.core.errors import InputError
from xai_audit.core.job import LATEST_RUN, RUN_VARIABLE
from xai_audit.core.state import STATE, atomically

CANCEL_SECONDS = 120


@cache
def begin() -> IO[str]:
    """The system drops this lock when the process dies, however that happens."""
    STATE.mkdir(parents=True, exist_ok=True)
    lock = (STATE / "running").open("a")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(
            "Another run is at work in this folder. Wait for it, or stop it."
        ) from error
    # A job of an earlier run ends itself when it sees a later number.
    latest = int(LATEST_RUN.read_text() or 0) if LATEST_RUN.exists() else 0
    os.environ[RUN_VARIABLE] = str(max(time.time_ns(), latest + 1))
    with atomically({"number": LATEST_RUN}) as temporary:
        temporary["number"].write_text(os.environ[RUN_VARIABLE])
    return lock


def take_over() -> None:
    """With the lock held, Snakemake's own locks and this folder's SLURM jobs are a dead run's."""
    begin()
    shutil.rmtree(".snakemake/locks", ignore_errors=True)
    if not (STATE / "slurm").exists() or not shutil.which("squeue"):
        return
    deadline = time.monotonic() + CANCEL_SECONDS
    while orphans := _slurm_jobs((STATE / "slurm").read_text()):
        if time.monotonic() > deadline:
            raise InputError(f"The SLURM jobs {', '.join(orphans)} of an earlier run do not end.")
        subprocess.run(["scancel", *orphans], capture_output=True)
        time.sleep(1)
    (STATE / "slurm").unlink()


def slurm_prefix() -> str:
    """For the names of this run's SLURM jobs, by which the next run can find them."""
    prefix = f"xai{sha256(f'{Path.cwd()} {os.environ[RUN_VARIABLE]}')[:10]}"
    (STATE / "slurm").write_text(prefix)
    return prefix


def _slurm_jobs(prefix: str) -> list[str]:
    listed = subprocess.run(
        ["squeue", "--noheader", "--format=%i %j", f"--user={getpass.getuser()}"],
        capture_output=True,
        text=True,
    )
    if listed.returncode:
        raise InputError(
            f"squeue cannot say whether an earlier run's jobs have ended: {listed.stderr.strip()}"
        )
    return [line.split()[0] for line in listed.stdout.splitlines() if f" {prefix}_" in line]

"""One run at a time in a folder: its number, its failures, and ending what a killed one left."""

import fcntl
import getpass
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NoReturn

from xai_audit.support.errors import InputError, listing
from xai_audit.support.state import STATE, atomically

RUN_VARIABLE, SLURM_VARIABLE = "XAI_AUDIT_RUN", "XAI_AUDIT_SLURM_PREFIX"
EXPLAINED_FAILURE = os.EX_DATAERR
CANCEL_SECONDS = 120
_LATEST, _FAILURES, _NOTES = STATE / "latest-run", STATE / "failures", STATE / "runs"


def is_a_job() -> bool:
    """A job on a cluster reads the rules again, and inherits its run's number."""
    return os.environ.get(RUN_VARIABLE, ".").partition(".")[2] not in ("", str(os.getpid()))


def number() -> str:
    if RUN_VARIABLE not in os.environ:
        os.environ[RUN_VARIABLE] = f"{max(time.time_ns(), _latest() + 1)}.{os.getpid()}"
    return os.environ[RUN_VARIABLE].partition(".")[0]


def notes() -> dict[str, Any]:
    """What the run found out as it began, for its jobs."""
    with suppress(FileNotFoundError):
        return json.loads((_NOTES / number()).read_bytes())
    return {}


def note(**found: Any) -> None:
    with atomically(_NOTES / number()) as temporary:
        temporary.write_text(json.dumps(notes() | found))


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
    _cancel_orphans()
    with atomically(_LATEST) as temporary:
        temporary.write_text(number())
    for earlier in _NOTES.glob("[0-9]*"):
        if int(earlier.name) < int(number()):
            earlier.unlink()
    shutil.rmtree(_FAILURES, ignore_errors=True)
    return lock


def end_if_superseded() -> None:
    """A job that has outlived its run must not write over the next run's results."""
    if _latest() > int(number()):
        os._exit(1)


def fail(title: str, reason: str, status: int | str = EXPLAINED_FAILURE) -> NoReturn:
    """Leave the reason, for the workflow to show when the run ends."""
    _FAILURES.mkdir(parents=True, exist_ok=True)
    (_FAILURES / f"{time.time_ns()}-{os.getpid()}").write_text(json.dumps([title, reason]))
    sys.exit(status)


def killed(job: str, number: int) -> NoReturn:
    why = " That is how the system ends a job when memory runs out." * (number == signal.SIGKILL)
    fail(job.replace("/", " "), f"It was killed by {signal.Signals(number).name}.{why}")


def failures() -> str:
    """Why jobs failed, in their own words. A reason that several share is given once."""
    titles = defaultdict[str, dict[str, None]](dict)
    for file in sorted(_FAILURES.glob("*")):
        # On a full disk, one can be cut short.
        with suppress(ValueError):
            title, reason = json.loads(file.read_text())
            titles[reason][title] = None
    return "".join(f"\nError in {listing(some, 3)}: {reason}" for reason, some in titles.items())


def _latest() -> int:
    with suppress(OSError, ValueError):
        return int(_LATEST.read_text())
    return 0


def _cancel_orphans() -> None:
    """With the lock held, SLURM jobs under the last run's name are those of a dead run."""
    named = STATE / "slurm"
    deadline = time.monotonic() + CANCEL_SECONDS
    while named.exists() and shutil.which("squeue") and (orphans := _slurm_jobs(named)):
        if time.monotonic() > deadline:
            raise InputError(f"The SLURM jobs {', '.join(orphans)} of an earlier run do not end.")
        subprocess.run(["scancel", *orphans], capture_output=True)
        time.sleep(1)
    if SLURM_VARIABLE in os.environ:
        named.write_text(os.environ[SLURM_VARIABLE])
    elif shutil.which("squeue"):
        named.unlink(missing_ok=True)


def _slurm_jobs(named: Path) -> list[str]:
    listed = subprocess.run(
        ["squeue", "--noheader", "--format=%i %j", f"--user={getpass.getuser()}"],
        capture_output=True,
        text=True,
    )
    if listed.returncode:
        raise InputError(
            f"squeue cannot say whether an earlier run's jobs have ended: {listed.stderr.strip()}"
        )
    prefix = named.read_text()
    return [line.split()[0] for line in listed.stdout.splitlines() if f" {prefix}_" in line]

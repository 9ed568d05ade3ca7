"""Running one job: its description, its log, its errors and the atomic writing of its outputs."""

import glob
import hashlib
import json
import logging
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xai_audit.core import progress
from xai_audit.core.errors import InputError
from xai_audit.core.files import load

STATE = Path(".snakemake/xai-audit")
FAILURES = STATE / "failures"
"""A failed job leaves its reason here, for the workflow to show when the run ends."""
EXPLAINED_FAILURE = os.EX_DATAERR

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    """Temporary paths, which get their real names when the whole job has succeeded."""
    threads: int
    key: str = ""
    """A digest of the settings and the code."""

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    @contextmanager
    def checkpoint(self, output: str, depends_on: Iterable[Path]) -> Iterator[Path]:
        """A file beside an output that outlives a killed job, and that only the same work finds."""
        digest = hashlib.sha256(self.key.encode())
        for path in filter(Path.is_file, depends_on):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        temporary = self.outputs[output]
        stem = temporary.name.rsplit(".", 2)[0]
        checkpoint = temporary.with_name(f"{stem}.{digest.hexdigest()[:16]}.checkpoint")
        for other in set(temporary.parent.glob(f"{glob.escape(stem)}.{'?' * 16}.checkpoint")):
            if other != checkpoint:
                other.unlink()
        yield checkpoint
        checkpoint.unlink(missing_ok=True)

    def load_all(self, name: str) -> list[Any]:
        """The items of the lists that an input's files hold."""
        return [item for path in self.inputs.get(name, []) for item in load(path)]


def run(work: Callable[[Job], None]) -> None:
    """Do `work` for the job that standard input describes, as JSON. The argument is its log."""
    described = json.load(sys.stdin)
    title, log_file = described["title"], Path(sys.argv[1])
    _start_logging(title, log_file)
    inputs = {name: list(map(Path, paths)) for name, paths in described["inputs"].items()}
    outputs = {name: Path(path) for name, path in described["outputs"].items()}
    log.info("Settings: %s", json.dumps(described["settings"]))
    started = time.monotonic()
    try:
        with atomically(outputs) as temporary:
            work(
                Job(
                    described["settings"], inputs, temporary, described["threads"], described["key"]
                )
            )
    except InputError as error:
        log.error("%s", error, exc_info=error.__cause__)
        _fail(title, str(error))
    except Exception as error:
        log.exception("The job failed")
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        _fail(title, f"{reason} (details in {log_file})")
    log.info("Finished in %.2f s", time.monotonic() - started)


@contextmanager
def atomically(paths: dict[str, Path]) -> Iterator[dict[str, Path]]:
    """Temporary stand-ins for files or folders, renamed into place if the block succeeds."""
    temporary = {
        name: path.with_name(f".{path.name}.{os.getpid()}.part") for name, path in paths.items()
    }
    for path in paths.values():
        for left_by_a_killed_job in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
            _remove(left_by_a_killed_job)
    try:
        yield temporary
        for name, path in paths.items():
            temporary[name].replace(path)
    finally:
        for path in temporary.values():
            _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _start_logging(title: str, log_file: Path) -> None:
    to_file = logging.FileHandler(log_file, "w", encoding="utf-8")
    logging.basicConfig(handlers=[to_file], level=logging.INFO, format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter("%(title)s: %(message)s", defaults={"title": title}))
    progress.log.addHandler(terminal)


def _fail(title: str, reason: str) -> None:
    FAILURES.mkdir(parents=True, exist_ok=True)
    (FAILURES / f"{time.time_ns()}-{os.getpid()}").write_text(json.dumps([title, reason]))
    sys.exit(EXPLAINED_FAILURE)

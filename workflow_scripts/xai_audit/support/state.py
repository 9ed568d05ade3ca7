"""Writing files so that none is ever seen half-written, and the notes kept between runs."""

import glob
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

STATE = Path(".snakemake/xai-audit")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary name for a file or a folder, which is renamed if the block succeeds."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}-{uuid.uuid4().hex[:8]}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        remove(temporary)


def clear_leftovers(path: Path) -> None:
    """What a killed job had written for this path."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*.part"):
        remove(leftover)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def remembered[T](note: Path, state: str, compute: Callable[[], T]) -> T:
    """A plain value, computed again only if `state` is not the one that it was noted under."""
    with suppress(OSError, ValueError):
        noted, value = json.loads(note.read_bytes())
        if noted == state:
            return value
    value = compute()
    with atomically(note) as temporary:
        temporary.write_text(json.dumps([state, value]))
    return value

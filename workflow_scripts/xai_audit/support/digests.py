"""SHA-256 digests of files. One is read again only if its size or one of its times has changed."""

import hashlib
import os
from pathlib import Path

from xai_audit.support.state import STATE, remembered

# A smaller file is read sooner than a note about it.
LARGE_BYTES = 5_000_000


def digest_of(file: Path) -> str:
    """A folder's is that of its files' names and digests."""
    if file.is_dir():
        return sha256(repr([(name, digest_of(file / name)) for name in visible_files(file)]))
    stat = file.stat()
    if stat.st_size < LARGE_BYTES or not STATE.exists() or file.suffix == ".part":
        return _content(file)
    stamp = repr((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return remembered(
        STATE / "digests" / sha256(str(file.resolve())), stamp, lambda: _content(file)
    )


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def visible_files(folder: Path) -> list[str]:
    """Sorted, as paths within the folder, without hidden files or the workflow's own results."""
    names = []
    seen = {Path("results").resolve(), folder.resolve()}
    for parent, below, files in os.walk(folder, followlinks=True):
        real = {Path(parent, name).resolve(): name for name in sorted(below) if name[0] != "."}
        below[:] = [name for path, name in real.items() if path not in seen]
        seen |= set(real)
        found = (f"{parent}/{name}" for name in files if name[0] != ".")
        names += [path[len(str(folder)) + 1 :] for path in filter(os.path.isfile, found)]
    return sorted(names)


def _content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

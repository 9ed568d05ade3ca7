"""SHA-256 digests of files. One is read again only if its size or one of its times has changed."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from xai_audit.core.state import STATE, remembered


def digest_of(path: Path) -> str:
    """A file's own SHA-256, or one of a folder's names and contents."""
    return digest_of_files(str(path.resolve()), _files_in(path))


def digest_of_files(name: str, files: Mapping[str, str]) -> str:
    stats = zip(files, map(os.stat, files.values()), strict=True)
    stamps = [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats]

    def read() -> str:
        contents = {file: _content(path) for file, path in files.items()}
        return contents.get("") or sha256(repr(contents))

    return remembered(STATE / "digests" / sha256(name), sha256(repr(stamps)), read)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _files_in(path: Path) -> dict[str, str]:
    """By their names within the folder. Strings, since a corpus can hold 50,000 files."""
    if not path.is_dir():
        return {"": str(path)}
    return {name: f"{path}/{name}" for name in visible_files(path)}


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


def _content(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""What each job really used, which tells the next run whether the job's outputs still hold.

Snakemake sees a changed setting or input. It does not see an edited module, a new library, a file
that a user's code opens, or new content under an old date. A receipt lists all of those.
"""

import glob
import json
import os
import re
import sys
import sysconfig
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

from xai_audit.support.digests import digest_of, sha256, visible_files
from xai_audit.support.environments import PACKAGE
from xai_audit.support.state import STATE, atomically

RECEIPTS = STATE / "receipts"
# These differ from node to node of a cluster, or stand in a receipt by their version.
_NOT_THE_USERS = (
    *("/proc/", "/sys/", "/dev/", "/etc/", "/run/", "/usr/lib/", "/usr/share/", f"{Path.home()}/."),
    *(f"{sysconfig.get_path(name)}/" for name in ("stdlib", "purelib", "scripts")),
    f"{PACKAGE.parent}/",
)
GUESSABLE_BYTES = 256
_PRIVATE_FOLDERS = {"site-packages", "zoneinfo", "__pycache__", ".snakemake", ".written"}

type _Stamp = list[int] | None
type _Noted = tuple[_Stamp, str | None]
"""A file's size and times, which spare reading it again, and its digest. None if it is absent."""


@dataclass(frozen=True)
class Receipt:
    key: str
    """The job's rerun key, which stays the same for as long as the receipt holds."""
    code: dict[str, str] = field(default_factory=dict)
    """The digests of our modules that it loaded, and the versions of its libraries."""
    files: dict[str, _Noted] = field(default_factory=dict)
    searches: dict[str, str] = field(default_factory=dict)
    """By pattern, a digest of the names that the user's code found."""
    made: list[str] = field(default_factory=list)
    """The results that it wrote besides its rule's outputs."""

    @classmethod
    def of(cls, job: str) -> Self | None:
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads((RECEIPTS / f"{job}.json").read_bytes()))
        return None

    def holds(self, code: dict[str, str]) -> bool:
        return (
            self.code.items() <= code.items()
            and all(map(os.path.exists, self.made))
            and all(_found(pattern) == digest for pattern, digest in self.searches.items())
            and all(
                stamp == _stamp_once(name) or digest == _digest_once(name)
                for name, (stamp, digest) in self.files.items()
            )
        )

    def save(self, job: str) -> None:
        with atomically(RECEIPTS / f"{job}.json") as temporary:
            temporary.write_text(json.dumps(asdict(self)))


class Recorder:
    """Notes the user's files that this process opens, from now on."""

    def __init__(self, ours: re.Pattern[str]) -> None:
        self._started = time.time_ns()
        self._ours = ours
        self._watched = dict[str, None]()
        self._read, self._written = dict[str, None](), set[str]()
        self._packages, self._searched = set[str](), set[str]()
        sys.addaudithook(self._hear)

    def watch(self, paths: Iterable[Path], contents: bool = True) -> None:
        """Files that a library may open without Python. Of a folder, also its list of names."""
        for path in paths:
            inside = visible_files(path) if contents and path.is_dir() else []
            self._watched |= dict.fromkeys([str(path), *(f"{path}/{name}" for name in inside)])

    def watch_package(self, module: str) -> None:
        """For a method that is installed, and so lies among the libraries."""
        self._packages.add(module.partition(".")[0])

    def receipt(self, key: str, code: dict[str, str]) -> Receipt:
        loaded = {name: digest for name, digest in code.items() if name in sys.modules}
        patterns = [os.path.relpath(p) for p in list(self._searched) if self._is_the_users(p)]
        searches = {p: _found(p) for p in patterns if not p.startswith("results/")}
        return Receipt(key, loaded, {name: self._noted(name) for name in self._names()}, searches)

    def checksums(self) -> dict[str, str]:
        """By file, or by folder for the files that were read in it."""
        found = {name: _digest_once(name) for name in self._names()}
        for folder in filter(os.path.isdir, self._watched):
            inside = sorted(name for name in found if name.startswith(f"{folder}/"))
            found[folder] = sha256(repr([(n[len(folder) :], found.pop(n)) for n in inside]))
        # The checksum of a short secret would give it away.
        return {
            name: digest
            for name, digest in found.items()
            if digest and (name in self._watched or Path(name).stat().st_size > GUESSABLE_BYTES)
        }

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            # Not by pathlib, which is slow, and this runs for every import.
            name = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
            if arguments[2] & (os.O_WRONLY | os.O_APPEND | os.O_TRUNC | os.O_EXCL):
                self._written.add(name)
            else:
                self._read[name] = None
        elif event == "sqlite3.connect":
            self._read[os.path.abspath(os.fsdecode(arguments[0]))] = None  # noqa: PTH100
        elif event == "glob.glob":
            self._searched.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100
        elif event == "pathlib.Path.glob":
            self._searched.add(f"{glob.escape(str(arguments[0].absolute()))}/{arguments[1]}")
        elif event in ("os.listdir", "os.scandir") and isinstance(arguments[0], str | Path):
            # Every import lists the folders on the path, whose other files mean nothing to us.
            folder = Path(arguments[0]).absolute()
            if _is_near(folder) and folder not in (Path.cwd(), *map(Path, sys.path)):
                self._searched.add(f"{glob.escape(str(folder))}/*")

    def _names(self) -> list[str]:
        modules = {
            file: name.partition(".")[0] in self._packages - {PACKAGE.name}
            for name, module in list(sys.modules.items())
            if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        }
        watched = {str(Path(name).absolute()): name for name in self._watched}
        opened = (
            name
            for name in dict.fromkeys([*self._read, *filter(os.path.isabs, modules)])
            if name not in watched and (modules.get(name) or self._is_the_users(name))
        )
        # Relative, so that the folder can move. A file in a watched folder is named through it.
        folders = {
            f"{whole}/": f"{name}/" for whole, name in watched.items() if Path(name).is_dir()
        }

        def named(whole: str) -> str:
            inside = (own + whole[len(f) :] for f, own in folders.items() if whole.startswith(f))
            return next(inside, None) or (os.path.relpath(whole) if _is_near(whole) else whole)

        return [*self._watched, *map(named, opened)]

    def _is_the_users(self, name: str) -> bool:
        here = f"{Path.cwd()}/"
        libraries = tuple(start for start in _NOT_THE_USERS if not here.startswith(start))
        return not (
            name in self._written
            or name.startswith(libraries)
            or self._ours.fullmatch(name.removeprefix(here))
            or _PRIVATE_FOLDERS.intersection(name.removeprefix(here).split("/"))
            or Path(name).is_dir()
        )

    def _noted(self, name: str) -> _Noted:
        stamp = _stamp(name)
        # It may have been read before the change, so the next run must not trust it.
        changed = stamp and Path(name).is_file() and stamp[-1] > self._started
        return ([], "changed meanwhile") if changed else (stamp, _digest_once(name))


def _is_near(path: str | Path) -> bool:
    """Whether it may move with the working folder."""
    return os.path.commonpath([path, Path.cwd()]) != "/"


def _found(pattern: str) -> str:
    names = glob.glob(pattern, recursive=True)  # noqa: PTH207
    ours = {"__pycache__", "results"}
    return sha256(repr(sorted(name for name in names if ours.isdisjoint(name.split("/")))))


def _stamp(name: str) -> _Stamp:
    """A folder's own times do not show a change below it."""
    with suppress(OSError):
        found = Path(name).stat()
        if Path(name).is_dir():
            return [time.time_ns()]
        return [found.st_size, found.st_mtime_ns, found.st_ctime_ns]
    return None


_stamp_once = cache(_stamp)


@cache
def _digest_once(name: str) -> str | None:
    with suppress(OSError):
        if (path := Path(name)).is_dir():
            return sha256(repr(visible_files(path)))
        return digest_of(path) if path.is_file() else None
    return None

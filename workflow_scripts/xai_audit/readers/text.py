"""Opening a user's file, which may be compressed."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from xopen import xopen

from xai_audit.support.errors import InputError, listing

# By name, since xopen picks among libraries that differ by platform.
_DECOMPRESSION_FAULTS = ("error", "IsalError", "LZMAError", "ZstdError", "BadZipFile")


@contextmanager
def open_packed(path: Path, *faults: type[Exception]) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Its content, and the file that this is unpacked from. Names the file in any error met while
    it is read, and in those of these kinds."""
    faults += (OSError, EOFError)
    try:
        with path.open("rb") as packed:
            zipped = path.suffix.lower() == ".zip"
            with _only_member(path, packed) if zipped else xopen(packed, "rb", threads=0) as file:
                yield file, packed
    except MemoryError:
        raise
    except Exception as error:
        if not isinstance(error, faults) and type(error).__name__ not in _DECOMPRESSION_FAULTS:
            raise
        raise InputError(f"{path} cannot be read: {error}.") from error


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    try:
        with open_packed(path) as (file, _):
            yield io.TextIOWrapper(file, encoding or "utf-8-sig")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8 text, or name its "
            "encoding, for example `encoding: cp1252` or `encoding: utf-16`."
        ) from error


def _only_member(path: Path, packed: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(packed) as archive:
        names = [n for n in archive.namelist() if not n.startswith("__MACOSX") and n[-1] != "/"]
        if len(names) != 1:
            raise InputError(
                f"{path} should hold one file, but holds: {listing(names)}. Unpack it."
            )
        return archive.open(names[0])

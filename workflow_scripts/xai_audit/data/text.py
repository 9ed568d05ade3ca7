"""Opening a user's text file."""

import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from xopen import xopen

from xai_audit.core.errors import InputError


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a file that may be compressed, naming it in any error met while it is read."""
    try:
        with xopen(path, "rt", encoding=encoding or "utf-8-sig", threads=0) as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8 text, or name its "
            "encoding, for example `encoding: cp1252` or `encoding: utf-16`."
        ) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error

"""Where a study's data comes from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from xai_audit.readers.header import Dialect
from xai_audit.readers.remote import EXAMPLES
from xai_audit.settings.base import OneOrMore, Settings, Text, Whole, one_of
from xai_audit.support.errors import InputError, suggestion
from xai_audit.support.privacy import public

SOURCES = Path("results/_sources")


class Download(Settings):
    """A file that is fetched once, and kept only if its checksum is right."""

    url: str = Field(pattern=r"^https?://", repr=False)
    """Its address, over HTTP or HTTPS."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]
    """The SHA-256 of its bytes."""

    def __str__(self) -> str:
        return public(self.url)

    @property
    def file_name(self) -> str:
        """With the address's suffixes, which tell the format."""
        suffixes = re.search(
            r"(\.[A-Za-z0-9]{1,8}){0,2}$", self.url.partition("?")[0].rpartition("/")[2]
        )
        return self.sha256 + (suffixes[0] if suffixes else "")


class Repository(Settings):
    """The files of one commit of a git repository, for a corpus of Java sources."""

    git: str = Field(repr=False)
    """Its address."""
    commit: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{40}$"), AfterValidator(str.lower)]
    """The commit's whole hash, which pins the files as a checksum does."""

    def __str__(self) -> str:
        return public(self.git)


class Example(Settings):
    """A table that ships inside scikit-learn, with its labels in the column `target`."""

    example: Annotated[str, BeforeValidator(lambda v: one_of("example", v, list(EXAMPLES)))]
    """`breast_cancer`, `diabetes`, `digits`, `iris` or `wine`."""


@dataclass(frozen=True)
class Function:
    """Something in a user's Python file."""

    file: str
    function: str

    def __str__(self) -> str:
        return f"{public(self.file)}:{self.function}"


def function_in(given: Any) -> Function | None:
    file, _, function = str(given).rpartition(":")
    return Function(file, function) if file.endswith(".py") and function.isidentifier() else None


def local_path(given: str) -> Path:
    return Path(given).expanduser() if given.startswith("~/") else Path(given)


@dataclass(frozen=True, eq=False)
class Live:
    """An object that `audit()` was given, in the place of a file."""

    value: Any


def _source(given: Any) -> str | Download | Example | Live:
    if isinstance(given, Live):
        return given
    if isinstance(given, dict):
        return (Example if "example" in given else Download).model_validate(given)
    if not isinstance(given, str) or not given.strip():
        raise ValueError(f"expected a path or {{url, sha256}}, but found {given!r}.")
    if given.startswith(("http://", "https://")):
        raise ValueError("an address needs its checksum: write {url: ..., sha256: ...}.")
    return given


type Source = Annotated[str | Download | Example | Repository, PlainValidator(_source)]


def _known_to_python(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(f"unknown encoding {name!r}.") from error
    return name


type Encoding = Annotated[str, AfterValidator(_known_to_python)]


class Delimited(Settings):
    """Settings for what a CSV file cannot always tell about itself."""

    encoding: Encoding | None = None
    """The files' encoding, if it is not UTF-8: for example `cp1252` or `utf-16`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. It is found from the numbers, and asked for if they could mean either."""
    missing: OneOrMore[Text] | None = None
    """Words for a missing value, besides an empty cell and `?`. Among numbers `NA`, `null` and the
    like always are. `[]` says that no text is, not even `?`."""
    header: bool | list[Text] | None = None
    """`false` if the files have none, which names the columns `column1` and so on; or their
    names."""
    sheet: Text | None = None
    """The sheet of a workbook that has several."""
    every: Whole = Field(1, ge=1)
    """Read only one row in this many, of a table that is too large."""

    @property
    def dialect(self) -> Dialect:
        return Dialect(**{name: getattr(self, name) for name in Delimited.model_fields})


def path_of(source: Source) -> Path:
    if isinstance(source, Download):
        return SOURCES / "downloads" / source.file_name
    if isinstance(source, Repository):
        return SOURCES / "checkouts" / source.commit
    if isinstance(source, Example):
        is_table = source.example in EXAMPLES
        return SOURCES / "examples" / (f"{source.example}.csv" if is_table else source.example)
    return local_path(source)


def folder_of(model: str) -> Path:
    """A network's own folder, or the one that it is fetched into."""
    own = local_path(model)
    return own if own.is_dir() else SOURCES / "models" / model.replace("/", "--")


def check_readable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, but a file is needed.")
    if not path.exists():
        beside = [str(other) for other in path.parent.glob(f"*{path.suffix}") if other.is_file()]
        where = "" if path.is_absolute() else f" in {Path.cwd()}"
        hint = suggestion(str(path), beside)
        raise InputError(f"the file {path} does not exist{where}. {hint}".strip())
    if not os.access(path, os.R_OK):
        raise InputError(f"there is no permission to read {path}.")
    if re.search(r"\{.*\}", str(path)):
        raise InputError(f"Snakemake takes the braces in {path} for a wildcard. Rename the file.")

"""Where a study's data comes from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from xai_audit.config.base import OneOrMore, Settings, Text, one_of
from xai_audit.data.sources import EXAMPLES


class Download(Settings):
    """A file that is fetched once, and kept only if its checksum is right."""

    url: str = Field(pattern=r"^https?://")
    """Its address, over HTTP or HTTPS."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$"), AfterValidator(str.lower)]
    """The SHA-256 of its bytes."""


class Repository(Settings):
    """The files of one commit of a git repository, for a corpus of Java sources."""

    git: str
    """Its address."""
    commit: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{40}$"), AfterValidator(str.lower)]
    """The commit's whole hash, which pins the files as a checksum does."""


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
        return f"{self.file}:{self.function}"


def function_in(given: Any) -> Function | None:
    file, _, function = str(given).rpartition(":")
    return Function(file, function) if file.endswith(".py") and function.isidentifier() else None


def local_path(given: str) -> Path:
    return Path(given).expanduser() if given.startswith("~/") else Path(given)


def _source(given: Any) -> "str | Download | Example":
    if isinstance(given, dict):
        return (Example if "example" in given else Download).model_validate(given)
    if not isinstance(given, str) or not given.strip():
        raise ValueError(f"expected a path or {{url, sha256}}, but found {given!r}.")
    if given.startswith(("http://", "https://")):
        raise ValueError(f"an address needs its checksum: write {{url: {given}, sha256: ...}}.")
    return given


Source: TypeAlias = Annotated[str | Download | Example | Repository, PlainValidator(_source)]


def _known_to_python(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(f"unknown encoding {name!r}.") from error
    return name


Encoding: TypeAlias = Annotated[str, AfterValidator(_known_to_python)]


class Delimited(Settings):
    """Settings for what a CSV file cannot always tell about itself."""

    encoding: Encoding | None = None
    """The files' encoding, if it is not UTF-8: for example `cp1252` or `utf-16`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. It is found from the numbers, and asked for if they could mean either."""
    missing: OneOrMore[Text] = []
    """More words for a missing value, besides an empty cell, `?`, `NA`, `n/a`, `NaN` and `null`."""

    @property
    def dialect(self) -> dict[str, Any]:
        return self.model_dump(include=set(Delimited.model_fields))

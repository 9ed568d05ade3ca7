"""Which version of its library a model was saved with."""

import bz2
import gzip
import lzma
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

from xai_audit.support.errors import InputError

type Version = tuple[int, ...]

# Read from the bytes, since a file of another version may not load at all.
_STAMPS = {
    "sklearn": rb"_sklearn_version.{1,12}?(\d+)\.(\d+)\.?(\d*)",
    "torch": rb'"torch_version": ?"(\d+)\.(\d+)\.(\d+)',
    "xgboost": rb'"version"\s*:\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]',
}
_BINARY_XGBOOST = rb"\x07version\[#L\0{7}\x03i(.)i(.)i(.)"
_PACKED: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x78": zlib.decompress,
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7z": lzma.decompress,
    b"\x5d\0\0": lzma.decompress,
}


def versions_in(path: Path) -> dict[str, Version]:
    """By the name under which a library is imported."""
    content = path.read_bytes()
    for start, unpack in _PACKED.items():
        if content.startswith(start):
            with suppress(OSError, EOFError, ValueError, zlib.error, lzma.LZMAError):
                content = unpack(content)
    stamps = {name: re.search(stamp, content, re.DOTALL) for name, stamp in _STAMPS.items()}
    found = {name: _parsed(b".".join(at.groups()).decode()) for name, at in stamps.items() if at}
    if at := re.search(_BINARY_XGBOOST, content, re.DOTALL):
        found["xgboost"] = tuple(b"".join(at.groups()))
    return found


def check_not_newer(title: str, saved: dict[str, Version]) -> None:
    """XGBoost reads a later format without complaint, and may misread it."""
    if "xgboost" in saved and saved["xgboost"][:2] > _installed("xgboost")[:2]:
        raise InputError(
            f"The model {title} was {differences({'xgboost': saved['xgboost']})}, which may "
            "misread it. Upgrade XGBoost."
        )


def differences(saved: dict[str, Version]) -> str:
    names = {"sklearn": "scikit-learn", "torch": "PyTorch", "xgboost": "XGBoost"}
    return ", and ".join(
        f"saved with {names[library]} {_spelt(version)} but is read with {_spelt(installed)}"
        for library, version in saved.items()
        if (installed := _installed(library)) and installed[:2] != version[:2]
    )


@contextmanager
def noting(saved: dict[str, Version]) -> Iterator[None]:
    """Takes the version from scikit-learn's warning, whatever file the user's code opens."""
    with warnings.catch_warnings():
        show = warnings.showwarning

        def note(message: Warning | str, *rest: object) -> None:
            if version := getattr(message, "original_sklearn_version", None):
                saved["sklearn"] = _parsed(version)
            else:
                show(message, *rest)  # type: ignore[arg-type]

        warnings.filterwarnings("always", "Trying to unpickle estimator")
        warnings.filterwarnings("ignore", "(?s).*loading a serialized model")
        warnings.showwarning = note  # type: ignore[assignment]
        yield


@contextmanager
def blaming(difference: str) -> Iterator[None]:
    """Tells any failure as one line about the versions, if they differ."""
    try:
        yield
    except Exception as error:
        if not difference:
            raise
        cause = error.__cause__ or error
        reason = str(cause).strip().partition("\n")[0][:120]
        raise InputError(
            f"The model was {difference}, and fails ({type(cause).__name__}: {reason}). "
            "Train and save it again with the installed version."
        ) from None


def _installed(library: str) -> Version:
    try:
        return _parsed(import_module(library).__version__)
    except ModuleNotFoundError:
        return ()


def _parsed(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def _spelt(version: Version) -> str:
    return ".".join(map(str, version))

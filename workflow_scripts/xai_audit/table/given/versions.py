"""Which version of its library a model was saved with."""

import bz2
import gzip
import inspect
import lzma
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from xai_audit.support.errors import InputError
from xai_audit.table.given.parts import parts_of
from xai_audit.table.remote.proxies import Importer, Proxy, beside, lineage_of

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


def check_not_newer(title: str, saved: dict[str, Version], modules: Importer) -> None:
    """XGBoost reads a later format without complaint, and may misread it."""
    if "xgboost" in saved and saved["xgboost"][:2] > _installed("xgboost", modules)[:2] > ():
        difference = differences({"xgboost": saved["xgboost"]}, modules)
        raise InputError(
            f"The model {title} was {difference}, which may misread it. Upgrade XGBoost."
        )


def differences(saved: dict[str, Version], modules: Importer) -> str:
    names = {"sklearn": "scikit-learn", "torch": "PyTorch", "xgboost": "XGBoost"}
    return ", and ".join(
        f"saved with {names[library]} {_spelt(version)} but is read with {_spelt(installed)}"
        for library, version in saved.items()
        if (installed := _installed(library, modules)) and installed[:2] != version[:2]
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
            "Name the environment that it came from as `python`, or train it again here."
        ) from None


def versions_behind(model: Any) -> dict[str, str]:
    """Of its Python, and of the libraries that its parts come from or that its code names."""
    modules = [module for part in (model, *parts_of(model)) for module, _ in lineage_of(part)]
    if isinstance(model, Proxy):
        modules += ["numpy", "pandas", "scipy"]
    elif inspect.isfunction(model):
        named = map(model.__globals__.get, model.__code__.co_names)
        modules += [module.__name__ for one in named if (module := inspect.getmodule(one))]
    found = {"python": beside(model, "platform").python_version()}
    for library in sorted({module.partition(".")[0] for module in modules} - {"", "__main__"}):
        with suppress(ImportError, AttributeError):
            found[library] = str(beside(model, library).__version__)
    return found


def _installed(library: str, modules: Importer) -> Version:
    try:
        return _parsed(modules(library).__version__)
    except ModuleNotFoundError:
        return ()


def _parsed(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def _spelt(version: Version) -> str:
    return ".".join(map(str, version))

"""The two file formats: archives that jobs pass on, and CSV for people."""

import csv
import dataclasses
import importlib
import json
import math
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xai_audit.core.types import Array

_PACKAGE = __name__.partition(".")[0]
_CONTENTS = "contents.json"
# What a spreadsheet would run, after any apostrophes that an earlier guard put there.
_FORMULA = re.compile(r"'*\s*(?![+-]?\d+(\.\d+)?$)[=+\-@]")


def save(path: Path, value: Any) -> None:
    """Write plain values, arrays and this package's dataclasses as a zip of JSON and .npy files.

    Equal values give equal bytes, which lets Snakemake see that nothing changed.
    """
    arrays: list[Array] = []

    def encode(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            arrays.append(item)
            return {"$array": len(arrays) - 1}
        if isinstance(item, np.generic):
            return item.item()
        fields = {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
        return {"$class": [type(item).__module__, type(item).__name__], **fields}

    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_CONTENTS), json.dumps(value, default=encode))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: Path) -> Any:
    """Read what `save` wrote. Nothing in the file is run."""
    with zipfile.ZipFile(path) as archive:

        def decode(item: dict[str, Any]) -> Any:
            # The types are checked because the keys of a mapping can be a user's names.
            if len(item) == 1 and isinstance(item.get("$array"), int):
                with archive.open(f"{item['$array']}.npy") as member:
                    return np.lib.format.read_array(member)
            if isinstance(item.get("$class"), list):
                return _record_class(*item.pop("$class"))(**item)
            return item

        return json.loads(archive.read(_CONTENTS), object_hook=decode)


def _record_class(module: str, name: str) -> Any:
    ours = module.partition(".")[0] == _PACKAGE
    found = getattr(importlib.import_module(module), name) if ours else None
    if not dataclasses.is_dataclass(found):
        raise ValueError(f"{module}.{name} is not a record of {_PACKAGE}")
    return found


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    numbers_from: int | None = None,
) -> None:
    """Write NaN as an empty cell, and text so that a spreadsheet never takes it for a formula.

    Cells from the position `numbers_from` on must be finite numbers, and are written far sooner.
    """
    cut = len(header) if numbers_from is None else numbers_from
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows([*map(_cell, row[:cut]), *row[cut:]] for row in rows)


def unguard(text: str) -> str:
    """Undo `write_csv`'s guard against formulas."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if isinstance(value, float | np.floating) and math.isnan(value) else value

"""Reading a study's files as one table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from xai_audit.core.cards import spell
from xai_audit.core.errors import InputError, listing
from xai_audit.data.cells import read_cells
from xai_audit.data.header import Dialect


@dataclass(frozen=True)
class Origin:
    """What only a table from files has. It travels as the frame's attribute `origin`."""

    notes: list[str] = field(default_factory=list)
    every: int = 1
    first_test_row: int | None = None


def read_files(
    paths: Sequence[Path],
    dialect: Dialect,
    required: Sequence[str],
    text: Collection[str],
    ignore: Collection[str],
    only_named: bool,
    tidy_only: Collection[str] | None = None,
) -> list[pd.DataFrame]:
    """Each is indexed by its file and its lines."""
    frames = [
        read_cells(
            path, dialect, required, text, ignore, only_named=only_named, tidy_only=tidy_only
        )
        for path in paths
    ]
    for path, frame in zip(paths, frames, strict=True):
        if odd := set(frame.columns) ^ set(frames[0].columns):
            raise InputError(f"{paths[0]} and {path} differ in columns: {listing(sorted(odd))}.")
        frame.index = pd.MultiIndex.from_product([[str(path)], frame.index], names=["file", "line"])
    for name in frames[0]:
        if len({frame[name].dtype.kind for frame in frames if frame[name].notna().any()}) > 1:
            raise InputError(
                f"Column {name!r} holds numbers in one file and text in another. "
                "List it under `categorical` to read it as text in all."
            )
    return frames


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    types = {name: {frame.attrs["types"][name] for frame in frames} for name in frames[0]}
    whole = pd.concat(frames)
    for name, found in types.items():
        if len(found) > 1:
            types[name] = {"float64" if whole[name].dtype.kind == "f" else "str"}
    whole.attrs["types"] = {name: found.pop() for name, found in types.items()}
    return whole


def align_labels(frames: Sequence[pd.DataFrame], target: str) -> list[str]:
    """Respell a later file's labels that differ from the first's only in case or a full stop."""

    def key(label: object) -> str:
        return spell(label).casefold().rstrip(". ")

    if frames[0][target].dtype.kind == "f":
        return []
    known = frames[0][target].dropna().unique().tolist()
    notes = []
    meant = {key(label): label for label in known}
    for frame in frames[1:] if len(meant) == len(known) else []:
        odd = [label for label in frame[target].dropna().unique() if label not in known]
        if respelt := {label: meant[key(label)] for label in odd if key(label) in meant}:
            frame[target] = frame[target].replace(respelt)
            pairs = listing(f"{old!r} as {new!r}" for old, new in respelt.items())
            notes.append(
                f"Labels of {frame.index[0][0]} were read as those of the first file: {pairs}."
            )
    return notes


def place_of(marked: pd.Series) -> str:
    """The file and line of the first row that is marked."""
    label = marked.index[marked.to_numpy()][0]
    return (
        "{}, line {}".format(*label) if marked.index.names == ["file", "line"] else f"Row {label}"
    )

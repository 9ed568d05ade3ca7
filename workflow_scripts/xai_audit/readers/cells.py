"""Reading a table as people save it, in any of the formats."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from xai_audit.readers.columns import settled, with_numbers
from xai_audit.readers.formats import format_of, is_typed, read_typed
from xai_audit.readers.header import Dialect, Header, is_unnamed, name_key, read_header
from xai_audit.readers.last_row import check_is_data, check_is_whole
from xai_audit.readers.levels import tidy
from xai_audit.readers.limits import within_memory
from xai_audit.readers.places import index_of, place, place_of
from xai_audit.readers.text_columns import read_text_columns
from xai_audit.support.errors import InputError


@within_memory()
def read_cells(
    path: Path,
    dialect: Dialect,
    required: Sequence[str],
    text: Collection[str] = (),
    ignore: Collection[str] = (),
    verbatim: Collection[str] = (),
    only_named: bool = False,
    as_saved: bool = False,
) -> pd.DataFrame:
    """A file's cells in the types that pandas gives a clean file, indexed by file and line.

    The text of `text` columns is never read as numbers, and with `as_saved` none of a Parquet file
    is. `verbatim` columns become text without outer spaces. The attribute `spelt` holds each name
    as the file spells it.
    """
    named = [*required, *text, *verbatim]
    if is_typed(path):
        frame = read_typed(path, dialect.encoding, dialect.every)
        header = Header([str(name).strip() for name in frame]).naming(path, [*named, *ignore])
    else:
        header = read_header(path, dialect, required, [*named, *ignore])
    wanted = [n for n in header.names if (n in named if only_named else n not in ignore)]
    if is_typed(path):
        frame = frame.set_axis(header.names, axis=1)
        frame, unfinished = pd.DataFrame({name: settled(frame[name]) for name in wanted}), False
    else:
        frame, unfinished = read_text_columns(path, dialect, header, wanted)
    if frame.empty:
        raise InputError(f"{path} has a header but no rows.")
    frame.index = index_of(path, frame.index)
    if unfinished and dialect.every == 1 and header.names[-1] in frame:
        check_is_whole(frame[header.names[-1]])
    for name in verbatim:
        frame[name] = tidy(frame[name], [])
    frame = frame.drop(columns=[n for n in wanted if is_unnamed(n) and frame[n].isna().all()])
    if dialect.missing or not (as_saved and format_of(path) == "parquet"):
        others = [name for name in frame.columns if name not in text and name not in verbatim]
        frame = with_numbers(frame, others, dialect, header.separator, required)
    if not is_typed(path):
        check_is_data(frame, any_words=bool(verbatim))
    frame.attrs["spelt"] = dict(zip(header.names, header.spelt, strict=True))
    return frame


def read_columns(
    path: Path,
    dialect: Dialect,
    names: Sequence[str],
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """Columns of `names` and of finite `numbers` without a gap, and those `optional` columns of
    text that the file has."""
    required = [*names, *numbers]
    present = set(map(name_key, read_header(path, dialect, required).names))
    texts = {*names, *present.intersection(optional)}
    frame = read_cells(path, dialect, required, verbatim=texts, only_named=True)
    for name in numbers:
        values = pd.to_numeric(frame[name], errors="coerce").astype(float)
        frame[name] = values.where(np.isfinite(values))
    check_filled(frame, names, "a name")
    check_filled(frame, numbers, "a finite number")
    return frame


def check_filled(frame: pd.DataFrame, columns: Sequence[str], what: str) -> None:
    for name in columns:
        if (gaps := frame[name].isna()).any():
            raise InputError(f"{place_of(gaps)}: column {name!r} needs {what}.")


def rows_of(
    path: Path, columns: list[str], encoding: str | None
) -> Iterator[tuple[str, list[str]]]:
    """Each row's place in the file, and its names in these columns."""
    frame = read_columns(path, Dialect(encoding), columns)
    for label, cells in zip(frame.index, frame[columns].to_numpy().tolist(), strict=True):
        if "\n" in "".join(cells):
            raise InputError(f"{place(label)}: a cell spans lines. Is a quotation mark left open?")
        yield place(label), cells

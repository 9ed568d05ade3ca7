"""Reading a table as people save it, in any of the formats."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from xai_audit.core.cards import spell
from xai_audit.core.errors import InputError
from xai_audit.data.columns import tidy, to_numbers, writes_decimal_commas
from xai_audit.data.delimited import parse
from xai_audit.data.formats import is_typed, read_typed
from xai_audit.data.header import Dialect, Header, adopt_names, is_unnamed, read_header


def read_cells(
    path: Path,
    dialect: Dialect,
    required: Sequence[str],
    text: Collection[str] = (),
    ignore: Collection[str] = (),
    verbatim: Collection[str] = (),
    only_named: bool = False,
    tidy_only: Collection[str] | None = None,
) -> pd.DataFrame:
    """A file's cells, indexed by line number, in columns of floats or of text.

    Its attribute `types` holds each column's type as the user would see it in pandas.
    `text` columns are never numbers, and in `verbatim` ones no word stands for a missing value.
    With `tidy_only`, the text of all other columns stays as pandas reads it.
    """
    as_text = [*text, *ignore, *verbatim]
    source = _Source(path, dialect, required, as_text)
    named = {*required, *text, *verbatim}
    wanted = [n for n in source.header.names if (n in named if only_named else n not in ignore)]
    candidates = [name for name in wanted if name not in as_text]

    def read() -> tuple[pd.DataFrame, dict[str, str]]:
        raw = source.read(as_text)
        columns = {
            name: tidy(raw[name], None if name in verbatim else dialect.missing, name in as_text)
            for name in wanted
        }
        return pd.DataFrame(columns).dropna(how="all"), {n: str(raw[n].dtype) for n in wanted}

    frame, types = read()
    if not dialect.decimal and writes_decimal_commas(
        path, frame[candidates], source.header.separator
    ):
        source.decimal = ","
        frame, types = read()
    for name in candidates:
        frame[name] = to_numbers(path, frame[name], source.decimal, name not in required)
    if frame.empty:
        raise InputError(f"{path} has a header but no rows.")
    frame = frame.drop(columns=[n for n in candidates if is_unnamed(n) and frame[n].isna().all()])
    if not is_typed(path):
        types = {name: _as_pandas_reads(frame[name], types[name]) for name in frame.columns}
    frame.attrs["types"] = types
    words = [name for name in frame.columns if frame[name].dtype.kind != "f"]
    if tidy_only is not None and (untouched := [name for name in words if name not in tidy_only]):
        plain = source.read(untouched, plainly=True).loc[frame.index, untouched]
        frame[untouched] = plain.astype(object).map(spell, na_action="ignore")
    return frame


class _Source:
    """Delimited text is parsed anew for each reading. The other formats hold their own types."""

    def __init__(
        self, path: Path, dialect: Dialect, required: Sequence[str], named: list[str]
    ) -> None:
        self._path = path
        self._dialect = dialect
        self.decimal = dialect.decimal or "."
        self._typed = read_typed(path, dialect.encoding, dialect.every) if is_typed(path) else None
        if self._typed is None:
            self.header = read_header(path, dialect, required, named)
        else:
            found = [str(name).strip() for name in self._typed]
            self.header = Header(adopt_names(path, found, [*required, *named]), ",", 0)

    def read(self, text: list[str], plainly: bool = False) -> pd.DataFrame:
        if self._typed is None:
            return parse(self._path, self._dialect, self.header, text, self.decimal, plainly)
        return self._typed.set_axis(self.header.names, axis=1)


def _as_pandas_reads(column: pd.Series, parsed: str) -> str:
    """The type that the column would have, had the file been clean."""
    if column.dtype.kind == "f":
        whole = parsed != "float64" and (column % 1 == 0).all()
        return "int64" if whole else "float64"
    cells = column.dropna().drop_duplicates().astype(str)
    if cells.str.casefold().isin(["true", "false"]).all():
        return "bool"
    numbers = pd.to_numeric(cells, errors="coerce")
    return str(numbers.dtype) if numbers.notna().all() else "str"

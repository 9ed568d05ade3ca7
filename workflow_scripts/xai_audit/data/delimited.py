"""Reading a table as people save it, in any of the formats."""

import re
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from xai_audit.core.cards import spell
from xai_audit.core.errors import InputError
from xai_audit.data.columns import tidy, to_numbers, writes_decimal_commas
from xai_audit.data.formats import format_of, read_typed
from xai_audit.data.header import Dialect, Header, adopt_names, is_unnamed, open_table, read_header


def read_delimited(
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
    typed = (
        read_typed(path, dialect.encoding, dialect.every)
        if format_of(path) in ("parquet", "json")
        else None
    )
    if typed is None:
        header = read_header(path, dialect, required, as_text)
    else:
        header = Header(
            adopt_names(path, [str(name).strip() for name in typed], [*required, *as_text]), ",", 0
        )
    if only_named:
        ignore = [name for name in header.names if name not in (*required, *text, *verbatim)]
    types: dict[str, str] = {}

    def read(decimal: str) -> pd.DataFrame:
        frame = (
            _parse(path, dialect, header, as_text, decimal)
            if typed is None
            else typed.set_axis(header.names, axis=1)
        )
        types.update({str(name): str(dtype) for name, dtype in frame.dtypes.items()})
        columns = {
            name: tidy(frame[name], None if name in verbatim else dialect.missing, name in as_text)
            for name in header.names
            if name not in ignore
        }
        return pd.DataFrame(columns).dropna(how="all")

    decimal = dialect.decimal or "."
    frame = read(decimal)
    candidates = [name for name in frame if name not in as_text]
    if dialect.decimal is None and writes_decimal_commas(path, frame[candidates], header.separator):
        decimal = ","
        frame = read(decimal)
    for name in candidates:
        frame[name] = to_numbers(path, frame[name], decimal, name not in required)
    if frame.empty:
        raise InputError(f"{path} has a header but no rows.")
    frame = frame.drop(columns=[n for n in candidates if is_unnamed(n) and frame[n].isna().all()])
    frame.attrs["types"] = {
        name: types[name] if typed is not None else _as_pandas_reads(frame[name], types[name])
        for name in frame.columns
    }
    words = [name for name in frame.columns if frame[name].dtype.kind != "f"]
    if tidy_only is not None and (untouched := [name for name in words if name not in tidy_only]):
        plain = (
            _parse(path, dialect, header, untouched, decimal, plainly=True)
            if typed is None
            else typed.set_axis(header.names, axis=1)
        )
        frame[untouched] = (
            plain.loc[frame.index, untouched].astype(object).map(spell, na_action="ignore")
        )
    return frame


def _as_pandas_reads(column: pd.Series, parsed: str) -> str:
    """The type that the column would have, had the file been clean."""
    if column.dtype.kind == "f":
        return (
            "int64"
            if parsed != "float64" and not (column % 1).any(skipna=False) and column.notna().all()
            else "float64"
        )
    cells = column.dropna().drop_duplicates().astype(str)
    if cells.str.casefold().isin(["true", "false"]).all():
        return "bool"
    return (
        str(pd.to_numeric(cells).dtype)
        if pd.to_numeric(cells, errors="coerce").notna().all()
        else "str"
    )


def _parse(
    path: Path,
    dialect: Dialect,
    header: Header,
    text: list[str],
    decimal: str,
    plainly: bool = False,
) -> pd.DataFrame:
    with open_table(path, dialect) as file, warnings.catch_warnings():
        # pandas only warns when it discards the surplus cells of the first row.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        for _ in range(header.last_line):
            file.readline()
        try:
            frame = pd.read_csv(
                file,
                sep=header.separator,
                names=header.names,
                index_col=False,
                dtype=dict.fromkeys(text, str),
                decimal=decimal,
                keep_default_na=plainly,
                na_values=["", *dialect.missing],
                skipinitialspace=not plainly,
                skip_blank_lines=False,
                skiprows=(lambda row: row % dialect.every > 0) if dialect.every > 1 else None,
                low_memory=False,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise InputError(_malformed(path, header, str(error))) from error
    frame.index = frame.index * dialect.every + header.last_line + 1
    if (empty := frame.isna().all(axis=1)).any():
        # An empty row has turned whole numbers into floats.
        frame = frame[~empty]
        whole = [
            n
            for n in frame.select_dtypes(float)
            if (frame[n] % 1 == 0).all() and frame[n].abs().max() < 2**53
        ]
        frame = frame.astype(dict.fromkeys(whole, int))
    return frame


def _malformed(path: Path, header: Header, complaint: str) -> str:
    if quote := re.search(r"EOF inside string starting at row (\d+)", complaint):
        line = header.last_line + 1 + int(quote[1])
        return f"{path}, line {line}: a quotation mark is never closed."
    long_row = re.search(r"in line (\d+)", complaint)
    line = header.last_line + (int(long_row[1]) if long_row else 1)
    return (
        f"{path}, line {line}: more cells than the {len(header.names)} of the header. "
        f"A value that holds {header.separator!r} must be in quotation marks."
    )

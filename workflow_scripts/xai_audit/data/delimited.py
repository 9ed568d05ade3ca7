"""Reading CSV and its kin as people save them."""

import re
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from xai_audit.core.errors import InputError
from xai_audit.data.columns import tidy, to_numbers, writes_decimal_commas
from xai_audit.data.header import Dialect, Header, is_unnamed, read_header
from xai_audit.data.text import open_text


def read_delimited(
    path: Path,
    dialect: Dialect,
    required: Sequence[str],
    text: Collection[str] = (),
    ignore: Collection[str] = (),
    verbatim: Collection[str] = (),
    only_named: bool = False,
) -> pd.DataFrame:
    """A file's cells, indexed by line number, in columns of floats or of text.

    `text` columns are never numbers, and in `verbatim` ones no word stands for a missing value.
    """
    as_text = [*text, *ignore, *verbatim]
    header = read_header(path, dialect, required, as_text)
    if only_named:
        ignore = [name for name in header.names if name not in (*required, *as_text)]

    def read(decimal: str) -> pd.DataFrame:
        frame = _parse(path, dialect, header, as_text, decimal)
        for name in header.names:
            frame[name] = tidy(frame[name], None if name in verbatim else dialect.missing)
        return frame.dropna(how="all").drop(columns=list(ignore))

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
    return frame.drop(columns=[n for n in candidates if is_unnamed(n) and frame[n].isna().all()])


def _parse(
    path: Path, dialect: Dialect, header: Header, text: list[str], decimal: str
) -> pd.DataFrame:
    with open_text(path, dialect.encoding) as file, warnings.catch_warnings():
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
                keep_default_na=False,
                na_values=["", *dialect.missing],
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise InputError(_malformed(path, header, str(error))) from error
    frame.index += header.last_line + 1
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

"""Parsing delimited text, or a sheet, with pandas."""

import re
import warnings
from pathlib import Path

import pandas as pd

from xai_audit.core.errors import InputError
from xai_audit.data.header import Dialect, Header, open_table


def parse(
    path: Path,
    dialect: Dialect,
    header: Header,
    text: list[str],
    decimal: str,
    plainly: bool = False,
) -> pd.DataFrame:
    """Indexed by line. With `plainly`, cells keep their spaces and pandas decides what is
    missing."""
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

"""Telling the columns that name people or things, and so are no features and not for the page."""

import math
import re

import numpy as np
import pandas as pd

SAMPLE_VALUES = 1000
_WHO = (
    "patient|customer|cust|client|user|member|employee|student|pupil|subject|participant|person"
    "|respondent|account|applicant|borrower|passenger|doctor|physician|driver|owner|author"
)
_NUMBERED = "id|uid|uuid|guid|identifier"
# Each pattern of a name, with the fewest distinct values that are more than a few kinds.
_NAMES = {
    rf"(.* )?({_WHO}) ?({_NUMBERED}|key|no|nr|num|number|code|ref|name)": 3,
    r"(.* )?((first|last|full|sur|given|family) ?name|e ?mail( address)?|ssn|mrn|iban|passport"
    r"|((tele)?phone|mobile|card|passport|social security) ?(no|nr|number))": 3,
    rf"{_WHO}|name|login|(tele)?phone|mobile|tel|(ip |street |home )?address": 6,
    rf"(.* )?({_NUMBERED})|id .*": 10,
}
_COUNTER = r"(.* )?(id|index|key|uid|nr|no)|(id |unnamed|row.?n).*"
_MOMENT = r"time|stamp|date|epoch|\b(ts|at)\b"
_EMAIL = r".*[^@\s]@[^@\s]+\.\w{2,}.*"
_PHONE = re.compile(
    r"(\+|\(?0)[ ()./-]*(\d[ ()./-]*){7,15}|\(?\d{3}\)?[ .-]?\d{3}[.-]\d{4}|\d{3} \d{3} \d{4}"
)
_DECIMAL = re.compile(r"[+-]?\d+\.\d+")
_CODE = r"[\w./-]{8,}|[A-Z]{2}\d\d( \w{1,4}){3,}|\d{4}( \d{4}){3}"
_PERIOD_OR_BAND = r"(19|20)\d\d[-/]\w{1,4}|\d+-\d*(00|99)"


def are_phone_numbers(cells: pd.Series) -> bool:
    """Their signs, zeros and brackets would be lost, or refused, if they were read as numbers."""
    texts = [cell.strip() for cell in cells.tolist() if isinstance(cell, str)]
    phones = [text for text in filter(_PHONE.fullmatch, texts) if not _DECIMAL.fullmatch(text)]
    return len(phones) > 0.8 * len(texts)


def why_identifier(column: pd.Series) -> str | None:
    name = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", str(column.name)).strip().lower()
    column = column.astype(float) if pd.api.types.infer_dtype(column) == "decimal" else column
    distinct = column.dropna().drop_duplicates()
    numbers = column.dtype.kind in "iuf"
    if distinct.empty or (numbers and not _are_whole(distinct.to_numpy(float))):
        return None
    named = any(re.fullmatch(p, name) and len(distinct) >= least for p, least in _NAMES.items())
    # Small numbers under such a name count something, as the calls by `phone` do.
    counts = (
        numbers and distinct.max() < 1000 and re.search(r"(phone|mobile|tel|mail|login)$", name)
    )
    if (named and not counts) or (re.fullmatch(_COUNTER, name) and len(distinct) == len(column)):
        return "it is named like an identifier"
    if numbers:
        long = not re.search(_MOMENT, name) and _are_long_numbers(distinct, len(column))
        return "it holds long codes" if long else None
    cells = distinct.iloc[:SAMPLE_VALUES].astype(str).str.strip()
    if cells.str.fullmatch(_EMAIL).mean() > 0.5:
        return "it holds e-mail addresses"
    if len(cells) > 2 and are_phone_numbers(cells):
        return "it holds phone numbers"
    coded = cells.str.fullmatch(_CODE) & (cells.str.count(r"\d") >= 4)
    if len(cells) >= 10 and (coded & ~cells.str.fullmatch(_PERIOD_OR_BAND)).mean() > 0.8:
        return "it holds long codes"
    if len(distinct) > max(20, column.count() / 2):
        return "most of its values differ, as with an identifier or free text"
    return None


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (values == values.round()).all())


def _are_long_numbers(distinct: pd.Series, rows: int) -> bool:
    """Many of one length, that are no times since 1970, and are scattered or never repeat."""
    low, high = int(distinct.min()), int(distinct.max())
    if len(distinct) <= 20 or low < 10**9 or len(str(low)) != len(str(high)):
        return False
    if len(str(low)) % 3 == 1 and str(high) < "22":
        return False
    scattered = high - low > 10_000 * len(distinct) and math.gcd(*map(int, distinct.iloc[:20])) == 1
    return bool(scattered or (low > 10**15 and len(distinct) == rows))

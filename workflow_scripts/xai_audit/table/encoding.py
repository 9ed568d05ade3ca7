"""From a table's columns to features and their floats, in a way that `frames` can undo."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.core.split import Feature
from xai_audit.readers import missing
from xai_audit.readers.columns import LONG, Nested, holds_numbers, is_text, kind_of_objects
from xai_audit.readers.header import is_unnamed
from xai_audit.readers.identifiers import why_identifier
from xai_audit.readers.levels import bare, distinct_of, name_of
from xai_audit.readers.places import Origin, place_of
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.table.cards import TableCard

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*"
_DATE = (
    rf"\s*(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T]\d.*)?\s*"
)
LARGEST_VALUE = float(np.finfo(np.float32).max) / 4
MOST_RANKS = 2**16


def holds_dates(column: pd.Series) -> bool:
    if holds_numbers(column):
        return False
    cells = column.dropna().iloc[:1000].astype(str)
    cells = cells[~missing.among_numbers(cells.str.strip(), None)]
    return bool(len(cells) and cells.str.fullmatch(_DATE).all())


def holds_truths(column: pd.Series) -> bool:
    return column.dtype.kind == "b" or kind_of_objects(column) == "boolean"


def is_identifier(column: pd.Series) -> bool:
    return not holds_dates(column) and bool(why_identifier(column))


def reason_to_leave_out(column: pd.Series) -> str | None:
    if is_unnamed(column.name) and column.is_unique:
        return "it has no name and looks like a row index"
    if holds_dates(column):
        return "it holds dates. To split by them, name it under `time`"
    reason = why_identifier(column)
    return reason and f"{reason}. List it under `categorical` to keep it"


def finite(column: pd.Series) -> Array:
    if (too_large := column.abs() > LARGEST_VALUE).any():
        raise InputError(
            f"{place_of(too_large.fillna(False))}: column {column.name!r} holds "
            f"{column[too_large].iloc[0]}. Values must be finite and within ±{LARGEST_VALUE:.0e}."
        )
    return column.to_numpy(dtype=float, na_value=np.nan)


def encode_numbers(column: pd.Series, card: TableCard | None) -> tuple[Feature, Array]:
    decimals = kind_of_objects(column) == "decimal"
    if decimals and (not card or card.trees or card.wants_category_type):
        # Trees compare floats, and no booster takes a column of objects.
        column, decimals = column.astype(float), False
    x = column.to_numpy(float, na_value=np.nan, copy=True) if card else finite(column)
    feature = Feature(str(column.name), dtype=str(column.dtype))
    if column.dtype == object and holds_truths(column) and card and card.wants_category_type:
        # No booster takes a column of objects.
        feature = replace(feature, dtype="float64")
    if decimals or (column.dtype.kind != "f" and (np.abs(x) >= LONG).any()):
        codes, distinct = pd.factorize(column, sort=True)
        numbers = distinct.to_numpy(getattr(distinct.dtype, "numpy_dtype", None))
        floats = _kept_apart(numbers.astype(float))
        x = np.where(codes < 0, np.nan, floats[codes])
        feature = replace(feature, exact=(floats, numbers))
    elif np.isinf(x).any():
        # Methods take means and differences, so a float just past all others stands for infinity.
        others = x[np.isfinite(x)] if np.isfinite(x).any() else np.zeros(1)
        step = max(np.ptp(others), np.abs(others).max(), 1) / 100
        floats = np.array([min(others.min(), 0) - step, max(others.max(), 0) + step])
        x = x.clip(*floats)
        feature = replace(feature, exact=(floats, np.array([-np.inf, np.inf])))
    return replace(feature, ranks=_ranks(x)), x


def _kept_apart(ascending: Array) -> Array:
    """Each float that is not above the one before becomes the next one that is."""
    steps = np.arange(len(ascending))
    places = np.abs(ascending).view(np.int64) * np.sign(ascending).astype(np.int64)
    places = np.maximum.accumulate(places - steps) + steps
    return np.abs(places).view(float) * np.sign(places)


def _ranks(x: Array) -> Array | None:
    """The values to rank a column by, if 32-bit floats merge more than a stray few of them."""
    ordered = np.sort(x[np.abs(x) < LARGEST_VALUE])
    single, gaps = ordered.astype(np.float32), np.diff(ordered)
    # A gap in the last bits of a fraction is only the noise of arithmetic.
    merged = (np.diff(single) == 0) & (gaps > np.minimum(1e-15 * np.abs(ordered[1:]), 0.5))
    either_side = (ordered[:-1][merged], ordered[1:][merged])
    rows = [np.searchsorted(ordered, v, "right") - np.searchsorted(ordered, v) for v in either_side]
    common = np.minimum(*rows).max(initial=0) > max(2, len(ordered) / 1000)
    crowded = 10 * merged.sum() > len(gaps) and np.count_nonzero(np.diff(single)) < MOST_RANKS
    if not common and not crowded:
        return None
    return np.union1d(ordered[:: -(-len(ordered) // MOST_RANKS)], [-np.inf, 0])


def encode_levels(
    column: pd.Series, card: TableCard | None, known: list[Any] | None, origin: Origin
) -> tuple[Feature, Array]:
    """Levels are numbered in the order of their names, whatever the column's type. `known` are
    those that the model has learned: empty if it does not tell, and None if it takes no levels."""
    codes, values, texts = distinct_of(column)
    learned = {name_of(value): value for value in known or [] if not pd.isna(value)}
    names = bare(texts)
    as_is = bool(card and card.fitted and (origin.typed or not card.is_function))
    if card and card.fitted and not (card.is_function and origin.missing and not as_is):
        gaps = missing.as_listed(names, origin.missing) | ((names == "") & (not as_is))
    else:
        gaps = missing.among_text(names, origin.missing)
    if learned:
        # The model may have learned a level with the spaces that its file had, or without ours.
        respelt = dict(zip(bare(pd.Series(list(learned))), learned, strict=True))
        texts = texts.where(texts.isin(learned), names.map(respelt).fillna(names))
        if origin.missing is None and not origin.typed:
            gaps |= missing.among_text(names, None) | names.isin(missing.TO_PANDAS)
        gaps &= ~texts.isin(learned)
    elif not as_is:
        texts = names
    levels = pd.DataFrame({"name": bare(texts), "text": texts})[~gaps]
    levels = levels.drop_duplicates("text").sort_values(["name", "text"])
    position = np.append(pd.Index(levels["text"]).get_indexer(pd.Index(texts.mask(gaps))), -1)
    own = levels["text"] if is_text(values) else values[levels.index]
    if len(values) and isinstance(values[0], Nested):
        own = pd.Series([cell.saved for cell in values[levels.index]], dtype=object)
    originals = [learned.get(t, v) for t, v in zip(levels["text"], own.tolist(), strict=True)]
    dtype = _type_of(column, originals, card, None if known is None else list(learned.values()))
    feature = Feature(
        str(column.name),
        levels["name" if levels["name"].is_unique else "text"].tolist(),
        dtype=str(dtype),
        originals=[*originals, None],
        full_dtype=dtype if isinstance(dtype, pd.CategoricalDtype | pd.DatetimeTZDtype) else None,
    )
    return feature, np.where(position[codes] < 0, np.nan, position[codes])


def _type_of(
    column: pd.Series, values: list[Any], card: TableCard | None, known: list[Any] | None
) -> Any:
    saved = column.dtype if isinstance(column.dtype, pd.CategoricalDtype) else None
    text = any(isinstance(value, str) for value in values)
    if card and text and known is None and not card.takes_other_text:
        raise InputError(
            f"The model takes numbers in {column.name!r}, but the table holds text. Give it the "
            f"codes that the model was trained on."
        )
    wanted = card and card.wants_category_type and (text or known is not None or not card.fitted)
    if saved is None and not wanted:
        return column.dtype if text == is_text(column) else pd.Series(values).dtype
    trees = bool(card and card.trees)
    if saved is not None and not (known and (trees or not saved.ordered)):
        return saved if set(values) <= set(saved.categories) else pd.CategoricalDtype(values)
    if not known:
        return pd.Series(values).astype("category").dtype
    # Trees take a level that they have not learned as missing, or refuse it.
    levels = known if trees else list(dict.fromkeys([*known, *values]))
    return pd.CategoricalDtype(levels, saved is not None and saved.ordered)

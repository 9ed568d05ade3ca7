"""The files that need only the methods' own results, and none of the metrics."""

import io
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from xai_audit.common.results import Reference
from xai_audit.core.attribution import Attribution, by_method
from xai_audit.image.views import resized
from xai_audit.support.arrays import Array
from xai_audit.support.files import Table, own_column
from xai_audit.support.orders import ranks

type _Rows = Iterator[Sequence[Any]]


def importance_table(features: Sequence[str], attributions: Sequence[Attribution]) -> Table:
    """Images and texts share no features. Theirs are the prediction changes, and words.csv."""
    if attributions[0].seen and attributions[0].seen.spans is not None:
        return Table.of("row method position word value", _words(attributions))
    if not features:
        return Table.of("image method value", ((f.split, f.method, f.change) for f in attributions))
    rows = (
        (attribution.split, attribution.method, *cells)
        for attribution in attributions
        for values in [attribution.explanation.importance]
        for cells in zip(features, values.tolist(), ranks(values).tolist(), strict=True)
    )
    return Table.of("dataset method feature value rank", rows)


def reference_table(features: Sequence[str], reference: Sequence[Reference]) -> Table:
    rows = (
        (one.split, *cells)
        for one in reference
        for cells in zip(features, one.values.tolist(), strict=True)
    )
    return Table.of("dataset feature value", rows)


def detail_files(
    shard: str, features: list[str], attributions: Sequence[Attribution]
) -> dict[str, Any]:
    """By their names in the study's folder: one method's values per row, curves and rules, or all
    methods' maps."""
    if seen := attributions[0].seen:
        return {f"maps/{shard}.npz": _maps(attributions)} if seen.spans is None else {}
    files = {}

    def add(name: str, header: list[str], pieces: list[_Rows], numbers: int | None = None) -> None:
        if pieces:
            table = Table(header, itertools.chain(*pieces), numbers)
            files[f"explanations/{attributions[0].method}/{shard}/{name}.csv"] = table

    keys = ["dataset", "row"]
    for name, field in (("rows", "per_row"), ("standard_errors", "per_row_errors")):
        about = ["class", "prediction", "base"] if name == "rows" else []
        found = ((one, getattr(one.explanation, field)) for one in attributions)
        pieces = [_per_row(one, values, bool(about)) for one, values in found if values is not None]
        own = [own_column(column, features) for column in (*keys, *about)]
        add(name, [*own, *features], pieces, numbers=len(own))
    curves = [
        _curves(attribution) for attribution in attributions if attribution.explanation.curves
    ]
    add("curves", ["dataset", "feature", "output", "position", "value", "effect"], curves)
    rules = [_rules(attribution) for attribution in attributions if attribution.explanation.rules]
    add("rules", [*keys, "rule", "outcome", "precision", "coverage", "confirmed"], rules)
    return files


def _words(attributions: Sequence[Attribution]) -> _Rows:
    for one in attributions:
        assert one.seen is not None
        values = (one.explanation.importance * one.seen.sign + 0.0).tolist()
        for position, cells in enumerate(zip(one.seen.words, values, strict=True)):
            yield one.split, one.method, position, *cells


def _maps(attributions: Sequence[Attribution]) -> bytes:
    """Those of the layer's cells stay apart from those at the size of the model's input."""
    arrays: dict[str, Any] = {"images": list(dict.fromkeys(one.split for one in attributions))}
    drawn = {
        method: [np.asarray(one.explanation.map) for one in own]
        for method, own in by_method(attributions).items()
    }
    whole = {m: own for m, own in drawn.items() if any(one.dtype == np.float16 for one in own)}
    arrays["methods"] = [method for method in drawn if method not in whole]
    arrays["maps"] = np.array([*zip(*(drawn[m] for m in arrays["methods"]), strict=True)])
    if whole:
        size = max(one.shape for own in whole.values() for one in own)
        by_image = zip(*whole.values(), strict=True)
        arrays["pixel_methods"] = list(whole)
        arrays["pixel_maps"] = np.array(
            [[resized(one, size) for one in own] for own in by_image], np.float16
        )
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def _per_row(attribution: Attribution, values: Array, with_outputs: bool) -> _Rows:
    rows = attribution.rows
    assert rows is not None
    columns = [rows.ids, *(rows.classes, rows.predictions, rows.bases) * with_outputs]
    for *cells, line in zip(*(column.tolist() for column in columns), values + 0.0, strict=True):
        yield attribution.split, *cells, *line.tolist()


def _curves(attribution: Attribution) -> _Rows:
    for curve in attribution.explanation.curves:
        start = (attribution.split, curve.feature, curve.output)
        positions = curve.positions.tolist()
        for cells in zip(positions, curve.labels or positions, curve.effects.tolist(), strict=True):
            yield *start, *cells
        if curve.if_missing is not None:
            yield *start, "", "(missing)", curve.if_missing


def _rules(attribution: Attribution) -> _Rows:
    explanation = attribution.explanation
    assert attribution.rows is not None and explanation.rule_of_row is not None
    for row, number in zip(attribution.rows.ids.tolist(), explanation.rule_of_row, strict=True):
        rule = explanation.rules[number]
        measured = rule.precision, rule.coverage, rule.confirmed
        yield attribution.split, row, rule.words, rule.outcome, *measured

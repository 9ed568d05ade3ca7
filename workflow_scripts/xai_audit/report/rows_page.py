"""rows.html, which looks up single rows, texts or images. Its script draws them from JSON."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from xai_audit.common.results import Listed, Reasons
from xai_audit.core.attribution import Attribution, Seen
from xai_audit.metrics._reasons import FAITHFUL_SHARE, listed
from xai_audit.report.pages import TEMPLATES, render
from xai_audit.report.ranked_rows import methods_by_standing, ranked_rows, row_scores
from xai_audit.support.arrays import Array
from xai_audit.verdict.summary import Summary

SHADES = 5
MOST_VALUES = 5_000_000
"""Of words or of a map's cells, over all methods."""

type _Entry = dict[str, Any]
"""A row. Under `by`, each method's number leads to its score, whether it holds, and its values."""


def rows_page(
    title: str, summary: Summary, reasons: Reasons | None, attributions: Sequence[Attribution]
) -> str:
    """A table's rows come with its `reasons`. Those of a ranker or of a text's parts come from
    the `attributions`, and the summary holds all of words and images."""
    evidence, methods = summary.evidence, methods_by_standing(summary)
    if evidence.maps:
        rows, total = list(_one_by_one(summary)), len(evidence.splits)
    else:
        rows = _by_feature(summary, reasons.listed if reasons else _listed(attributions), methods)
        total = reasons.rows_available if reasons else len(rows)
    unit = evidence.unit if evidence.maps else "row"
    data = {"unit": unit, "methods": methods, "features": evidence.features, "rows": rows}
    script = (TEMPLATES / "rows.js").read_text(encoding="utf-8")
    digest = _base64(hashlib.sha256(script.encode()).digest())
    shown = {"data": data, "total": total, "has_reasons": bool(reasons and reasons.method)}
    return render("rows.html", title=title, script=script, script_digest=digest, **shown)


def _listed(attributions: Sequence[Attribution]) -> Iterator[Listed]:
    for one in attributions:
        if (rows := one.rows) and (values := one.signed_rows) is not None:
            yield listed(
                one.split, one.method, rows.ids, rows.classes.tolist(), rows.predictions, values
            )


def _by_feature(summary: Summary, every: Iterable[Listed], methods: list[str]) -> list[_Entry]:
    scores, rows = row_scores(summary), dict[tuple[str, str], _Entry]()
    for some in every:
        number, features = methods.index(some.method), some.features.tolist()
        cells = np.full(some.features.shape, None) if some.cells is None else some.cells
        for at, (name, effects) in enumerate(
            zip(map(str, some.ids.tolist()), some.effects.tolist(), strict=True)
        ):
            said = zip(features[at], effects, cells[at], strict=True)
            values = [
                (feature, float(f"{effect:.3g}"), cell) for feature, effect, cell in said if effect
            ]
            score, holds = _judged(scores.get((some.split, name), {}).get(some.method))
            holds = holds if some.faithful is None else int(some.faithful[at] and holds != 0)
            entry = {"id": name, "set": some.split, "says": some.predictions[at], "by": {}}
            rows.setdefault((some.split, name), entry)["by"][number] = score, holds, values
    return list(rows.values())


def _one_by_one(summary: Summary) -> Iterator[_Entry]:
    size = 0
    for row in ranked_rows(summary):
        values = [one.explanation.importance for one in row.by_method.values()]
        if size > MOST_VALUES:
            return
        size += sum(own.size for own in values)
        seen, entry = row.seen, {"id": row.name, "says": _says(row.seen)}
        drawn = map(_cells if seen.spans is None else _shades, values)
        by = [
            (*_judged(row.scores.get(m)), own) for m, own in zip(row.by_method, drawn, strict=True)
        ]
        if seen.spans is None:
            yield entry | {
                "by": by,
                "picture": seen.picture and _base64(seen.picture),
                "grid": values[0].shape,
            }
        else:
            # By turns what lies between words, and a word.
            cuts = [0, *seen.spans.ravel().tolist(), len(seen.text)]
            yield entry | {"by": by, "pieces": [seen.text[a:b] for a, b in pairwise(cuts)]}


def _judged(score: float | None) -> tuple[int | None, int | None]:
    return (
        (None, None) if score is None else (round(score), int(round(score) >= 100 * FAITHFUL_SHARE))
    )


def _says(seen: Seen) -> str:
    if seen.predicted != seen.explained:
        return f"{seen.predicted[1]}, but explained as {seen.explained[1]}"
    return seen.predicted[1] + ", which is not its label" * (
        seen.label not in (None, seen.predicted[0])
    )


def _shades(values: Array) -> list[int]:
    return np.round(SHADES * values / (np.abs(values).max() or 1)).astype(int).tolist()


def _cells(values: Array) -> str:
    return _base64(
        (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8).tobytes()
    )


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()

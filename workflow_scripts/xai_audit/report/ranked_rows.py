"""How well each method explains each single row, text or image."""

from dataclasses import dataclass

import numpy as np

from xai_audit.core.attribution import Attribution, Seen
from xai_audit.metrics._mapped import by_row
from xai_audit.verdict.summary import Summary


@dataclass(frozen=True)
class Ranked:
    name: str
    seen: Seen
    by_method: dict[str, Attribution]
    scores: dict[str, float]


def methods_by_standing(summary: Summary) -> list[str]:
    """The recommended one comes first."""
    answer = summary.verdict.answers.get("rows")
    standing = [*filter(None, [summary.explainer]), *(answer.standings if answer else [])]
    return list(dict.fromkeys([*standing, *summary.evidence.importances]))


def row_scores(summary: Summary) -> dict[tuple[str, str], dict[str, float]]:
    """By data set and row, each method's gain in percent of the best that any order has there.
    They come from the recommended method's lowest gain up."""
    if not ((answer := summary.verdict.answers.get("rows")) and answer.has_scale):
        return {}
    gains = answer.gains
    every = np.array(list(gains.methods.values()))
    best = np.maximum(every.max(axis=0), gains.best.mean(axis=0))
    # Where every order does harm, the least harm must not count as 100%.
    percent = np.maximum(
        100 * every / np.where(best > 0, best, gains.mean(gains.scale) * 100), -100
    )
    rows = [(part.split, str(row)) for part in gains.parts for row in part.ids.tolist()]
    order = np.argsort(gains.methods.get(summary.explainer or "", every[0]), kind="stable")
    return {rows[n]: dict(zip(gains.methods, percent[:, n].tolist(), strict=True)) for n in order}


def ranked_rows(summary: Summary) -> list[Ranked]:
    """Texts or images, from the one that is explained worst. Those that were not judged follow."""
    rows, methods = by_row(summary.attributions), methods_by_standing(summary)
    scores = {name: own for (name, _), own in row_scores(summary).items()}
    found = [
        Ranked(name, seen, {m: said[m] for m in methods}, scores.get(name, {}))
        for name in dict.fromkeys([*scores, *rows])
        for said in [{one.method: one for one in rows[name]}]
        if (seen := rows[name][0].seen)
    ]
    return sorted(found, key=lambda row: row.scores.get(methods[0], np.inf))

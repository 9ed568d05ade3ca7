"""What has changed between two audits by more than noise."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from xai_audit.metrics.reference import shares
from xai_audit.report.findings import Findings
from xai_audit.support.errors import count, listing
from xai_audit.verdict.intervals import CONFIDENCE
from xai_audit.verdict.summary import QUESTIONS

# Each of the three parts may raise a false alarm this often.
LEVEL = (1 - CONFIDENCE) / 3
TOP_FEATURES = 10
# Of a feature's share of importance, and of the rows whose first reason differs.
LEAST_SHIFT = 0.02
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Change:
    part: str
    subject: str
    old: float
    new: float
    words: str


@dataclass(frozen=True, repr=False)
class Comparison:
    _changes: list[Change]
    notes: list[str]
    """What stayed the same, or could not be compared."""

    @property
    def changed(self) -> bool:
        return bool(self._changes)

    @property
    def changes(self) -> pd.DataFrame:
        """A line per change, with `old` and `new` in percent."""
        return pd.DataFrame(map(astuple, self._changes), columns=list(Change.__annotations__))

    def __repr__(self) -> str:
        found = f"{count(len(self._changes), 'change')} beyond noise:"
        lines = [f"- {change.words}" for change in self._changes]
        return "\n".join([found if lines else "No change beyond noise.", *lines, *self.notes])


def compare(old: Findings, new: Findings) -> Comparison:
    found = [*_fidelity(old, new), *_top_features(old, new), *_first_reasons(old, new)]
    changes = [one for one in found if isinstance(one, Change)]
    return Comparison(changes, [one for one in found if isinstance(one, str)])


def _fidelity(old: Findings, new: Findings) -> Iterator[Change | str]:
    if "rows" not in old.verdict or "rows" not in new.verdict:
        yield "Fidelity was not compared, since release 0.1.0 measured it on another scale."
        return
    both = old.standings.merge(new.standings, on=["question", "method"], suffixes=("", "_new"))
    if (
        both.empty
        or (both := both[both.status != "control"].dropna(subset=["low", "low_new"])).empty
    ):
        yield "Fidelity was not compared, since no method was measured in both."
        return
    sure = ndtri(LEVEL / 2 / len(both)) / ndtri((1 - CONFIDENCE) / 2)
    noise = sure * np.hypot(both.high - both.low, both.high_new - both.low_new) / 2
    margin = both.question.map(lambda question: new.verdict[question]["margin"])
    for line in both[(both.value_new - both.value).abs() > np.maximum(noise, margin)].to_dict(
        "records"
    ):
        what, values = (
            f"{QUESTIONS[line['question']]} of {line['method']}",
            (line["value"], line["value_new"]),
        )
        yield Change("fidelity", what, *values, f"The {what} {_moved(*values)}.")
    yield f"Fidelity was compared for {listing(both.method.unique(), 20)}."


def _top_features(old: Findings, new: Findings) -> Iterator[Change | str]:
    """By one method, so that a new winner does not pass for a change of the model."""
    trusted = [m for q in ("model", "rows") for one in (new, old) for m in _trusted(one, q)]
    tables = old.importance, new.importance
    known = [set(table.get("method", [])) - {"random"} for table in tables]
    method = next((m for m in [*trusted, *sorted(known[1])] if m in known[0] & known[1]), None)
    if method is None:
        yield "The top features were not compared, since no method ordered them in both."
        return
    own = [
        t[t.method == method].pivot(index="dataset", columns="feature", values="value")
        for t in tables
    ]
    if min(map(len, own)) < 2:
        yield "The top features were not compared, since one data set cannot show their noise."
        return
    features = own[0].columns.union(own[1].columns)
    before, after = (shares(t.reindex(columns=features, fill_value=0).to_numpy()) for t in own)
    means = np.array([before.mean(axis=0), after.mean(axis=0)])
    parts = np.array([some.var(axis=0, ddof=1) / len(some) + 1e-20 for some in (before, after)])
    freedom = parts.sum(axis=0) ** 2 / (parts.T**2 / [len(before) - 1, len(after) - 1]).sum(axis=1)
    shift = np.abs(means[1] - means[0])
    p = 2 * stdtr(freedom, -shift / np.sqrt(parts.sum(axis=0)))
    top = np.unique(np.argsort(-means)[:, :TOP_FEATURES])
    for column in sorted(top, key=lambda column: -shift[column]):
        if p[column] <= LEVEL / len(top) and shift[column] >= LEAST_SHIFT:
            name, (first, second) = features[column], 100 * means[:, column]
            words = f"The share of importance of {name} {_moved(first, second)}."
            yield Change("top features", name, first, second, words)
    yield f"The top features were compared by {method}."


def _first_reasons(old: Findings, new: Findings) -> Iterator[Change | str]:
    if old.reasons.empty or new.reasons.empty:
        yield "Reasons were not compared, since not both have any."
        return
    tables, facts = (
        [t.astype({"row": str}) for t in (old.reasons, new.reasons)],
        (old.about_reasons, new.about_reasons),
    )
    pairs = tables[0].merge(tables[1], on=["row", "feature"])
    if not all(one["named"] for one in facts) and (pairs.value_x != pairs.value_y).mean() > 0.1:
        yield "Reasons were not compared, since the rows differ and no `id` names them."
        return
    both = tables[0].query("rank == 1").merge(tables[1].query("rank == 1"), on="row")
    if len(both) < FEWEST_ROWS:
        yield f"Reasons were not compared, since both have some for only {count(len(both), 'row')}."
        return
    turned = both.class_x.astype(str) != both.class_y.astype(str)
    share = (turned | (both.feature_x != both.feature_y)).mean()
    differing, repeated = max((one["repeated"] for one in facts), key=lambda n: n[0] / max(1, n[1]))
    noise, methods = differing / max(1, repeated), [one["method"] for one in facts]
    apart = [one["disagreement"].get(m) for one, m in zip(facts, methods[::-1], strict=True)]
    noise = min(1, noise + max((known for known in apart if known is not None), default=0))
    # As angles, shares have the same error wherever they lie.
    gap = 2 * (np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(noise)))
    error = np.sqrt(1 / len(both) + (1 / repeated if repeated else 0))
    by = f", by {methods[0]} and then {methods[1]}" * (methods[0] != methods[1])
    words = (
        f"The first reason differs in {share:.0%} of {len(both):,} rows{by}, where noise "
        f"explains about {noise:.0%}."
    )
    changed = gap > -ndtri(LEVEL) * error and share - noise >= LEAST_SHIFT
    yield Change("reasons", "first reason", 100 * noise, 100 * share, words) if changed else words


def _trusted(findings: Findings, question: str) -> list[str]:
    answer = findings.verdict.get(question) or {}
    return [*answer.get("winners", []), *answer.get("undecided", [])]


def _moved(old: float, new: float) -> str:
    return f"{'rose' if new > old else 'fell'} from {old:z.0f}% to {new:z.0f}%"

"""Images or texts, from the one that is explained worst to the best."""

from dataclasses import dataclass

from xai_audit.core.attribution import Attribution, Seen
from xai_audit.metrics._mapped import by_row
from xai_audit.verdict.summary import Summary


@dataclass(frozen=True)
class Ranked:
    name: str
    seen: Seen
    by_method: dict[str, Attribution]
    """The recommended method comes first."""
    scores: dict[str, float]
    """Each method's gain here, in percent of the yardstick's mean. The verdict has their mean."""


def ranked_rows(summary: Summary) -> list[Ranked]:
    """Only those that were judged, if any were."""
    answer, rows = summary.verdict.answers.get("rows"), by_row(summary.attributions)
    standing = [*filter(None, [summary.explainer]), *(answer.standings if answer else [])]
    methods = list(dict.fromkeys([*standing, *summary.evidence.importances]))
    scores: dict[str, dict[str, float]] = {name: {} for name in rows}
    if answer and answer.has_scale:
        gains, unit = answer.gains, answer.gains.mean(answer.gains.scale)
        scores = {
            part.split: {method: own[number] / unit for method, own in gains.methods.items()}
            for number, part in enumerate(gains.parts)
        }
    found = [
        Ranked(name, seen, {m: said[m] for m in methods}, own)
        for name, own in scores.items()
        for said in [{one.method: one for one in rows[name]}]
        if (seen := rows[name][0].seen)
    ]
    return sorted(found, key=lambda row: row.scores.get(methods[0], 0))

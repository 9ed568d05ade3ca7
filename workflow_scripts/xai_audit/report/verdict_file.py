"""The verdict for programs: verdict.json."""

from dataclasses import asdict
from typing import Any

from xai_audit.report.warnings import warnings_about
from xai_audit.report.words import in_brief
from xai_audit.support.files import as_json
from xai_audit.verdict.answers import Answer
from xai_audit.verdict.summary import QUESTIONS, Summary


def verdict_of(summary: Summary) -> str:
    verdict = summary.verdict
    content = {
        **dict.fromkeys(QUESTIONS),
        **{name: _answer(one, verdict.clones[name]) for name, one in verdict.answers.items()},
        "in_words": in_brief(summary),
        "clones": verdict.clones["model"],
        "caveats": verdict.caveats,
        "reference_ceiling": summary.ceiling,
        "doubts": warnings_about(summary),
        "thresholds": summary.thresholds,
        "missed": list(map(asdict, summary.misses)),
        "subgroups": [
            {"method": method, "column": one.column, "level": one.level}
            | {"value": one.fidelity[method].value, "elsewhere": elsewhere}
            for one in summary.levels
            for method, elsewhere in one.elsewhere.items()
        ],
        "require": list(summary.required),
        "failed": summary.failures,
    }
    if summary.evidence.maps and content["model"]:
        content["rows"] = content["model"]
    return as_json(content)


def _answer(answer: Answer, clones: list[list[str]]) -> dict[str, Any]:
    return {
        "winners": answer.winners,
        "undecided": answer.undecided,
        "recommended": answer.recommended,
        "cheapest": answer.cheapest,
        "leader": answer.leader,
        "clones": clones,
        "beats_chance": answer.beats_chance if answer.has_scale or not answer.leader else None,
        "more_rows": int(answer.more_rows) if answer.more_rows > 0 else None,
        "margin": answer.margin,
        "yardstick": answer.gains.leader or "search",
        "metric": answer.metric,
        "better": "higher",
        "rows": answer.gains.rows,
        "datasets": len(answer.gains.parts),
        "chance_tested": answer.chance_tested,
        "chance": 0.0,
    }

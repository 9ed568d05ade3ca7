"""The verdict for programs: verdict.json."""

import json
from dataclasses import asdict
from typing import Any

from xai_audit.report.warnings import warnings_about
from xai_audit.verdict.answers import Answer
from xai_audit.verdict.summary import Summary


def verdict_of(summary: Summary) -> str:
    verdict = summary.verdict
    content = {
        "model": verdict.model and _answer(verdict.model),
        "task": verdict.task and _answer(verdict.task),
        "clones": verdict.clones,
        "reference_ceiling": summary.ceiling,
        "doubts": warnings_about(summary),
        "thresholds": summary.thresholds,
        "missed": list(map(asdict, summary.misses)),
    }
    # JSON has no NaN.
    plain = json.loads(json.dumps(content), parse_constant=lambda _: None)
    return json.dumps(plain, indent=2, ensure_ascii=False) + "\n"


def _answer(answer: Answer) -> dict[str, Any]:
    return {
        "winners": answer.winners,
        "recommended": next(iter(answer.winners), None),
        "metric": answer.metric,
        "better": answer.better,
        "datasets": answer.splits,
        "chance_tested": answer.chance_tested,
        "chance": answer.chance,
    }

"""The verdict for programs: verdict.json, and the tables of the page's first screen."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from xai_audit.core.files import write_csv
from xai_audit.report.disputes import Dispute
from xai_audit.report.leaders import Vote
from xai_audit.verdict.answers import Answer
from xai_audit.verdict.summary import Summary


def write_verdict(path: Path, summary: Summary, doubts: list[str]) -> None:
    verdict = summary.verdict
    content = {
        "model": verdict.model and _answer(verdict.model),
        "task": verdict.task and _answer(verdict.task),
        "clones": verdict.clones,
        "reference_ceiling": summary.ceiling,
        "doubts": doubts,
        "thresholds": summary.thresholds,
        "missed": list(map(asdict, summary.misses)),
    }
    # JSON has no NaN.
    plain = json.loads(json.dumps(content), parse_constant=lambda _: None)
    path.write_text(json.dumps(plain, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _answer(answer: Answer) -> dict[str, Any]:
    return {
        "winners": answer.winners,
        "recommended": next(iter(answer.winners), None),
        "metric": answer.metric,
        "better": answer.better,
        "datasets": answer.datasets,
        "chance_tested": answer.chance_tested,
        "chance": answer.chance,
    }


def write_standings(path: Path, summary: Summary) -> None:
    rows = (
        (
            question,
            method,
            s.status,
            *asdict(s.estimate).values(),
            s.p_chance,
            s.p_worse,
            s.share_as_good,
        )
        for question, answer in summary.verdict.answers.items()
        for method, s in answer.standings.items()
    )
    write_csv(
        path,
        [
            "question",
            "method",
            "status",
            "value",
            "low",
            "high",
            "p_chance",
            "p_worse",
            "random_as_good",
        ],
        rows,
    )


def write_top_features(path: Path, vote: Vote) -> None:
    rows = ((name, found.value, found.low, found.high) for name, found in vote.features.items())
    write_csv(path, ["feature", "share", "low", "high"], rows)


def write_disputes(path: Path, disputes: Sequence[Dispute]) -> None:
    rows = (
        (dispute.dataset, dispute.row, dispute.disagreement, method, feature)
        for dispute in disputes
        for feature, methods in dispute.leaders.items()
        for method in methods
    )
    write_csv(path, ["dataset", "row", "disagreement", "method", "top_feature"], rows)

"""alibi's ALE and Anchor, which run in alibi's own environment."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Interval

from xai_audit.common.scores import of_true_class
from xai_audit.common.stages import Need
from xai_audit.core.attribution import Curve, Explanation, Rule
from xai_audit.methods._anchor.finder import added_precision
from xai_audit.methods._anchor.outcomes import Outcomes
from xai_audit.methods.anchor import REFERENCE_ROWS, Threshold, explanation_of
from xai_audit.methods.base import Family, method
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array
from xai_audit.support.environments import Environment
from xai_audit.support.errors import InputError, listing
from xai_audit.table.boosted.model import BoostedModel

ALIBI = Environment("alibi")
# About what one anchor costs per feature.
ANCHOR_MODEL_ROWS = 1000


@method(
    Family.MUTATION, kinds=["table"], needs=[Need.XGBOOST], environment=ALIBI.name, by_column=True
)
def alibi_ale(case: Case, *, min_bin_points: Annotated[int, Ge(1)] = 4) -> Explanation:
    """Like `ale`, by alibi, on a numeric table without gaps."""
    schema = case.schema
    rows = case.rows(2 * len(case.schema.varying))
    per_row = np.zeros(rows.x.shape)
    curves = []
    answers = ask_alibi(case, "ale", rows.x, min_bin_points=min_bin_points)["answers"]
    for column, answer in zip(schema.varying, answers, strict=True):
        edges = np.array(answer["edges"])
        heights = np.array(answer["heights"]).T
        effects = np.column_stack([np.interp(rows.x[:, column], edges, line) for line in heights])
        per_row[:, column] = of_true_class(schema.task, effects, rows.y)
        lines = zip(schema.outputs, heights, strict=True)
        curves += [Curve(schema.names[column], name, "number", edges, line) for name, line in lines]
    return Explanation.from_rows(per_row, curves=curves)


@method(
    Family.SIMPLIFICATION,
    kinds=["table"],
    needs=[Need.XGBOOST],
    environment=ALIBI.name,
    by_column=True,
)
def alibi_anchor(
    case: Case,
    *,
    threshold: Threshold = 0.95,
    ranges: Annotated[int, Interval(ge=2, le=100)] = 4,
    edges: list[float] | None = None,
) -> Explanation:
    """Like `anchor`, by alibi, on a numeric table without gaps."""
    schema = case.schema
    rows = case.rows(ANCHOR_MODEL_ROWS * len(case.schema.varying))
    outputs = case.evaluator.predict(case.sample_of_training_rows(REFERENCE_ROWS))
    outcomes = Outcomes.of(schema, outputs, edges, ranges)
    cuts = None if outcomes.edges is None else outcomes.edges.tolist()
    answers = ask_alibi(case, "anchor", rows.x, threshold=threshold, edges=cuts)["answers"]
    rules, gains = [], []
    for answer in answers:
        columns = np.array(schema.varying)[answer["columns"]]
        named = [schema.names[column] for column in dict.fromkeys(columns)]
        words = " and ".join(answer["words"])
        outcome = outcomes.names[answer["outcome"]]
        measured = answer["precision"], answer["coverage"], answer["success"]
        rules.append(Rule(named, words or "(always)", outcome, *measured))
        gains.append(added_precision(columns, answer["precisions"], len(schema.features)))
    return explanation_of(rules, np.array(gains), np.arange(len(rules)))


def _booster_of(model: Any) -> bytes:
    if isinstance(model, BoostedModel):
        return model.content
    # Our copy of its trees gave other answers, so the user's own booster is asked.
    (booster := model.predictor.booster()).feature_names = None
    return bytes(booster.save_raw())


def ask_alibi(case: Case, explainer: str, x: Array, **options: Any) -> dict[str, Any]:
    """The standalone script's `answers` on the columns that vary, and its `seconds`."""
    schema = case.schema
    train = case.sample_of_training_rows(REFERENCE_ROWS)
    gaps = np.isnan(np.vstack([train, x])).any(axis=0)
    if unfit := [
        schema.names[c] for c in schema.varying if gaps[c] or schema.features[c].unordered
    ]:
        raise InputError(
            f"The alibi methods need numbers without gaps, unlike these columns: {listing(unfit)}. "
            f"Use `{explainer}`, or list them under `ignore`."
        )
    request = {
        "explainer": explainer,
        "options": options,
        "names": schema.names,
        "varying": schema.varying,
        "seed": int(case.rng().integers(2**32)),
        "threads": case.threads,
    }
    with tempfile.TemporaryDirectory() as folder:
        asked = Path(folder, "request.npz")
        answered = Path(folder, "answer.json")
        model = np.frombuffer(_booster_of(case.evaluator.model), dtype=np.uint8)
        np.savez(asked, request=json.dumps(request), model=model, train=train, x=x)
        command: list[Path | str] = [ALIBI.python, "-I", ALIBI.script, asked, answered]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            last_line = done.stderr.strip().rpartition("\n")[2]
            raise RuntimeError(f"alibi failed: {last_line}\n{done.stderr}")
        return json.loads(answered.read_text())

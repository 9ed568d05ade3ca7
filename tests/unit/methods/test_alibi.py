"""Parity with alibi, and the two methods that run it."""

import numpy as np
import pytest

from builders import awkward, booster, case_of, fitted, split_of
from rule_checks import fresh_precision, meets
from xai_audit.methods.ale import ale
from xai_audit.methods.alibi import alibi_ale, alibi_anchor, ask_alibi
from xai_audit.methods.anchor import anchor
from xai_audit.support.errors import InputError


def case(task="binary", **options):
    """Independent features: on correlated ones, alibi overstates its rules' precision."""
    rng = np.random.default_rng(0)
    x = np.column_stack([np.full(4000, 7), rng.normal(size=(4000, 7)).round(2)])
    signal = 2 * x[:, 1] + x[:, 2] + x[:, 3] * x[:, 4] + x[:, 5] / 2 + rng.normal(size=4000) / 3
    y = np.searchsorted([0] if task == "binary" else [-1, 1], signal)
    split = split_of(x, y, task, held_out=1000)
    return case_of(split, fitted(booster(n_estimators=40), split), **options)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_ale_equals_alibis_on_the_same_grid(task):
    asked = case(task)
    curves = ale.explain(asked, bins=10).explanation.curves
    outputs = len(curves) // 7
    grids = [curve.positions.tolist() for curve in curves[::outputs]]
    answers = ask_alibi(asked, "ale", asked.explained.x, grids=grids)["answers"]
    theirs = [line for answer in answers for line in np.transpose(answer["heights"])]
    # alibi centres on the bins' midpoints, and we on the rows, so the curves differ by a constant.
    for curve, line in zip(curves, theirs, strict=True):
        np.testing.assert_allclose(curve.effects - curve.effects[0], line - line[0], atol=1e-5)


def test_alibi_ale_gives_about_the_importances_of_ale():
    ours, theirs = (method.explain(case()).explanation.importance for method in (ale, alibi_ale))
    np.testing.assert_allclose(theirs, ours, atol=0.1 * ours.max())
    assert theirs[0] == 0


def test_anchors_hold_on_fresh_samples_and_are_as_wide_and_short_as_alibis():
    asked, rng = case(explain_rows=80), np.random.default_rng(1)
    ours, theirs = (method.explain(asked).explanation for method in (anchor, alibi_anchor))
    assert all(rule.confirmed for rule in ours.rules)
    precisions = np.array([fresh_precision(rule, asked, rng, 20_000) for rule in ours.rules])
    assert np.mean(precisions < 0.95) <= 0.05 and precisions.min() > 0.94
    for row, number in zip(asked.explained.x, ours.rule_of_row, strict=True):
        assert meets(ours.rules[number].words, asked.schema.names, row[None])[0].all()
    # Rows share their rules, so one lucky or unlucky test of a wide rule moves a whole run.
    again = (case_of(asked.split, asked.masker.model, seed=n, explain_rows=80) for n in range(5))
    runs = [anchor.explain(one).explanation.figures for one in again]
    ratio = {
        name: np.mean([run[name] for run in runs]) / theirs.figures[name] for name in ours.figures
    }
    assert ratio["Mean coverage"] >= 0.95
    assert ratio["Mean features per rule"] <= 1.25
    assert ours.importance.argmax() == theirs.importance.argmax() == 1


def test_levels_and_gaps_are_refused_by_name():
    split = awkward("binary")
    with pytest.raises(InputError, match=r"x1, x2. Use `ale`"):
        alibi_ale.explain(case_of(split, fitted(booster(), split)))

"""The model-agnostic methods on the PE-header table, with an XGBoost model."""

import warnings
from dataclasses import replace

import numpy as np
import shap

from benchmarks.tables import first_fold, folded, fresh
from benchmarks.timing import CORES, Comparison, by_turns
from builders import case_of
from rule_checks import fresh_precision, rule_from_alibi
from xai_audit.common.scores import of_true_class
from xai_audit.methods import ale as ale_method
from xai_audit.methods import anchor as anchor_method
from xai_audit.methods import kernel_shap as kernel_shap_method
from xai_audit.methods.alibi import ask_alibi

ANCHOR_ROWS, ANCHOR_PEER_ROWS = 1000, 30
KERNEL_ROWS = 20


def explain(method, split, model, rows, **parameters):
    case = case_of(split, fresh(model), explain_rows=rows, threads=CORES)
    return case, method.explain(case, **parameters).explanation


def ale(data):
    split, model, _ = first_fold(data)
    split = replace(split, explain=folded(data).rows)
    ((ours, (case, found)),) = by_turns(lambda: explain(ale_method.ale, split, model, "all"))
    work = f"ALE, {len(split.explain):,} rows"
    yield Comparison(work, "alibi", ask_alibi(case, "ale", split.explain.x)["seconds"], ours)
    grids = [curve.positions.tolist() for curve in found.curves]
    peer = ask_alibi(case, "ale", split.explain.x, grids=grids)
    steps = zip(found.curves, peer["answers"], strict=True)
    gap = max(np.abs(np.diff(c.effects - np.ravel(a["heights"]))).max() for c, a in steps)
    yield Comparison(
        work, "alibi, given our grid", peer["seconds"], ours, f"curves within {gap:.0e}"
    )


def anchor(data):
    split, model, _ = first_fold(data)
    ((ours, (case, found)),) = by_turns(
        lambda: explain(anchor_method.anchor, split, model, ANCHOR_ROWS)
    )
    sample = np.random.default_rng(0).choice(ANCHOR_ROWS, ANCHOR_PEER_ROWS, replace=False)
    peer = ask_alibi(case, "anchor", case.explained.x[sample], threshold=0.95, edges=None)

    def quality(rules):
        rng = np.random.default_rng(0)
        measured = [
            (fresh_precision(rule, case, rng), rule.coverage, len(rule.features)) for rule in rules
        ]
        return np.mean(measured, axis=0)

    ours_are = quality(found.rules[number] for number in found.rule_of_row[sample])
    theirs_are = quality(rule_from_alibi(answer, split.schema) for answer in peer["answers"])
    names = ("precision on fresh samples", "coverage", "features")
    compared = zip(names, ours_are, theirs_are, strict=True)
    check = "; ".join(f"{name} {a:.2f} against {b:.2f}" for name, a, b in compared)
    theirs = peer["seconds"] * ANCHOR_ROWS / ANCHOR_PEER_ROWS
    peer_name = f"alibi, scaled from {ANCHOR_PEER_ROWS} rows"
    yield Comparison(f"Anchor, {ANCHOR_ROWS:,} rows", peer_name, theirs, ours, check)


def kernel_shap(data):
    import lightshap
    import shapiq

    split, model, peer_model = first_fold(data)
    case = case_of(split, model, explain_rows=KERNEL_ROWS)
    rows = case.rows(1)
    background = case.sample_of_training_rows(100)
    x = rows.x
    booster = peer_model.get_booster()

    def margin(x):
        return booster.inplace_predict(x, predict_type="margin")

    def by_shapiq():
        explainer = shapiq.TabularExplainer(
            margin,
            background,
            index="SV",
            max_order=1,
            approximator="regression",
            sample_size=100,
            random_state=0,
        )
        return [explainer.explain(row, budget=2048).get_n_order_values(1) for row in x]

    peers = {
        "shap": lambda: shap.KernelExplainer(margin, background).shap_values(
            x, l1_reg=0, silent=True
        ),
        "shapiq": by_shapiq,
        "lightshap": lambda: (
            lightshap.explain_any(
                margin, x, background, method="kernel", random_state=0, verbose=False
            ).shap_values
        ),
    }
    exact = shap.TreeExplainer(peer_model, background.astype(np.float32)).shap_values(
        x.astype(np.float32), check_additivity=False
    )

    def error(values):
        return np.sqrt(np.mean((np.asarray(values) - exact) ** 2))

    def ours(**parameters):
        method = kernel_shap_method.kernel_shap
        values = explain(method, split, model, KERNEL_ROWS, **parameters)[1].per_row
        return of_true_class("binary", values[..., None], rows.y[:, None])

    with warnings.catch_warnings(action="ignore"):
        timed = dict(zip(peers, by_turns(*peers.values(), rounds=1), strict=True))
    peer, (theirs, peers_values) = min(timed.items(), key=lambda item: item[1][0])
    budget = kernel_shap_method.COALITIONS
    while error(ours(coalitions=budget)) > error(peers_values):
        budget += 4000
    ways = by_turns(ours, lambda: ours(coalitions=budget))
    for way, (seconds, values) in zip(("by default", "at the peer's error"), ways, strict=True):
        work = f"KernelSHAP {way}, {KERNEL_ROWS} rows"
        check = f"RMS error {error(values):.1e} against {error(peers_values):.1e}"
        yield Comparison(work, f"{peer}, the fastest", theirs, seconds, check)


BENCHMARKS = {"ale": ale, "anchor": anchor, "kernel_shap": kernel_shap}

"""A study's CSV files, by their names."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from xai_audit.common.results import Reasons
from xai_audit.core.attribution import by_method
from xai_audit.metrics import agreement
from xai_audit.metrics.base import Curves
from xai_audit.metrics.distances import between_methods
from xai_audit.report.effort import work_of
from xai_audit.support.files import Table, as_json
from xai_audit.verdict.summary import Summary

type _Rows = Iterator[Sequence[Any]]


def summary_tables(summary: Summary) -> dict[str, Table]:
    evidence = summary.evidence
    leaders = ((name, *astuple(found)) for name, found in summary.vote.features.items())
    return {
        "scores.csv": Table.of("method metric value low high better", _scores(summary)),
        "scores_by_dataset.csv": Table.of("dataset method metric value", _by_split(summary)),
        "standings.csv": Table.of(
            "question method status value low high p_chance p_worse random_as_good"
            " fixed drawn more_rows caveat",
            _standings(summary),
        ),
        "row_fidelity.csv": Table.of("dataset row method gain best", _row_gains(summary)),
        "subgroups.csv": Table.of("column level rows method value low high", _levels(summary)),
        "top_features.csv": Table.of("feature share low high", leaders),
        "agreement.csv": _agreement(summary),
        "disputed_rows.csv": Table.of(
            "dataset row disagreement method top_feature", _disputes(summary)
        ),
        "drop_curves.csv": Table.of(
            "dataset method dropped score", _points(evidence.splits, evidence.retrained)
        ),
        "removal_curves.csv": Table.of(
            "dataset method amount deletion insertion",
            _points(evidence.splits, evidence.removals),
        ),
        "logs/effort.csv": Table.of(
            "method rows_explained rows_available model_calls model_rows seconds", _effort(summary)
        ),
    }


def reason_files(reasons: Reasons) -> dict[str, Any]:
    columns = (column.tolist() for column in reasons.columns.values())
    lines = ((*cells, reasons.method) for cells in zip(*columns, strict=True))
    return {
        "reasons.csv": Table.of("row rank feature value effect faithful class method", lines),
        "reasons.json": as_json(
            {k: v for k, v in vars(reasons).items() if k not in ("columns", "listed")}
        ),
    }


def _scores(summary: Summary) -> _Rows:
    for name, estimates in summary.estimates.items():
        for method, found in estimates.items():
            yield method, name, *astuple(found), summary.measures[name].better


def _by_split(summary: Summary) -> _Rows:
    for name, measure in summary.measures.items():
        for method, values in measure.values.items():
            for split, value in zip(summary.evidence.splits, values.tolist(), strict=True):
                yield split, method, name, value


def _standings(summary: Summary) -> _Rows:
    for question, answer in summary.verdict.answers.items():
        for method, found in answer.standings.items():
            tests = found.p_chance, found.p_worse, found.share_as_good
            by_removal = (*found.by_removal, np.nan, np.nan)[:2]
            rest = *by_removal, found.more_rows, summary.verdict.caveats.get(method, np.nan)
            yield question, method, str(found.status), *astuple(found.estimate), *tests, *rest


def _row_gains(summary: Summary) -> _Rows:
    if (gains := summary.evidence.by_row.get("rows")) is None:
        return
    rows = [(part.split, row) for part in gains.parts for row in part.ids.tolist()]
    best = gains.best.mean(axis=0).tolist()
    for method, own in gains.methods.items():
        for row, *cells in zip(rows, own.tolist(), best, strict=True):
            yield *row, method, *cells


def _levels(summary: Summary) -> _Rows:
    for one in summary.levels:
        for method, found in one.fidelity.items():
            yield one.column, one.level, one.rows, method, *astuple(found)


def _agreement(summary: Summary) -> Table:
    evidence = summary.evidence
    matrices = {} if evidence.unit == "text" else {"distance": between_methods(evidence)}
    if evidence.maps:
        matrices["map_similarity"] = evidence.maps.similarity
    else:
        matrices["feature_agreement"] = agreement.shared_features(evidence)
        matrices["rank_agreement"] = agreement.shared_ranks(evidence)
        matrices["rank_correlation"] = agreement.correlations(evidence.by_split)
    means = np.dstack([np.nanmean(matrix, axis=0) for matrix in matrices.values()])
    pairs = itertools.product(evidence.importances, repeat=2)
    rows = zip(pairs, means.reshape(-1, len(matrices)).tolist(), strict=True)
    return Table(["method", "other", *matrices], ((*pair, *values) for pair, values in rows))


def _disputes(summary: Summary) -> _Rows:
    for dispute in summary.disputes:
        for feature, methods in dispute.leaders.items():
            for method in methods:
                yield dispute.split, dispute.row, dispute.disagreement, method, feature


def _points(splits: list[str], curves: Curves | None) -> _Rows:
    if curves is None:
        return
    for method, lines in curves.methods.items():
        for split, line in zip(splits, lines, strict=True):
            if not np.isnan(line).all():
                points = zip(curves.steps.tolist(), np.atleast_2d(line).T.tolist(), strict=True)
                yield from ((split, method, step, *values) for step, values in points)


def _effort(summary: Summary) -> _Rows:
    for method, own in by_method(summary.attributions).items():
        work = work_of(own)
        spent = work.effort.calls, work.effort.model_rows, work.effort.seconds
        yield method, work.rows_explained, work.rows_available, *spent

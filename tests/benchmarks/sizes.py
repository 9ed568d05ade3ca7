"""Whole runs under default settings: on each generated shape, and at ten times the usual size."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import kendalltau, spearmanr
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks import images, text
from benchmarks.runs import COMMANDS, new_folder, run_study
from benchmarks.shapes import SHAPES, write_study
from benchmarks.timing import Comparison, by_turns
from xai_audit.methods._mixture import first_centres, fit_two
from xai_audit.support.orders import kendall_distances, spearman


def _importances(splits):
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product(
        [range(splits), range(10), range(50)], names=["dataset", "method", "feature"]
    )
    values = rng.normal(keys.get_level_values("feature"), 5)
    pd.Series(values, keys, name="value").to_csv(path := new_folder() / "importances.csv")
    return {"kind": "importances", "data": str(path)}


def _texts(rows):
    return {
        "kind": "text",
        "data": str(text.long_texts(rows)),
        "target": "label",
        "model": str(text.classifier()),
    }


def _images(count, **rest):
    return {"kind": "image", "data": str(images.generated(count)), "model": images.VIT, **rest}


STUDIES = {
    name: lambda shape=shape: write_study(shape, new_folder()) for name, shape in SHAPES.items()
}
STUDIES |= {
    "long_texts": partial(_texts, 300),
    "transformer": partial(_images, 50),
}
# By kind: the usual size, its unit, and the way to a study of any size.
SIZES = {
    "text": (300, "long texts", _texts),
    "image": (100, "images", partial(_images, metrics=["stability", "consistency"])),
    "importances": (100, "data sets of 10 methods and 50 features", _importances),
}


def _whole(name, command, data):
    yield run_study(STUDIES[name](), command=command).row(f"{name}, by `{command}`")


def _tenfold(kind, data):
    usual, unit, study_of = SIZES[kind]
    for size in (usual, 10 * usual):
        yield run_study(study_of(size)).row(f"{size:,} {unit}")


def distances(data):
    values = np.random.default_rng(0).normal(np.arange(500), 100, (100, 500))
    (theirs, expected), (ours, found) = by_turns(
        lambda: [
            (1 - kendalltau(a, b).statistic) / 2 for a, b in itertools.combinations(values, 2)
        ],
        lambda: kendall_distances(values)[np.triu_indices(len(values), 1)],
    )
    check = f"within {np.abs(found - expected).max():.0e}"
    yield Comparison(
        "Kendall distances of 100 orders of 500 features", "SciPy", theirs, ours, check
    )


def correlations(data):
    pairs = np.random.default_rng(0).normal(size=(500, 2, 50))
    (theirs, expected), (ours, found) = by_turns(
        lambda: [spearmanr(*pair).statistic for pair in pairs],
        lambda: [spearman(*pair) for pair in pairs],
    )
    check = f"within {np.abs(np.subtract(found, expected)).max():.0e}"
    yield Comparison("500 Spearman correlations of 50 features", "SciPy", theirs, ours, check)


def mixtures(data):
    for columns, rows in ((20, 1000), (500, 40)):
        with threadpool_limits(1):
            comparison = _mixtures(columns, rows)
        yield comparison


def _mixtures(columns, rows):
    rng = np.random.default_rng(0)
    points = rng.gamma(2, size=(columns, rows, 2))
    centres = first_centres(points, rng)
    start = {"weights_init": [0.5, 0.5], "precisions_init": [1e9 * np.eye(2)] * 2}

    def fit(some, means):
        return GaussianMixture(2, init_params="random", means_init=means, **start).fit(some).means_

    (theirs, expected), (ours, (found, _)) = by_turns(
        lambda: list(map(fit, points, centres, strict=True)), lambda: fit_two(points, centres)
    )
    check = f"means within {np.abs(found - expected).max():.0e}"
    return Comparison(f"{columns} mixtures of {rows:,} points", "scikit-learn", theirs, ours, check)


BENCHMARKS = {
    **{
        f"{command.split()[-1]}_{name}": partial(_whole, name, command)
        for name, command in itertools.product(STUDIES, COMMANDS)
    },
    **{f"tenfold_{kind}": partial(_tenfold, kind) for kind in SIZES},
    "distances": distances,
    "correlations": correlations,
    "mixtures": mixtures,
}

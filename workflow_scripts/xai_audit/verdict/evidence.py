"""From what the jobs found to a study's evidence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xai_audit.core.errors import count
from xai_audit.core.images import Mapped
from xai_audit.core.results import Finding, Reference
from xai_audit.core.subsets import (
    SetsOf,
    SubsetScores,
    SubsetTable,
    random_orders,
    removal_counts,
    removal_sets,
    retraining_sets,
)
from xai_audit.core.types import Array
from xai_audit.metrics._pixel_removal import areas
from xai_audit.metrics.base import Curves, Evidence, Sampling


def gather(
    features: list[str],
    findings: Sequence[Finding],
    reference: Sequence[Reference] = (),
    retrained: Sequence[SubsetScores] = (),
    removals: Sequence[SubsetScores] = (),
    random_count: int = 0,
    **settings: Any,
) -> Evidence:
    datasets = list(dict.fromkeys(finding.dataset for finding in findings))
    methods = list(dict.fromkeys(finding.method for finding in findings))
    found = {(f.method, f.dataset): f.explanation.importance for f in findings}
    importances = {m: np.array([found[m, name] for name in datasets]) for m in methods}
    evidence = Evidence(datasets, features, importances, **settings)
    chance = [random_orders(random_count, evidence.seed, name, features) for name in datasets]

    def curves(
        scores: Sequence[SubsetScores], sets_of: SetsOf, steps: Array, sampling: Sampling
    ) -> Curves | None:
        if not scores:
            return None
        table = SubsetTable(scores)

        def along(orders: Any) -> Array:
            pairs = zip(datasets, orders, strict=True)
            return np.array(
                [[table.scores(name, sets_of(one)) for one in some] for name, some in pairs]
            )

        own = dict(zip(methods, along(evidence.orders).swapaxes(0, 1), strict=True))
        rows = np.mean([part.rows for part in scores])
        sample = f"On about {rows:,.0f} rows and {count(random_count, 'random order')} per data set"
        sample = f"{sample}. {scores[0].note}".strip()
        whole = np.mean([table.scores(name, np.zeros(len(features), bool)) for name in datasets])
        return Curves(
            steps, sampling, own, along(chance) if random_count else None, sample, float(whole)
        )

    dropped = retraining_sets(np.arange(len(features))).sum(axis=1)
    by_name = {part.dataset: part.values for part in reference}
    return replace(
        evidence,
        controls=[method for method in methods if method in evidence.controls],
        reference=np.array([by_name[name] for name in datasets]) if reference else None,
        reference_note=reference[0].note if reference else "",
        retrained=curves(retrained, retraining_sets, dropped, Sampling.RETRAINED),
        removals=curves(removals, removal_sets, removal_counts(len(features)), Sampling.DATASETS),
    )


def gather_images(
    maps: Mapped, removals: Sequence[Array], randomised: Sequence[Array], **settings: Any
) -> Evidence:
    """`removals` and `randomised` hold one array by map for each of the first images."""

    def padded(sample: Sequence[Array]) -> Array:
        return np.concatenate(
            [sample, np.full((len(maps.names) - len(sample), *sample[0].shape), np.nan)]
        )

    def by_method(values: Array) -> dict[str, Array]:
        return dict(zip(maps.methods, values.swapaxes(0, 1), strict=False))

    curves = None
    if removals:
        chance = (every := padded(removals))[:, len(maps.methods) :]
        steps = areas(every.shape[-1])
        sample = (
            f"On {len(removals):,} of the explained images, at {count(len(steps), 'area')}, with "
            f"{count(chance.shape[1], 'random map')} each. Removed pixels are imputed by ROAD."
        )
        curves = Curves(
            steps, Sampling.DATASETS, by_method(every), chance if chance.size else None, sample
        )
    return Evidence(
        maps.names,
        [],
        by_method(maps.changes[..., None]),
        removals=curves,
        maps=maps,
        randomised=by_method(padded(randomised)) if randomised else {},
        **settings,
    )

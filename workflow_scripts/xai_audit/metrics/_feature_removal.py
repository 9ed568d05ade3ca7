"""Asking the fixed model how much its output moves when sets of features are removed."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from xai_audit.core.evaluator import Evaluator
from xai_audit.core.job import Job
from xai_audit.core.model import Model
from xai_audit.core.parallel import thread_map
from xai_audit.core.progress import Progress
from xai_audit.core.scores import explained_output, predicted_class
from xai_audit.core.seeds import stream
from xai_audit.core.stand_ins import stand_in
from xai_audit.core.subsets import SetsOf, SubsetScores, distinct_sets, order_of, random_orders
from xai_audit.core.types import Array, Dataset

# About the sets that the random orders need. All jobs take the rows that those can afford.
USUAL_SETS = 200
CHUNK_MODEL_ROWS = 50_000


def removal_scores(
    dataset: Dataset,
    model: Model,
    sets: Array,
    seed: int,
    budget: int,
    most_rows: int | None = None,
    threads: int = 1,
) -> SubsetScores:
    """The mean absolute change on the judging rows, averaged over two ways of removing."""
    schema = dataset.schema
    evaluator = Evaluator(model)
    rng = stream(seed, "judging", dataset.name)
    columns = range(len(schema.features))
    affordable = budget // (2 * min(USUAL_SETS, 2 ** len(columns)) * model.cost)
    size = max(1, min(affordable, most_rows or affordable))
    rows = dataset.judge.take(np.sort(rng.permutation(len(dataset.judge))[:size]))
    x = rows.x
    fixed = [np.nan if schema.optional else stand_in(dataset, c, "typical") for c in columns]
    replacements = np.stack([np.broadcast_to(fixed, x.shape), rng.choice(dataset.train.x, len(x))])
    whole = evaluator.predict(x)
    predicted = predicted_class(whole)
    progress = Progress(len(sets), "sets of features")

    def changes(some: Array) -> Array:
        outputs = evaluator.ask(x, some[:, None, None], replacements)
        before, after = (explained_output(schema.task, o, predicted) for o in (whole, outputs))
        progress.advance(len(some))
        return np.average(np.abs(after - before).mean(axis=1), 1, rows.weight) * some.any(axis=1)

    chunks = np.array_split(sets, min(len(sets), -(-2 * len(x) * len(sets) // CHUNK_MODEL_ROWS)))
    return SubsetScores(
        dataset.name, sets, np.concatenate(thread_map(changes, chunks, threads)), len(x)
    )


def sets_wanted(
    job: Job, datasets: Iterator[Dataset], sets_of: SetsOf
) -> Iterator[tuple[Dataset, Array]]:
    """Those of one method's orders, of the random orders, or of every order."""
    settings: dict[str, Any] = job.settings
    importances = {f.dataset: f.explanation.importance for f in job.load_all("findings")}
    for dataset in datasets:
        where = settings["seed"], dataset.name, list(dataset.schema.units)
        if importances:
            orders = [order_of(importances[dataset.name], *where)]
        elif settings["every_order"]:
            orders = list(map(np.array, itertools.permutations(range(len(where[2])))))
        else:
            orders = random_orders(settings["random_orders"], *where)
        yield dataset, distinct_sets(orders, sets_of)

"""One side of HFD on one fold, in a process of its own so that its peak memory can be read.

Usage: python -m benchmarks.hfd_side ours|literal PREPARED_TABLE FOLD OUTPUT
"""

import sys
from pathlib import Path

import numpy as np

from xai_audit.support.files import load


def ours(split):
    from builders import case_of
    from xai_audit.methods.hfd import hfd, train_on_dropouts
    from xai_audit.table.boosted.learner import BoostedLearner

    learner = BoostedLearner(100, learning_rate=0.1, max_depth=6)
    first = learner.fit(split.schema, split.train.x, split.train.y)
    second = train_on_dropouts(split, learner, np.random.default_rng(0))
    case = case_of(split, first, "accuracy", second_model=second)
    return hfd.explain(case).explanation.importance


def literal(split):
    from benchmarks import plain_kim

    model = plain_kim.fit_hfd(split.train.x, split.train.y)
    return plain_kim.hfd_importance(model, split.explain.x)


if __name__ == "__main__":
    side, table, fold, output = sys.argv[1:]
    split = load(Path(table)).split(fold)
    np.save(output, {"ours": ours, "literal": literal}[side](split))

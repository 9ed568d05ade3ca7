"""What must hold for all methods where a removed feature is absent."""

from dataclasses import replace

import numpy as np
import pytest

from builders import case_of, split_of
from xai_audit.config.catalogue import all_methods
from xai_audit.core.split import Feature, Schema
from xai_audit.methods.base import Family
from xai_audit.methods.game import coalitions_of

METHODS = [
    m
    for m in all_methods().values()
    if "ranking" in m.kinds and m.family not in (Family.CONTROL, Family.OWN)
]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)


def importance(method, x):
    """Of a ranker that multiplies a match in the title by the citations, and ignores the venue."""
    texts = [str(number) for number in range(10)]
    features = [Feature("title", texts), Feature("venue", texts), Feature("n_citations")]
    split = split_of(x, np.full(len(x), np.nan))
    split = replace(split, schema=Schema(features, "regression", optional=True))
    case = case_of(split, lambda x: (x[:, 0] < 5) * np.nan_to_num(x[:, 2]))
    case.coalitions = coalitions_of(case)
    return method.explain(case).explanation.importance


@every_method
def test_a_text_that_counts_only_beside_another_field_is_found(method):
    title, venue, citations = importance(method, np.random.default_rng(0).integers(0, 10, (300, 3)))
    assert min(title, citations) > 0.1 and venue < 0.01


@every_method
def test_a_single_paper_is_credited_only_by_masking(method):
    found = importance(method, np.array([[1, 2, 3]]))
    assert (found > 0).tolist() == [
        method.family == Family.MASKING,
        False,
        method.family == Family.MASKING,
    ]

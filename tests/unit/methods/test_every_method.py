"""What must hold for all methods on tables."""

import numpy as np
import pytest

from builders import awkward, booster, case_of, fitted, split_of
from xai_audit.common.stages import Need
from xai_audit.config.catalogue import all_methods
from xai_audit.methods.base import Family
from xai_audit.methods.control import random
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.tree_shap import tree_shap

METHODS = [
    m
    for m in all_methods().values()
    if "table" in m.kinds
    and m.family not in (Family.CONTROL, Family.OWN)
    and not m.environment
    and Need.GRADIENTS not in m.needs
]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)


def explain(method, split, **options):
    learner, train = booster(), method.train_second_model
    second = train and train(split, learner, np.random.default_rng(0))
    case = case_of(split, fitted(learner, split), second_model=second, **options)
    case.coalitions = coalitions_of(case) if method.uses_coalitions else None
    return method.explain(case)


@every_method
def test_a_colour_gets_all_credit_and_a_constant_exactly_none(method):
    colour = np.tile([0, 0, 1, 2], 50)
    x = np.column_stack([colour, np.full(200, 7)])
    split = split_of(x, colour == 2, "binary", levels={0: ["blue", "green", "red"]})
    of_colour, of_constant = explain(method, split).explanation.importance
    assert of_colour > 0.1
    assert of_constant == 0


@every_method
def test_the_count_of_threads_changes_no_number(method):
    split = awkward("multiclass", size=400)
    one, two = (explain(method, split, threads=n).explanation.importance for n in (1, 2))
    np.testing.assert_array_equal(one, two)


@every_method
def test_a_sample_of_rows_is_recorded(method):
    attribution = explain(method, awkward("regression", size=400), explain_rows=30)
    assert (attribution.rows_explained, attribution.rows_available) == (30, 100)
    assert attribution.rows is None or len(attribution.rows.ids) == 30


def test_each_row_credits_its_true_classs_feature():
    y = np.tile([0, 1, 2], 40)
    per_row = explain(tree_shap, split_of(np.eye(3)[y], y, "multiclass")).explanation.per_row
    assert (np.diag(per_row[:3]) > 1).all()
    assert (per_row[:3][~np.eye(3, dtype=bool)] == 0).all()


def test_the_control_follows_the_seed_and_its_label():
    def draw(**options):
        return random.explain(case_of(awkward("binary"), None, **options)).explanation.importance

    assert draw().tolist() == draw().tolist()
    assert len({tuple(np.argsort(d)) for d in (draw(), draw(seed=1), draw(label="other"))}) == 3

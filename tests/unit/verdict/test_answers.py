import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from builders import summary_of
from simulation import STEPS, TASKS, one_run
from xai_audit.common.results import Judged
from xai_audit.core.attribution import Attribution, Explanation, Seen
from xai_audit.metrics.base import Evidence, Measure, Sampling
from xai_audit.metrics.distances import stability
from xai_audit.metrics.removal import deletion_auc
from xai_audit.report.warnings import warnings_about
from xai_audit.verdict.answers import Status, answer
from xai_audit.verdict.clones import find_clones, says_nothing
from xai_audit.verdict.evidence import Measured
from xai_audit.verdict.significance import chance_of_doing_as_well, chance_of_the_gap

RNG = np.random.default_rng(0)
CHANCE, NOISE = RNG.normal(size=(5, 10)), RNG.normal(size=5) / 10


def verdict(values, better="higher", splits=5, barred=None):
    sign = 1 if better == "higher" else -1
    values = {method: sign * np.broadcast_to(v, 5)[:splits] for method, v in values.items()}
    return answer(
        Measure("m", better, Sampling.DATASETS, values, sign * CHANCE[:splits]),
        barred or {},
        list(values),
    )


def test_chance_is_the_share_of_draws_that_do_as_well():
    values, chance = np.array([0.5, 1, 0]), CHANCE[:3, :4]
    draws = itertools.product(*np.column_stack([values, chance]))
    assert chance_of_doing_as_well(values, chance, RNG) == np.mean([sum(d) >= 1.5 for d in draws])
    coins = np.zeros((20, 1)), np.ones(20) * np.repeat([1, -1], [13, 7])
    assert chance_of_doing_as_well(coins[1], coins[0], RNG) == pytest.approx(
        stats.binom.cdf(7, 20, 0.5), abs=0.005
    )


def test_the_gap_is_a_paired_t_test():
    expected = stats.ttest_rel(NOISE + 0.2, -NOISE, alternative="greater").pvalue
    assert chance_of_the_gap(NOISE + 0.2, -NOISE, Sampling.DATASETS) == pytest.approx(expected)
    assert chance_of_the_gap(NOISE + 0.2, -NOISE, Sampling.RETRAINED) > expected


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_winners_beat_chance_and_are_tied_with_the_best(better):
    values = {
        "tied": 9 + NOISE - NOISE.mean() - 0.01,
        "best": 9,
        "worse": 7 + NOISE,
        "lucky": 0,
        "barred": 20,
    }
    found = verdict(values, better, barred={"barred": Status.CONTROL})
    assert found.winners == ["tied", "best"] and found.best == "best"
    assert [found.standings[m].status for m in ("worse", "lucky")] == [Status.WORSE, Status.CHANCE]
    assert found.standings["lucky"].share_as_good == np.mean(CHANCE >= 0)


def test_with_few_data_sets_chance_is_not_tested_but_must_not_be_better():
    assert not (found := verdict({"a": 5}, splits=4)).chance_tested and found.winners == ["a"]
    assert verdict({"a": -5}, splits=4).winners == []


def evidence_of(**importances):
    return Evidence(
        ["d1", "d2"], list("xyz"), {m: np.array(v, float) for m, v in importances.items()}
    )


def test_clones_are_equal_up_to_a_positive_factor_and_a_flat_answer_says_nothing():
    a = np.array([[1, 2, 3], [3, 1, 1]])
    evidence = evidence_of(a=a, twice=2 * a, minus=-a, squared=a**2, flat=0 * a, level=0 * a + 1)
    assert find_clones(evidence) == [["a", "twice"]] and says_nothing(evidence) == ["flat", "level"]


def test_a_missed_threshold_names_the_method_and_the_untried_ones():
    said = {"steady": [[1, 2, 3]] * 2, "shaky": [[1, 2, 3], [3, 2, 1]]}
    attributions = [
        Attribution(f"d{number}", method, Explanation(np.array(values, float)))
        for method, lines in said.items()
        for number, values in enumerate(lines)
    ]
    criteria = {"thresholds": {"stability": 0.2}, "untried": ["ale"]}
    (miss,) = summary_of(list("xyz"), Measured(attributions), [stability], **criteria).misses
    assert (
        miss.advice == "Replace shaky: its stability is 1, and should be at most 0.2. "
        "Untried methods that fit: ale."
    )


@pytest.mark.parametrize("task", TASKS)
def test_a_short_simulation_of_the_verdict(task):
    counts = Counter()
    for run in range(10):
        counts.update(one_run(task, run, training_sets=10))
    for question in STEPS:
        assert counts[question, "false winner"] <= 2 and counts[question, "verdict wrong"] <= 1
        assert min(counts[question, c] for c in ("truth wins", "worse excluded", "covered")) >= 7


def test_where_half_of_all_orders_are_right_chance_is_not_tested():
    values = {"a": np.ones(5), "b": np.ones(5), "wrong": np.zeros(5)}
    found = answer(
        Measure("m", "higher", Sampling.DATASETS, values, np.tile([0.0, 1], (5, 5))),
        {},
        list(values),
    )
    assert not found.chance_tested and found.winners == ["a", "b"]


def test_an_empty_map_is_counted_as_degenerate_and_never_wins():
    maps, names = {"empty": np.zeros((2, 2)), "lit": np.eye(2)}, [f"{n}.png" for n in range(6)]
    seen = Seen((0, "cat"), (0, "cat"), False, "layer", None)
    attributions = [
        Attribution(name, method, Explanation(one), image=seen, change=change)
        for number, name in enumerate(names)
        for (method, one), change in zip(maps.items(), [0.5, number], strict=True)
    ]
    deletions = np.array([9, 5, *RNG.random(10)])[:, None, None] * np.ones((2, 4))
    removals = [Judged.of(name, np.arange(1, 5) / 5, list(maps), deletions) for name in names]
    summary = summary_of([], Measured(attributions, removals=removals), [deletion_auc])
    assert summary.verdict.model.winners == ["lit"]
    assert "degenerate, with nothing lit: empty on 6 images" in warnings_about(summary)[0]

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from builders import attribution_of, split_of, summary_of
from simulation import TASKS, rates
from xai_audit.common.results import Judged, RowScores
from xai_audit.core.attribution import Attribution, Explanation, Seen
from xai_audit.metrics._pooled import Pooled
from xai_audit.metrics.distances import stability
from xai_audit.report.warnings import warnings_about
from xai_audit.verdict.answers import Status, answer
from xai_audit.verdict.evidence import Measured
from xai_audit.verdict.significance import Mean, chance_of_doing_as_well

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(4, 400))
NOISE -= NOISE.mean(axis=1, keepdims=True)


def pooled(methods, splits=1, chance=None, name="rows", best=100.0, group=None):
    """Gains are given in percent. `chance` holds the random orders' means."""
    size, parts = max(map(np.size, methods.values())), []
    for number, at in enumerate(np.array_split(np.arange(size), splits)):
        own = {m: np.broadcast_to(values, size)[None, at] for m, values in methods.items()}
        leads = {} if chance is None else {m: chance - some.mean() for m, some in own.items()}
        yardstick = None if best is None else np.full((1, len(at)), best)
        parts.append(RowScores(name, str(number), at, own, None, group, yardstick, leads))
    return Pooled.of(parts, [part.split for part in parts]).as_gains(methods)


def statuses(methods, margin=5, **how):
    found = answer("m", pooled(methods, **how), {}, margin)
    return {method: standing.status for method, standing in found.standings.items()}


def test_chance_is_the_share_of_draws_that_do_as_well():
    leads = RNG.normal(size=(3, 4))
    draws = itertools.product(*np.insert(leads, 0, 0, axis=1))
    assert chance_of_doing_as_well(leads, RNG) == np.mean([sum(draw) >= 0 for draw in draws])
    coins = np.repeat([[-1], [1]], [13, 7], axis=0)
    assert chance_of_doing_as_well(coins, RNG) == pytest.approx(
        stats.binom.cdf(7, 20, 0.5), abs=0.005
    )


def test_a_mean_over_rows_takes_the_t_test_and_one_over_groups_that_of_their_means():
    values = NOISE[0] + 0.1
    by_row = Mean.of(pooled({"m": values}), values)
    assert by_row.p_above_zero == pytest.approx(
        stats.ttest_1samp(values, 0, alternative="greater").pvalue
    )
    by_group = Mean.of(pooled({"m": values}, group=np.arange(400) // 40), values)
    means = values.reshape(10, 40).mean(axis=1)
    assert by_group.p_above_zero == pytest.approx(
        stats.ttest_1samp(means, 0, alternative="greater").pvalue
    )


def test_a_winner_is_shown_good_and_noise_does_not_help():
    methods = {"best": 90 + NOISE[0], "close": 88 + NOISE[1], "noisy": 86 + 100 * NOISE[2]}
    assert statuses(methods | {"worse": 80 + NOISE[3]}) == {
        "best": Status.UNDECIDED,
        "close": Status.UNDECIDED,
        "noisy": Status.UNDECIDED,
        "worse": Status.WORSE,
    }
    methods["noisy"] = 83 + 30 * NOISE[2]
    assert list(statuses(methods).values()) == [Status.WINNER, Status.WINNER, Status.UNDECIDED]
    assert statuses(methods, margin=0.5)["close"] == Status.WORSE


def test_a_few_flawless_rows_cannot_rule_out_a_rare_failure():
    for rows, status in ((20, Status.UNDECIDED), (100, Status.WINNER)):
        assert statuses({"a": np.full(rows, 90.0), "b": np.full(rows, 89.0)})["b"] == status


def test_the_rows_that_are_asked_for_do_settle_it():
    def found(times):
        methods = {"best": 90.0, "other": np.tile(87 + 30 * NOISE[0], times)}
        return answer("m", pooled(methods), {}, 5).standings["other"]

    more = found(1).more_rows
    assert found(1).status == Status.UNDECIDED and 400 <= more <= 800
    assert found(1 + int(np.ceil(more / 400))).status == Status.WINNER


def test_the_best_winner_is_recommended_unless_it_ignores_the_model():
    gains, costs = (
        pooled({m: 90 - n + NOISE[n] for n, m in enumerate("abc")}),
        {"a": 9, "b": 5, "c": 1},
    )
    found = answer("m", gains, {}, 5, costs)
    assert (found.winners, found.recommended, found.cheapest) == (list("abc"), "a", "c")
    found = answer("m", gains, {}, 5, costs, suspect=["a", "c"])
    assert (found.leader, found.winners[0], found.recommended, found.cheapest) == tuple("abbb")


def test_an_order_that_is_above_chance_on_every_row_may_still_be_luck():
    lucky, chance = {"m": 40 + NOISE[0]}, np.linspace(-80, 80, 40)
    assert statuses(lucky) == {"m": Status.WINNER}
    assert statuses(lucky, chance=chance) == {"m": Status.UNDECIDED}
    assert statuses(lucky, chance=chance, splits=5) == {"m": Status.WINNER}
    assert not answer("m", pooled(lucky, chance=chance[:5]), {}, 5).chance_tested


def test_the_best_of_two_possible_orders_wins_though_half_of_all_random_ones_equal_it():
    methods = {"right": 100 + NOISE[0], "wrong": -100 + NOISE[1]}
    found = statuses(methods, chance=np.tile([100.0, -100], 5), splits=3)
    assert found == {"right": Status.WINNER, "wrong": Status.WORSE}


def test_an_erratic_order_is_no_winner_and_keeps_no_steady_one_from_winning():
    methods = {"steady": 90 + NOISE[0], "erratic": np.repeat([99, 70, 95, 97, 84], 80) + NOISE[1]}
    found = statuses(methods, chance=np.zeros(10), splits=5)
    assert found == {"steady": Status.WINNER, "erratic": Status.UNDECIDED}


def test_without_random_orders_the_task_has_only_a_leader():
    gains = pooled({"a": 9 + NOISE[0], "b": NOISE[1]}, chance=np.zeros(0), name="task", best=None)
    found = answer("m", gains, {}, 5)
    assert (found.leader, found.winners, found.undecided) == ("a", [], ["a", "b"])


def test_clones_are_equal_up_to_a_factor_row_by_row():
    split, a = split_of(np.eye(4)[:, :3], np.zeros(4)), RNG.normal(size=(4, 3))
    said = {"a": a, "twice": 2 * a, "minus": -a, "shuffled": a[::-1], "squared": a * abs(a)}
    said |= {"overall": np.abs(a).mean(axis=0), "flat": 0 * a, "level": np.ones(3)}
    measured = Measured([attribution_of(split, method, values) for method, values in said.items()])
    clones = summary_of(split.schema.names, measured, []).verdict.clones
    assert (clones["rows"], clones["model"]) == ([["a", "twice"]], [["a", "twice", "overall"]])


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


def test_a_top_features_interval_spans_the_voters_where_they_disagree():
    said = {"a": [0.7, 0.2, 0.1], "b": [0.3, 0.6, 0.1]}
    attributions = [
        Attribution(str(n), m, Explanation(np.array(v))) for m, v in said.items() for n in range(5)
    ]
    found = summary_of(list("xyz"), Measured(attributions), []).vote.features["x"]
    assert (found.value, found.low, found.high) == pytest.approx((0.5, 0.3, 0.7))


@pytest.mark.parametrize("task", TASKS[1::2])
def test_a_short_simulation_of_the_verdict(task):
    for question, found in rates(task, 2000, range(12)).items():
        assert found["false winner"] < 0.1 and found["best called worse"] < 0.1
        assert question == "task" or min(found["best wins"], found["covered"]) > 0.8


def images(gains, maps, randomised=None):
    names, seen = (
        [f"{n}.png" for n in range(400)],
        Seen((0, "cat"), (0, "cat"), None),
    )
    attributions = [
        Attribution(name, method, Explanation(one), seen=seen, change=0.5)
        for name in names
        for method, one in maps.items()
    ]
    parts = pooled(gains, splits=400, best=None).parts
    measured = Measured(attributions, removals=[replace(p, split=f"{p.split}.png") for p in parts])
    if randomised:
        likeness = np.array(list(randomised.values()))
        measured.randomised.extend(Judged.of(n, np.arange(2), list(maps), likeness) for n in names)
    return summary_of([], measured, [], controls=["blob"])


def test_an_empty_map_is_counted_as_degenerate_and_never_wins():
    found = images(
        {"empty": 90 + NOISE[0], "lit": 50.0}, {"empty": np.zeros((2, 2)), "lit": np.eye(2)}
    )
    assert (
        found.verdict.answers["rows"].winners == found.verdict.answers["model"].winners == ["lit"]
    )
    assert "degenerate, with nothing lit: empty on 400 images" in warnings_about(found)[0]


def test_a_map_that_ignores_the_class_is_marked_and_not_recommended():
    maps = {"edges": np.eye(2), "cam": 1 - np.eye(2)}
    found = images(
        {"edges": 90 + NOISE[0], "cam": 89.0}, maps, {"edges": [1, 0.1], "cam": [0.1, 0.1]}
    )
    assert found.verdict.answers["rows"].winners == ["cam", "edges"]
    assert "last layer" in found.verdict.caveats["edges"] and "edges" in warnings_about(found)[0]


def test_a_warning_does_not_vanish_when_a_better_method_is_added():
    maps = {"blob": np.eye(2), "weak": 1 - np.eye(2), "strong": np.tri(2)}
    gains = {"blob": 50 + NOISE[0], "weak": 48.0, "strong": 95.0}
    for methods in (["blob", "weak"], list(maps)):
        found = images({m: gains[m] for m in methods}, {m: maps[m] for m in methods})
        assert warnings_about(found) == ["The control blob does as well as weak."]

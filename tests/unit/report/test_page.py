import html
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from builders import attribution_of, split_of, summary_of
from pages import FEATURES, METHODS, page_of, study
from xai_audit.common.results import Overview
from xai_audit.core.attribution import Curve
from xai_audit.report.colours import colours_of
from xai_audit.report.figures.canvas import Scale, labels
from xai_audit.report.figures.drawing import draw_all
from xai_audit.report.figures.effects import curve_panels
from xai_audit.report.index_page import index_files
from xai_audit.report.pages import number
from xai_audit.report.warnings import warnings_about
from xai_audit.report.words import cards
from xai_audit.verdict.disputes import disputes
from xai_audit.verdict.evidence import Measured
from xai_audit.verdict.thresholds import Miss

TWO_ROWS = split_of(np.eye(2, 3), [0, 1])


def test_users_names_stay_text():
    page = page_of(summary := study(), drawn := draw_all(summary))
    assert html.escape(FEATURES[0]) in page and "<script" not in page and METHODS[1] not in page
    texts = {caption.name: set(ElementTree.fromstring(svg).itertext()) for caption, svg in drawn}
    assert set(FEATURES[:2]) <= texts["importance"] and set(METHODS) <= texts["drop_curves"]


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({}, "Trust _first"),
        ({"sign": -1}, "No method beats chance"),
    ],
)
def test_the_verdict_in_words(changes, headline):
    assert [card.headline for card in cards(study(**changes))[:2]] == [headline] * 2


@pytest.mark.parametrize(
    ("changes", "copies", "warning"),
    [
        ({}, [FEATURES[:2]], None),
        ({"accuracy": 0.5}, [], "no better than a constant"),
        ({"references": [(3, 2, 1), (1, 2, 3), (2, 3, 1)] * 2}, [], "mostly noise"),
        ({"references": [(0, 0, 0)] * 5}, [], "same for all features"),
        ({"references": [(3, 2, 1)] * 2}, [], "have no interval"),
        (
            {"references": [(0, 0.1, 1)] * 5},
            [FEATURES[:2]],
            "are near-copies",
        ),
    ],
)
def test_a_reason_to_doubt_is_given_when_there_is_one(changes, copies, warning):
    found = warnings_about(
        replace(study(**changes), overview=Overview(FEATURES, {}, [], copies=copies))
    )
    assert [warning in one for one in found] == [True] * bool(warning)


def test_the_row_on_which_methods_differ_most_comes_first():
    rows = {METHODS[0]: [[1, 0, 0], [1, 0, 0]], METHODS[1]: [[2, 0, 0], [1, -3, 0]]}
    attributions = [attribution_of(TWO_ROWS, m, v) for m, v in rows.items()]
    first, second = disputes(attributions, FEATURES)
    assert (first.row, first.disagreement, second.disagreement) == ("1", 0.75, 0)
    assert first.leaders == {FEATURES[0]: METHODS[:1], FEATURES[1]: METHODS[1:]}


def test_a_private_data_set_is_not_named():
    rows = {METHODS[0]: [[1, 0, 0], [1, 0, 0]], METHODS[1]: [[2, 1, 0], [1, -3, 0]]}
    split = replace(TWO_ROWS, name="Alice")
    said = [replace(attribution_of(split, m, v), private_split=True) for m, v in rows.items()]
    summary = summary_of(FEATURES, Measured(said), [])
    assert summary.disputes[0].split == "Alice" and "Alice" not in page_of(summary, [])


def test_a_method_keeps_its_colour_in_other_company():
    few, many = colours_of(["ale", "mine"], []), colours_of(["hfd", "yours", "ale", "mine"], [])
    assert few["ale"] == many["ale"] and len(set(many.values())) == 4


def test_numbers_keep_the_digits_that_matter():
    values = [0.98765, -0.0, 0.012345, 1.5e-7, 12345.6, np.nan]
    assert list(map(number, values)) == ["0.9877", "0", "0.0123", "1.50e-07", "12,346", ""]


def test_a_missed_threshold_is_in_the_headline_here_and_on_the_index():
    miss = Miss("_first", "fidelity", 90, 99, "Replace _first")
    summary = replace(study(), misses=[miss])
    page, (index, standings) = page_of(summary, []), index_files({"s": "table"}, [summary])
    for text in (page, index):
        assert "_first is best, but misses your threshold" in text and "Trust _first" not in text
        assert "_first misses your thresholds." in text
    assert standings.header[:3] == ["study", "question", "method"]
    assert [line[:3] for line in standings.rows][:2] == [("s", "rows", m) for m in METHODS]


def test_backticks_in_a_name_stay_and_those_of_a_setting_become_code():
    warning = "`age` and `x` are near-copies. Declare `groups`."
    page = page_of(replace(study(), overview=Overview(FEATURES, {}, [], [warning])), [])
    assert "`age` and `x` are near-copies. Declare <code>groups</code>." in page


def test_long_names_are_cut_with_a_mark_and_never_become_one():
    twins = [f"{'a' * 30}{middle}{'z' * 30}" for middle in "12"]
    first, second, third = labels([*twins, "b" * 50])
    assert [first, second] == twins and "…" in third and len(third) < 40


def test_levels_are_named_whole_or_counted():
    names = ["Married-spouse-absent", *(f"level {n}" for n in range(14))]
    curve = Curve("status", "output", "level", np.arange(15.0), -np.arange(15.0), names)
    words = set(ElementTree.fromstring(curve_panels({"status": [curve]}, False).svg()).itertext())
    assert {names[0], names[-1], "… 5 more"} <= words and len(words & set(names)) == 10


@pytest.mark.parametrize(
    "values", [[0, 1], [0.9981, 0.9984], [-3e9, 4e9], [7, 7], [0, 0], [np.nan]]
)
def test_a_scale_spans_its_values_with_distinct_ticks(values):
    scale = Scale.of([values], 10, 110)
    places = scale(np.array([*values, *(tick for tick, _ in scale.ticks)]))
    assert (
        np.nanmin(places) == pytest.approx(np.clip(np.nanmin(places), 10, 110))
        and np.nanmax(places) < 110.001
    )
    assert 2 <= len({words for _, words in scale.ticks}) == len(scale.ticks) <= 7

import html
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from builders import Function, LeastSquares, attribution_of, split_of, summary_of
from xai_audit import pipeline
from xai_audit.common.options import CumulativeOptions, JudgeOptions
from xai_audit.common.results import Overview, Quality, Reference
from xai_audit.common.stages import Shard
from xai_audit.config.catalogue import all_metrics
from xai_audit.core.split import Feature, Schema
from xai_audit.report.colours import colours_of
from xai_audit.report.described import Described
from xai_audit.report.figures.drawing import draw_all
from xai_audit.report.pages import number
from xai_audit.report.record import record_of
from xai_audit.report.study_page import study_page
from xai_audit.report.warnings import warnings_about
from xai_audit.report.words import cards
from xai_audit.table.masker import ColumnMasker
from xai_audit.verdict.disputes import disputes
from xai_audit.verdict.evidence import Measured

FEATURES = ["<script>alert(1)</script>", "$a_b$ & $", "bell\a"]
TWO_ROWS = split_of(np.eye(2, 3), [0, 1])
METHODS = ["_first", "<b>second</b>"]


def study(references=((3, 2, 1),) * 6, accuracy=0.9, features=FEATURES, methods=METHODS, sign=1):
    """The first features matter most, and each later method is noisier."""
    rng, truth = np.random.default_rng(0), np.linspace(3, 0.2, len(features))
    x = rng.normal(size=(max(20, 600 // len(references)), len(features)))
    schema = Schema(list(map(Feature, features)), "regression")
    splits = {
        f"d{n}": replace(split_of(x, x @ truth), name=f"d{n}", schema=schema)
        for n in range(len(references))
    }
    shard = Shard(
        [list(splits)],
        splits.get,
        dict.fromkeys(splits, Function(lambda x: x @ truth)),
        ColumnMasker,
    )
    said = [
        attribution_of(split, method, sign * x * truth[::sign] + n * rng.normal(size=x.shape))
        for split in splits.values()
        for n, method in enumerate(methods)
    ]
    options = CumulativeOptions(random_orders=10 if len(features) < 10 else 2)
    retrained = pipeline.retrain(shard, Leaning(truth), 1, said, options)
    reference = [Reference(d, np.array(r, float)) for d, r in zip(splits, references, strict=True)]
    qualities = [Quality(name, "r2", accuracy, 0.5) for name in splits]
    judged = pipeline.judge(shard, said, JudgeOptions(budget=100_000, random_orders=10))
    measured = Measured(said, qualities, judged, retrained, reference)
    return summary_of(features, measured, [m for m in all_metrics().values() if not m.ask_model])


class Leaning(LeastSquares):
    """Without some features, it keeps the weights of the rest."""

    def __init__(self, weights):
        self.weights = weights

    def without(self, split, whole=None):
        return lambda gone: lambda x: np.delete(x, gone, 1) @ np.delete(self.weights, gone)[:, None]


def page_of(summary, drawn):
    lines = (
        dict.fromkeys(summary.evidence.importances, "A method."),
        dict.fromkeys(all_metrics(), ""),
    )
    described = Described("s", 8, *lines)
    return study_page(described, summary, drawn, record_of(described, summary.overview, "run"))


def test_users_names_stay_text():
    page = page_of(summary := study(), drawn := draw_all(summary))
    assert html.escape(FEATURES[0]) in page and "<script" not in page and METHODS[1] not in page
    texts = {caption.name: set(ElementTree.fromstring(svg).itertext()) for caption, svg in drawn}
    assert set(FEATURES[:2]) <= texts["importance"] and set(METHODS) <= texts["drop_curves"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_large_report_opens_offline_and_fits_a_phone(tmp_path):
    from playwright.sync_api import sync_playwright

    features = [*FEATURES, *(f"a_long_name_of_feature_number_{n}" for n in range(147))]
    found = study([range(150)] * 38, features=features, methods=[f"method_{n}" for n in range(20)])
    (path := tmp_path / "report.html").write_text(page_of(found, draw_all(found)))
    requests, errors = [], []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        page = browser.new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") > 10
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.inner_text(".card .headline").startswith("Trust method_0")
    assert not errors and [url for url in requests if not url.startswith("data:")] == [
        path.as_uri()
    ]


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
            "questions can differ over near-copies",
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

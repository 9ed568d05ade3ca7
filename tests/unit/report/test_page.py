import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from xai_audit.config.catalogue import all_metrics
from xai_audit.core.types import Explanation, Finding, Overview, Quality, Retrained
from xai_audit.report.doubts import doubts_about
from xai_audit.report.figures import draw_all
from xai_audit.report.page import number, study_page
from xai_audit.verdict.summary import gather, summarise

FEATURES = ["<script>alert(1)</script>", "$a_b$ & $", "bell\a"]
METHODS = ["_first", "<b>second</b>"]


def study(references=((3, 2, 1),) * 3, accuracy=0.9):
    datasets = [f"d{number}" for number in range(len(references))]
    findings = [Finding(d, m, Explanation(np.arange(3.0))) for m in METHODS for d in datasets]
    retrained = [
        Retrained(d, np.array(r, float)) for d, r in zip(datasets, references, strict=True)
    ]
    retrained += [Retrained(d, np.array([0.8, 0.6]), m) for m in METHODS for d in datasets]
    qualities = [Quality(d, "accuracy", accuracy, 0.5) for d in datasets]
    evidence = gather(FEATURES, findings, retrained, qualities)
    return findings, summarise(evidence, all_metrics().values(), qualities)


def test_users_names_stay_text_and_the_page_needs_no_network(tmp_path):
    findings, summary = study()
    captions = draw_all(summary, findings, tmp_path)
    described = {"name": "s", "methods": {}, "model": {}, "metrics": {"stability": ""}}
    page = study_page(
        Overview(FEATURES, {}, []), findings, summary, captions, tmp_path, **described
    )
    assert html.escape(FEATURES[0]) in page and "<script" not in page and METHODS[1] not in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("<img") == len(captions) == 11
    texts = {
        path.stem: set(ElementTree.parse(path).getroot().itertext()) for path in tmp_path.iterdir()
    }
    assert set(FEATURES[:2]) <= texts["importance"]
    assert set(METHODS) <= texts["drop_curves"]


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({}, None),
        ({"accuracy": 0.5}, "no better than the majority class on d0, d1, d2"),
        ({"references": [(3, 2, 1), (1, 2, 3), (2, 3, 1)]}, "mostly noise"),
        ({"references": [(0, 0, 0)] * 3}, "same for all features"),
        ({"references": [(3, 2, 1)]}, "intervals are missing"),
    ],
)
def test_a_reason_to_doubt_is_given_when_there_is_one(changes, doubt):
    assert [doubt in found for found in doubts_about(study(**changes)[1])] == [True] * bool(doubt)


def test_numbers_keep_the_digits_that_matter():
    values = [0.98765, -0.0, 0.012345, 1.5e-7, 12345.6, np.nan]
    assert list(map(number, values)) == ["0.9877", "0", "0.0123", "1.50e-07", "12,346", ""]

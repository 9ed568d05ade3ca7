from functools import partial

import numpy as np
import pytest

from papers import records
from xai_audit.ranking import built_in, matching
from xai_audit.ranking.function import FunctionRanker, load_s2search
from xai_audit.ranking.papers import FIELDS, Judgements, decode, encode
from xai_audit.support.errors import InputError
from xai_audit.support.user_code import load_object

PAPERS = [{field: record[field] for field in FIELDS} for record in records(900)]
X, TEXTS = encode(PAPERS)
MASKED = np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)
QUERY = "automata theory"


@pytest.fixture(scope="module")
def trained():
    truth = [
        3 * (QUERY in paper.get("title", "")) + np.log1p(paper.get("n_citations", 0))
        for paper in decode(MASKED, TEXTS)
    ]
    pairs = np.zeros(len(X), dtype=int), np.arange(len(X)), np.isnan(MASKED), np.array(truth)
    judgements = Judgements("regression", [QUERY], PAPERS, *pairs)
    return built_in.train_ranker(judgements, {"n_estimators": 50}, np.random.default_rng(0))


def test_the_built_in_ranker_learns_a_ranking_and_is_judged_on_unseen_papers(trained):
    ranker, quality = trained
    assert quality.score == "r2" and 0.99 < quality.value < 1
    with_phrase, without = ranker.score(QUERY, [{"title": "On Automata Theory"}, {"title": "On"}])
    assert with_phrase - without == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("slots", [7, built_in.MEMO_SLOTS])
def test_scoring_each_kind_of_row_once_equals_scoring_every_paper(trained, monkeypatch, slots):
    monkeypatch.setattr(built_in, "MEMO_SLOTS", slots)
    bound, literal = trained[0].bind(QUERY, TEXTS), trained[0].score(QUERY, decode(MASKED, TEXTS))
    # Texts were matched when the ranker was bound, and are never read again.
    monkeypatch.delattr(matching, "_Matcher")
    for _ in range(2):
        np.testing.assert_array_equal(bound.predict(MASKED)[:, 0], literal)


@pytest.mark.parametrize(
    ("title", "terms", "run"),
    [
        ("THÉORY-of automata", 0b11, 3),
        ("automata and theory", 0b11, 1),
        ("Metatheory of automata", 0b10, 2),
        ("theoryless automatas of", 0, 0),
        ("x" * 1024 + " theory", 0, 0),
    ],
    ids=range(5),
)
def test_whole_words_match_whatever_their_case_and_accents(title, terms, run):
    found = matching.Matches.of("Theory of Automata", [[title], [], [], []])
    assert found.matches[0][found.match_of_text[0][0]].tolist() == [terms, run, 0]


@pytest.mark.parametrize(
    ("query", "title", "found"),
    [("机器学习", "基于机器学习的分类", 1), ("भाषा", "हिंदी भाषा", 1), ("भाषा", "भूषण भी", 0)],
)
def test_other_scripts_match_in_their_own_way(query, title, found):
    matches = matching.Matches.of(query, [[title], [], [], []])
    assert matches.matches[0][matches.match_of_text[0][0]][0] == found


def ranker(tmp_path, body):
    (tmp_path / "mine.py").write_text(f"seen = []\ndef score(query, papers):\n    {body}\n")
    return FunctionRanker(
        "mine.py:score", partial(load_object, tmp_path / "mine.py", "score"), QUERY, TEXTS
    )


def test_a_function_gets_each_distinct_paper_once_without_its_removed_fields(tmp_path):
    model = ranker(tmp_path, "seen.extend(papers); return [len(paper) for paper in papers]")
    rows = np.array([X[0], [*X[0, :3], np.nan, np.nan, X[0, 5]], X[0]])
    assert model.predict(rows)[:, 0].tolist() == [6, 4, 6]
    less = {field: value for field, value in PAPERS[0].items() if field not in ("authors", "year")}
    assert repr(sorted(load_object(tmp_path / "mine.py", "seen"), key=len)) == repr(
        [less, PAPERS[0]]
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [float('nan')] * len(papers)", "returned NaN"),
        ("return [1, 2]", "wrong length: 2 scores for \\d+ papers"),
        ("return 1.0", "wrong length"),
        ("return ['high'] * len(papers)", "not numbers"),
        (
            "return [paper['year'] for paper in papers]",
            "KeyError: 'year'. A removed field is absent",
        ),
        ("return [len(paper) / len(papers) for paper in papers]", "different scores in two calls"),
        ("return (", "raised SyntaxError"),
    ],
)
def test_a_faulty_function_is_named(tmp_path, body, message):
    with pytest.raises(InputError, match=f"mine.py.*{message}"):
        ranker(tmp_path, body).predict(MASKED)


STAND_IN = """
from s2search import features

class S2Ranker:
    def __init__(self, data_dir, use_posthoc_correction=True):
        self.corrects = use_posthoc_correction

    def score(self, query, papers):
        bonus = 10000 * (self.corrects and len(papers) > 1)
        return [paper["year"] - features.now.year + bonus for paper in papers]
"""


def test_s2searchs_scores_depend_on_neither_the_batch_nor_the_clock(tmp_path, monkeypatch):
    (package := tmp_path / "s2search").mkdir()
    (package / "rank.py").write_text(STAND_IN)
    (package / "features.py").write_text("import datetime\nnow = datetime.datetime.now()\n")
    monkeypatch.syspath_prepend(tmp_path)
    model = FunctionRanker("s2search", partial(load_s2search, "folder", 2022), QUERY, TEXTS)
    assert model.predict(X[:5])[:, 0].tolist() == [paper["year"] - 2022 for paper in PAPERS[:5]]
    assert model.predict(X[:1])[0] == model.predict(X[:5])[0]

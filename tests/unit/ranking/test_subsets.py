import json
from pathlib import Path

import numpy as np
import pytest

from papers import QUERIES, records
from xai_audit.ranking.judgements import Membership, RelevanceTable
from xai_audit.ranking.papers import FIELDS, decode
from xai_audit.ranking.records import Record
from xai_audit.ranking.subsets import cut_into_subsets, read_subset
from xai_audit.support.errors import InputError


def cut(folder, given, subsets=QUERIES, teacher=None):
    stream = ((Record(Path("p"), line, content), None) for line, content in enumerate(given, 1))
    files = {name: folder / name for name in subsets}
    for name, file in files.items():
        file.write_text(json.dumps([name, QUERIES.get(name)]) + "\n")
    return cut_into_subsets(stream, files, teacher.observe if teacher else lambda *_: None)


def test_a_paper_is_in_each_of_its_subsets_and_comes_back_as_it_was(tmp_path):
    given = records(30)
    given[1]["categories"] += ["cs.FL", "math.CO"]
    del given[0]["year"]
    overview = cut(tmp_path, given, ["cs.FL", "cs.RO"])
    split, query, texts = read_subset(tmp_path / "cs.FL", 0, halved=False)
    assert (split.name, query) == ("cs.FL", QUERIES["cs.FL"])
    members = [record for record in given if "cs.FL" in record["categories"]]
    assert decode(split.explain.x, texts) == [{f: r[f] for f in FIELDS if f in r} for r in members]
    assert split.explain.ids.tolist() == [str(record["id"]) for record in members]
    assert "10 records in no subset" in overview.notes[0]
    assert "cs.DB (10), math.CO (1)" in overview.notes[1]


def test_equal_papers_stay_in_one_half(tmp_path):
    cut(tmp_path, records(30) * 2)
    split, *_ = read_subset(tmp_path / "cs.FL", 0, halved=True)
    assert len(split.explain) == len(split.judge) == 10
    assert not set(split.explain.ids) & set(split.judge.ids)


def test_an_absent_field_and_a_constant_one_are_reported(tmp_path):
    overview = cut(tmp_path, [r | {"n_citations": None, "year": 2020} for r in records(30)])
    assert "year is constant in the query" in overview.notes[0]
    assert "No paper has n_citations" in overview.notes[1]
    assert read_subset(tmp_path / "cs.FL", 0, False)[0].schema.varying == [0, 1, 2, 3, 4]


def test_a_subset_with_no_papers_is_named(tmp_path):
    with pytest.raises(InputError, match=r"No paper is in 1 subset: cs\.XX.*categories are cs\.RO"):
        cut(tmp_path, records(2), ["cs.FL", "cs.XX"])


def test_no_member_of_a_querys_subsets_is_taken_as_irrelevant_to_it(tmp_path):
    given, queries = records(90), QUERIES | {"cs.RO": QUERIES["cs.FL"]}
    cut(
        tmp_path,
        [r | {"year": r["id"]} for r in given],
        teacher=(teacher := Membership(queries, 0)),
    )
    found = teacher.judgements()
    for query, paper, relevance in zip(found.query, found.paper, found.relevance, strict=True):
        (subset,) = given[found.papers[paper]["year"]]["categories"]
        assert relevance == (queries[subset] == found.queries[query])
    assert np.bincount(found.relevance).tolist() == [60, 90]


def judged(folder, text):
    (folder / "r.csv").write_text(text)
    cut(folder, records(6), ["cs.FL"], teacher := RelevanceTable(folder / "r.csv", None))
    return teacher.judgements()


def test_a_relevance_table_names_papers_by_id_even_outside_the_subsets(tmp_path):
    found = judged(tmp_path, "query,paper,relevance,without\nq,4,2.5,\nq,0,1,title year\n")
    assert [paper["title"] for paper in found.papers] == [records(6)[n]["title"] for n in (4, 0)]
    assert found.relevance.tolist() == [2.5, 1]
    assert np.argwhere(found.removed).tolist() == [[1, 0], [1, 4]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("q,9,2,", "no record has the id '9'"),
        ("q,1,,", "'relevance' needs a finite number"),
        ("q,1,2,titel", "'title'"),
    ],
)
def test_a_fault_in_the_relevance_table_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        judged(tmp_path, f"query,paper,relevance,without\nq,0,1,\n{row}\n")

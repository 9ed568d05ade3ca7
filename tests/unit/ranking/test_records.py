import gzip
import json

import pytest

from xai_audit.ranking.records import read_records
from xai_audit.ranking.settings import read_queries
from xai_audit.support.errors import InputError

PAPER = {
    "title": "T",
    "abstract": "A b",
    "venue": "V",
    "authors": ["Ada Byron", "Bo Li"],
    "year": 2007,
}
LINE = json.dumps(PAPER | {"id": 7, "categories": ["cs.AI", "cs.FL"]})


def read(tmp_path, text):
    (tmp_path / "p.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    return [(r.id, r.categories, r.paper) for r in read_records(tmp_path / "p.jsonl.gz")]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"categories": "cs.AI cs.FL", "n_citations": None},
        {"authors": [{"name": "Ada Byron"}, {"name": "Bo Li"}], "year": "2007"},
        {"authors": "Ada Byron and Bo Li", "year": 2007.0, "n_citations": float("nan")},
    ],
)
def test_a_record_in_any_usual_form(tmp_path, changes):
    text = "\ufeff" + json.dumps(json.loads(LINE) | changes) + "\r\n\r\n"
    assert read(tmp_path, text) == [("7", ["cs.AI", "cs.FL"], PAPER)]


def test_a_record_of_the_arxiv_snapshot(tmp_path):
    record = {
        "id": "0704.0001",
        "authors": "A. Byron, B. Li",
        "title": "T",
        "journal-ref": "V",
        "categories": "cs.AI math.CO",
        "abstract": "  A\nb\n",
        "versions": [{"version": "v1", "created": "Mon, 2 Apr 2007 19:18:42 GMT"}],
        "update_date": "2009-11-26",
        "authors_parsed": [["Byron", "Ada", ""], ["Li", "Bo", ""]],
    }
    assert read(tmp_path, json.dumps(record)) == [("0704.0001", ["cs.AI", "math.CO"], PAPER)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (LINE[:30], "not valid JSON"),
        (f"[{LINE}]", "not a JSON object"),
        ('{"year": "soon"}', "`year` should be a whole number, but is 'soon'"),
        ('{"n_citations": 1.5}', "`n_citations` should be a whole number"),
        ('{"title": ["T"]}', "`title` should be text"),
        ('{"authors": [3]}', "`authors` should be a list of names"),
        ('{"categories": {"a": 1}}', "`categories` should be a list"),
        pytest.param("1" * 10_000_001, "longer than", id="long"),
    ],
)
def test_a_broken_line_is_named_by_file_and_number(tmp_path, line, message):
    with pytest.raises(InputError, match=rf"p\.jsonl\.gz, line 3: {message}"):
        read(tmp_path, f"{LINE}\n\n{line}\n{LINE}\n")


def test_queries_as_a_spreadsheet_saves_them(tmp_path):
    (tmp_path / "q.csv").write_text(
        '\ufeffQueries;\r\nQuery;Subset\r\n"a; b" ;cs.AI\r\n;\r\nNA;7\r\n'
    )
    assert read_queries(tmp_path / "q.csv") == {"cs.AI": "a; b", "7": "NA"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,", "column 'query' needs a name"),
        ("a,other", "a second query"),
        ("b,one, two", "more cells"),
    ],
)
def test_a_fault_in_the_queries_is_named(tmp_path, row, message):
    (tmp_path / "q.csv").write_text(f"subset,query\na,first\n{row}\n")
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_queries(tmp_path / "q.csv")

"""Seeded properties of the readers: however a table is saved, it reads the same or is refused."""

import contextlib
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from xai_audit.image.files import read_image
from xai_audit.importances.reading import read_importances
from xai_audit.ranking.records import read_records
from xai_audit.ranking.settings import read_queries
from xai_audit.readers import limits
from xai_audit.readers.cells import read_cells
from xai_audit.readers.header import Dialect, read_header
from xai_audit.support.errors import InputError
from xai_audit.text.corpus import read_java

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
WORDS = st.text("abcé;,\" '", max_size=5).map(lambda middle: f"x{middle}z")
ROWS = st.tuples(
    st.none() | st.integers(-(10**5), 10**5).map(lambda n: n / 100 + 0.0),
    st.integers(0, 10**9),
    WORDS,
    st.sampled_from(["yes", "no"]),
)
TABLES = st.lists(ROWS, min_size=1, max_size=8).map(
    lambda rows: pd.DataFrame(
        [(0.25, 1, "xz", "no"), *rows], columns=["size", "count", "a word", "label"]
    )
)
WRITERS = {
    "t.tsv": lambda table, path: table.to_csv(path, index=False, sep="\t", na_rep="n/a"),
    "t.csv": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", encoding="utf-8-sig", na_rep="?"
    ),
    **{
        f"t.csv.{end}": lambda table, path: table.to_csv(path, index=False)
        for end in ("gz", "bz2", "xz", "zip")
    },
    "t.parquet": lambda table, path: table.to_parquet(path),
    "t.xlsx": lambda table, path: table.rename(columns=str.upper).to_excel(
        path, index=False, startrow=2
    ),
    "t.jsonl.gz": lambda table, path: table.to_json(path, orient="records", lines=True),
}


@contextlib.contextmanager
def scratch(name):
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)


def read(path, required=("label", "size", "count", "a word"), **dialect):
    return read_cells(path, Dialect(**dialect), required).reset_index(drop=True)


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(table=TABLES)
def test_every_format_gives_the_values_that_were_saved(name, table):
    with scratch(name) as path:
        WRITERS[name](table, path)
        found = read(path)
    pd.testing.assert_frame_equal(found, table, check_dtype=False)
    assert (found["size"].dtype, found["count"].dtype) == ("float64", "int64")


READERS = {
    "t.csv": lambda path: read(path, ["label"]),
    "t.xlsx": read,
    "t.parquet": read,
    "t.jsonl": read,
    "importances.csv": lambda path: read_importances([path], Dialect()),
    "queries.csv": read_queries,
    "papers.jsonl": lambda path: list(read_records(path)),
    "a.png": read_image,
    "a/A.java": lambda path: read_java(path.parents[1], False, [], 0.1, None),
}
PIECES = [
    b"label,a\n",
    b"subset,query\n",
    b"dataset,method,feature,value\n",
    b'{"label": 1}\n',
    b"class A {}",
    b"1",
    b",",
    b";",
    b'"',
    b"\n",
    b"\r",
    b"x",
    b" ",
    b"\0",
    b"\xff",
]


@pytest.mark.parametrize("name", READERS)
@seeded
@given(content=st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join))
def test_a_damaged_file_is_read_or_is_named(name, content):
    with scratch(name) as path:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        try:
            READERS[name](path)
        except InputError as error:
            assert path.name in str(error)


def test_a_file_without_a_header(tmp_path):
    (path := tmp_path / "t.csv").write_text("39,State, 3,<=50K\n50,Self, 4,>50K\n")
    for target in ("last", "4", "column4"):
        assert read(path, [target]).to_dict("list") == {
            "column1": [39, 50],
            "column2": ["State", "Self"],
            "column3": [3, 4],
            target: ["<=50K", ">50K"],
        }
    assert read(path, ["d"], header=list("abcd"))["a"].tolist() == [39, 50]
    with pytest.raises(InputError, match=r"seems to have no header. Name the target as `last`"):
        read(path, ["income"])


def test_a_workbook_of_several_sheets_needs_one_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        for number in (1, 2):
            pd.DataFrame({"a": [number], "label": ["x"]}).to_excel(
                book, sheet_name=f"s{number}", index=False
            )
    assert read(path, ["label"], sheet="s2")["a"].tolist() == [2]
    with pytest.raises(InputError, match=r"several sheets: s1, s2. Name one under `sheet`"):
        read(path, ["label"])


def test_a_table_past_the_memory_is_refused_with_the_setting_that_helps(tmp_path):
    pd.DataFrame({"a": np.arange(10**5) + 10**5, "label": 1}).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    with pytest.raises(InputError, match=r"about 100,0.. rows.* of the 3 MB given. Set `every: 4`"):
        limits.check_table(path, Dialect(), [], [], 0, memory_mb=3)
    limits.check_table(path, Dialect(every=4), [], [], 0, memory_mb=3)
    assert read(path, ["label"], every=4)["a"].tolist() == list(range(10**5, 2 * 10**5, 4))
    with pytest.raises(InputError, match="limit is 5,000"):
        limits.check_size(path, 10, 5001)


def test_an_oversized_typed_file_is_refused_without_reading_it_through(tmp_path):
    lines, columns = tmp_path / "t.jsonl", tmp_path / "t.parquet"
    lines.write_text('{"a": 1, "y": 2}\n' * 100_000 + "never reached")
    pd.DataFrame({"a": range(100_000), "y": 2}).to_parquet(columns)
    content = columns.read_bytes()
    columns.write_bytes(content[:4] + bytes(1000) + content[1004:])
    for path in (lines, columns):
        with pytest.raises(InputError, match="Set `every: 4`"):
            limits.check_table(path, Dialect(), ["y"], [], 0, memory_mb=3)


@pytest.mark.parametrize("index", [None, pd.RangeIndex(70_000, name="id"), np.arange(70_000) * 2])
def test_parquet_is_thinned_across_its_batches_and_its_header_has_the_same_names(tmp_path, index):
    pd.DataFrame({"a": range(70_000), "y": 2}, index).to_parquet(path := tmp_path / "t.parquet")
    assert read_header(path, Dialect(), ["y"]).names == list(read(path, ["y"]))
    assert read(path, ["y"], every=7)["a"].tolist() == list(range(0, 70_000, 7))


@pytest.mark.parametrize("suffix", [".gz", ".zst", ".xz", ".bz2"])
def test_a_file_that_is_damaged_within_its_compression_is_named(tmp_path, suffix):
    with xopen(path := tmp_path / f"t.csv{suffix}", "w") as file:
        file.write("a,y\n" + "".join(f"{n},{n % 7}\n" for n in range(5000)))
    content = path.read_bytes()
    path.write_bytes(content[:20] + b"\xff" * 50 + content[70:])
    with pytest.raises(InputError, match=path.name):
        read(path, ["y"])


@pytest.mark.parametrize("suffix", [".gz", ".zst", ".bz2", ".zip"])
def test_the_rows_of_a_compressed_file_are_counted_against_a_cgroup(tmp_path, monkeypatch, suffix):
    path, content = tmp_path / f"t.csv{suffix}", "a,y\n" + "1,2\n" * 99_999
    with zipfile.ZipFile(path, "w") if suffix == ".zip" else xopen(path, "w") as file:
        file.writestr("t.csv", content) if suffix == ".zip" else file.write(content)
    (tmp_path / "own").write_text("0::/job/step\n")
    (tmp_path / "job").mkdir()
    (tmp_path / "job/memory.max").write_text("3000000\n")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "OWN_CGROUPS", tmp_path / "own")
    with pytest.raises(InputError, match=r"100,000 rows.* of the 3 MB given. Set `every: 4`"):
        limits.check_table(path, Dialect(), ["y"], [], 0)


def test_a_large_workbook_and_a_lack_of_memory_are_named_as_such(tmp_path, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    pd.DataFrame({"a": range(2000), "y": 1}).to_excel(path := tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match="Save it as CSV, of which `every`"):
        limits.check_table(path, Dialect(), ["y"], [], 0, memory_mb=0.3)
    monkeypatch.setattr("pyarrow.csv.read_csv", exhausted)
    with pytest.raises(InputError, match=r"does not fit .* `every`"):
        read(path, ["y"])

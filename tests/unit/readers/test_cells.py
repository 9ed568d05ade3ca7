import gzip

import numpy as np
import pandas as pd
import pytest

from xai_audit.readers.cells import read_cells
from xai_audit.readers.header import Dialect
from xai_audit.support.errors import InputError

CLEAN = "size,colour,label\n1.5,red,yes\n,blue,no\n1200,red,no\n"
SAVED_OTHERWISE = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1.5", "1,5"),
    "title": "Export of label,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "spaces": CLEAN.replace(",", " , "),
    "words for missing": CLEAN.replace("\n,", "\nn/a,"),
    "letter case": CLEAN.replace("label", "LABEL"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
}


def read(tmp_path, content, name="t.csv", **dialect):
    (path := tmp_path / name).write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    frame = read_cells(path, Dialect(**dialect), ["label"]).reset_index(drop=True)
    return frame.apply(lambda column: column.str.strip() if column.dtype == "str" else column)


def test_a_clean_file(tmp_path):
    frame = read(tmp_path, CLEAN)
    np.testing.assert_array_equal(frame["size"], [1.5, np.nan, 1200])
    assert frame["colour"].tolist() == ["red", "blue", "red"]


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_file_as_people_save_it_equals_the_clean_one(tmp_path, way):
    pd.testing.assert_frame_equal(read(tmp_path, SAVED_OTHERWISE[way]), read(tmp_path, CLEAN))


def test_a_label_that_spells_the_targets_name_makes_no_header_and_dates_are_text(tmp_path):
    frame = read(tmp_path, "day,b,Label\n01.02.2020,1,other,\n02.02.2020,2,label,\n")
    assert frame.to_numpy().tolist() == [["01.02.2020", 1, "other"], ["02.02.2020", 2, "label"]]


@pytest.mark.parametrize("target", ["2", "last"])
def test_a_target_by_position_takes_no_row_of_data_for_the_header(tmp_path, target):
    (path := tmp_path / "t.csv").write_text("size;label\n1,5;2\n3,5;1\n")
    found = read_cells(path, Dialect(), [target]).to_dict("list")
    assert found == {"size": [1.5, 3.5], target: [2, 1]}


def test_cells_that_span_lines_or_follow_a_space_are_no_damage(tmp_path):
    rows = '1,"12 Main St, Apt 4\nSpringfield, IL",yes\n2, "a, b" ,no\n3,5" pipe,no\n4,total,no'
    assert read(tmp_path, f"n,place,label\n{rows}")["place"].tolist() == [
        "12 Main St, Apt 4\nSpringfield, IL",
        "a, b",
        '5" pipe',
        "total",
    ]


def test_lines_are_counted_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("xai_audit.readers.text_columns.BLOCK_CHARACTERS", 30)
    content = "a,label\n" + "1,x\n\n" * 20 + '2,"y\nz"\n' + "3,x\n" * 20
    assert read(tmp_path, content)["a"].tolist() == [1] * 20 + [2] + [3] * 20
    with pytest.raises(InputError, match="line 64: only 1"):
        read(tmp_path, content + "4\n")


def test_compression_and_a_named_encoding(tmp_path):
    packed = gzip.compress(CLEAN.encode("utf-16"))
    frame = read(tmp_path, packed, "t.csv.gz", encoding="utf-16")
    pd.testing.assert_frame_equal(frame, read(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,label\n", "no rows"),
        (CLEAN.replace("label", "lable"), "no column 'label'. Did you mean 'lable'"),
        (CLEAN.replace("colour", "size"), "2 columns named 'size'"),
        (CLEAN + "1,red,no,surplus\n", "line 5: more cells"),
        (CLEAN + '1,"red,no\n', "line 5: a quotation mark"),
        (CLEAN + "12 kg,red,no\n", "line 5: '12 kg' is not a plain number"),
        ("a,label\n" + "".join(f"{n} kg,x\n" for n in range(30)), "'0 kg' is not a plain number"),
        ("a,label\n" + "".join(f"{n},x\n" + "lost,y\n" * 2 for n in range(30)), "'lost' is not"),
        ("a;label\n1,200;x\n3,400;y\n", "decimals or thousands"),
        ('a,b,label\n2.114,"1,2",x\n3.5,2,y\n', "line 2: in column 'b'.*decimals or a list"),
        ("a;label\n746;x\n3.481;y\n", "line 3: .*point of '3.481'.*decimals or thousands"),
        ("a\tlabel\n1.000\tx\n12.500\ty\n", "line 2: .*decimals or thousands"),
        (CLEAN + "1,red\n2,red,no\n", "line 5: only 2 of the header's 3 cells"),
        (CLEAN + '1,"a\nb",no\n\n1,red\n', "line 8: only 2"),
        (CLEAN + '1,red,"no', "line 5: a quotation mark"),
        (CLEAN + '1,"red,no\n2,red,no\n3,"blue,yes\n', "line 5: a quotation mark"),
        (CLEAN + '1,"red,no\n2,red,no\n3,blue",yes\n', "line 5: a quotation mark"),
        (CLEAN + "1,red,yes\n" * 20 + "1,red,ye", "line 25: .*cut short"),
        (CLEAN + "1,red,yes\n" * 20 + "1,red,", "line 25: .*cut short"),
        ("label,a\n" + "x,1.25\n" * 20 + "y,3.1", "line 22: .*cut short"),
        ("shop,a,label\n" + "x,1,2\n" * 5 + "Grand total,7,7\n", "line 7: .*a total"),
        ("shop,a,label\n" + "x,1,2\n" * 5 + ",5,10\n", "line 7: .*the sum of the others"),
        ("shop,a,label\n" + "x,1,2\n" * 5 + "Source: us,,\n", "line 7: .*a note"),
        (CLEAN.replace("red", "rød").encode("cp1252"), "not UTF-8.*encoding"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)

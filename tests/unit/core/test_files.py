import csv

import numpy as np
import pytest
from xai_audit.core.job import atomically

from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.support.files import load, save, unguard, write_csv


def test_records_come_back_whole(tmp_path):
    attribution = Attribution(
        "fold1", "m", Explanation(np.array([1.5, np.nan]), figures={"share": 2.0})
    )
    save(tmp_path / "a", [attribution])
    (found,) = load(tmp_path / "a")
    np.testing.assert_array_equal(found.explanation.importance, [1.5, np.nan])
    assert (found.split, found.explanation.figures) == ("fold1", {"share": 2.0})


def test_names_stay_text_in_a_spreadsheet_and_can_be_read_back(tmp_path):
    names = ["=SUM(A1)", "@x", "+y", "'=z", "plain", "-1"]
    write_csv(tmp_path / "t.csv", ["name", "value"], [(name, -1.5) for name in names])
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1:]
    assert [row[0][0] for row in rows] == ["'", "'", "'", "'", "p", "-"]
    assert [(unguard(name), value) for name, value in rows] == [(name, "-1.5") for name in names]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="full"), atomically({"out": path}) as temporary:
        temporary["out"].write_text("half")
        raise OSError("full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]

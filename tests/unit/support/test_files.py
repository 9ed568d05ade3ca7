import csv

import numpy as np

from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.report import ledger
from xai_audit.support.files import Table, load, unguard, write


def test_records_come_back_whole(tmp_path):
    attribution = Attribution(
        "fold1", "m", Explanation(np.array([1.5, np.nan]), figures={"share": 2.0})
    )
    write(tmp_path / "a", [attribution])
    (found,) = load(tmp_path / "a")
    np.testing.assert_array_equal(found.explanation.importance, [1.5, np.nan])
    assert (found.split, found.explanation.figures) == ("fold1", {"share": 2.0})


def test_names_stay_text_in_a_spreadsheet_and_can_be_read_back(tmp_path):
    names = ["=SUM(A1)", "@x", "+y", "'=z", "plain", "-1"]
    write(tmp_path / "t.csv", Table.of("name value", [(name, -1.5) for name in names]))
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1:]
    assert [row[0][0] for row in rows] == ["'", "'", "'", "'", "p", "-"]
    assert [(unguard(name), value) for name, value in rows] == [(name, "-1.5") for name in names]


def test_two_jobs_may_withdraw_one_file_at_once(tmp_path, monkeypatch):
    (own := ledger.Ledger(tmp_path)).write("standings.csv", "old")
    digest_of = ledger.digest_of
    monkeypatch.setattr(ledger, "digest_of", lambda path: path.unlink() or digest_of(path))
    own.remove([tmp_path / "standings.csv"])
    assert not (tmp_path / "standings.csv").exists()

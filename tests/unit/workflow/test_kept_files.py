import os

import pytest

from xai_audit.support.state import atomically
from xai_audit.workflow.runner import Job


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="full"), atomically(path) as temporary:
        temporary.write_text("half")
        raise OSError("full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_scores_are_kept_until_the_model_is_made_again_or_a_setting_changes(tmp_path):
    (model := tmp_path / "model").write_text("content")
    log = tmp_path / "study" / "logs" / "judge.log"

    def was_kept(settings):
        job = Job(["judge", "--key", "study/judge@1", "--threads", "1", "--log", str(log)])
        found = (path := job.kept_file([model], settings)).exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        return found

    assert not was_kept("settings") and was_kept("settings")
    os.utime(model, (1, 1))
    assert not was_kept("settings") and not was_kept("other settings")
    assert len(list(tmp_path.glob("study/work/kept/*"))) == 1

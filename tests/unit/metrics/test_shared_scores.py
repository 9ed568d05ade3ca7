import os

import numpy as np
from xai_audit.core.job import Job
from xai_audit.metrics._shared_scores import SharedScores

SETS = np.eye(4, dtype=bool)


def test_a_set_is_scored_once_by_all_methods_until_the_model_is_made_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = {name: [tmp_path / name] for name in ("data", "models")}
    for (path,) in inputs.values():
        path.write_text("content")

    def newly_scored(method, sets, key="settings"):
        job, asked = Job({}, inputs, {"out": tmp_path / method / ".folds.zip.1.part"}, 1, key), []

        def score(new):
            asked.extend(map(len, new))
            return [own.argmax(axis=1) + 10.0 * number for number, own in enumerate(new)]

        found = SharedScores.of(job, "out").scores({"a": sets, "b": sets}, score)
        assert found["a"].tolist() == (found["b"] - 10).tolist() == sets.argmax(axis=1).tolist()
        return asked

    assert newly_scored("first", SETS[:3]) == [3, 3]
    assert newly_scored("second", SETS[::-1]) == [1, 1]
    os.utime(tmp_path / "models", (1, 1))
    assert newly_scored("second", SETS) == [4, 4]
    assert newly_scored("second", SETS, key="other settings") == [4, 4]
    assert len(list(tmp_path.glob("*.kept"))) == 1

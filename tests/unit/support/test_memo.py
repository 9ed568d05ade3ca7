import numpy as np

from xai_audit.support.memo import Memo

SETS = np.eye(4, dtype=bool)


def test_an_item_is_scored_once_for_each_data_set():
    memo = Memo()

    def newly_scored(split, sets):
        asked = []
        found = memo.scores(split, sets, lambda new: asked.extend(new) or new.argmax(axis=1))
        assert found.tolist() == sets.argmax(axis=1).tolist()
        return len(asked)

    assert newly_scored("a", SETS[[0, 1, 2, 1]]) == 3
    assert newly_scored("a", SETS[::-1]) == 1
    assert newly_scored("a", SETS) == 0
    assert newly_scored("b", SETS) == 4

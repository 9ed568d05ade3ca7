import numpy as np
import pytest

from builders import Function
from xai_audit.core.evaluator import Evaluator
from xai_audit.support.errors import InputError

WEIGHTS = np.array([1.0, 10.0, 100.0])


@pytest.mark.parametrize("batch_rows", [1, 3, 7, 1000])
def test_a_question_broadcasts_and_is_cut_into_batches(batch_rows):
    rng, sizes = np.random.default_rng(0), []
    rows, background = rng.normal(size=(5, 1, 1, 3)), rng.normal(size=(2, 3))
    masks = rng.random((4, 1, 3)) < 0.5
    evaluator = Evaluator(Function(lambda x: sizes.append(len(x)) or x @ WEIGHTS), batch_rows * 24)
    answers = evaluator.ask(rows, masks, background)
    np.testing.assert_allclose(answers[..., 0], np.where(masks, background, rows) @ WEIGHTS)
    assert max(sizes) <= batch_rows
    assert (evaluator.calls, evaluator.model_rows) == (len(sizes), 5 * 4 * 2)


def test_varying_a_column_asks_only_about_changed_rows():
    rows = np.array([[1, 0, 0], [2, 0, 1], [np.nan, 1, 0]])
    evaluator = Evaluator(Function(lambda x: np.nan_to_num(x, nan=-1) @ WEIGHTS))
    outputs, vary = evaluator.around(rows)
    answers = vary(0, np.array([[2.0], [np.nan]]))
    assert outputs[:, 0].tolist() == [1, 102, 9]
    assert answers[..., 0].tolist() == [[2, 102, 12], [-1, 99, 9]]
    assert evaluator.model_rows == 3 + 4


def test_an_undefined_output_stops_the_work():
    with pytest.raises(InputError, match="NaN"):
        Evaluator(Function(lambda x: x[:, 0])).predict(np.array([[np.nan]]))

import itertools

import numpy as np
import pytest
import torch
from pytorch_grad_cam.metrics.road import NoisyLinearImputer
from xai_audit.core.subsets import distinct_sets, removal_counts, removal_sets
from xai_audit.metrics._feature_removal import removal_scores

from builders import Function, split_of
from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.image.road import impute
from xai_audit.image.views import MappedImage, Memo, smooth_noise
from xai_audit.metrics import _pixel_removal
from xai_audit.metrics.removal import deletion_auc, insertion_auc
from xai_audit.verdict.evidence import gather


def test_deletion_and_insertion_of_a_sum_have_their_closed_form():
    """A removed sign differs from its stand-in half of the time, in both ways of removing."""
    x = np.array(list(itertools.product([-1.0, 1.0], repeat=2)) * 2000)
    sets = distinct_sets([np.array([0, 1])], removal_sets)
    scores = removal_scores(split_of(x, x[:, 0]), Function(lambda x: x @ [3, 1]), sets, 0, 10**8)
    attributions = [
        Attribution("only", m, Explanation(np.array(v)))
        for m, v in (("right", [2, 1]), ("wrong", [1, 2]))
    ]
    evidence = gather(["x0", "x1"], attributions, removals=[scores])
    both = (4 + 3.25) / 2
    for metric, right, wrong in ((deletion_auc, 3, 1), (insertion_auc, 1, 3)):
        found = [values.item() for values in metric.function(evidence)[0].values.values()]
        assert found == pytest.approx([right / 2 + both / 4, wrong / 2 + both / 4], abs=0.03)


def test_there_are_at_most_ten_steps():
    assert removal_counts(3).tolist() == [0, 1, 2, 3]
    assert removal_counts(25).tolist() == [0, 3, 5, 8, 10, 13, 15, 18, 20, 23, 25]


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("shape", [(64, 64), (37, 50)])
def test_imputation_is_the_librarys(share, shape):
    rng = np.random.default_rng(0)
    pixels, heat = rng.random((3, *shape), dtype=np.float32), smooth_noise(shape, rng)
    removed = heat > np.quantile(heat, 1 - share)
    expected = NoisyLinearImputer(noise=0)(torch.tensor(pixels), torch.tensor(~removed * 1.0))
    np.testing.assert_allclose(impute(pixels, removed), expected, atol=1e-3)


def test_every_map_loses_equal_areas_even_a_flat_one(monkeypatch):
    areas = []
    monkeypatch.setattr(_pixel_removal, "impute", lambda x, mask: areas.append(mask.mean()) or x)
    image = MappedImage("", 0, 0, 1, np.array([np.zeros((4, 4)), np.eye(4)]), None)
    _pixel_removal.removal_curves(
        lambda x: np.ones((len(x), 2)),
        np.ones((3, 20, 20)),
        image,
        Memo(),
        steps=3,
        random_maps=1,
        seed=0,
    )
    assert areas == [0.25, 0.5, 0.75, 0.75, 0.5, 0.25] * 3

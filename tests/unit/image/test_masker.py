import numpy as np
import pytest
import torch
from PIL import Image
from pytorch_grad_cam.metrics.road import NoisyLinearImputer

from benchmarks.plain_cam import METHODS
from image_cases import PHOTOS, architecture, explained, masker_for, model_of
from networks import SIZE, Halves, patch_finder
from xai_audit.common.options import JudgeOptions
from xai_audit.core.attribution import Attribution, Explanation
from xai_audit.image import road
from xai_audit.image.road import impute
from xai_audit.image.views import enlarged, smooth_noise
from xai_audit.metrics._judging import Judge
from xai_audit.support.memo import Memo


def test_the_raw_pixels_are_masked_and_equal_maps_are_scored_once():
    module, passes, memo = architecture("resnet50"), [], Memo()
    model = model_of(module, size=64)
    module.register_forward_hook(lambda _, inputs, __: passes.append(len(inputs[0])))

    def completed():
        masker = masker_for(model, model.pixels(model.image("china.jpg")), 3, memo=memo)
        return masker.completed(explained(masker, METHODS))

    found = completed()[1]
    assert sum(passes) == 1 + 4
    completed()
    assert sum(passes) == 1 + 4 + 1
    raw = np.moveaxis(np.float32(Image.open(PHOTOS / "china.jpg").resize((64, 64))), 2, 0)
    both = np.array([raw, raw * enlarged(found.explanation.map, (64, 64))])
    before, after = module.cpu()(torch.from_numpy(both / 127.5 - 1))[:, 3].tolist()
    assert found.change == pytest.approx(100 * abs(after - before) / abs(before), rel=1e-3)


def test_huangs_figure_4(monkeypatch):
    model, layer = model_of(Halves()), np.ones((3, 4, 4))
    monkeypatch.setattr(model.network, "look", lambda *_: (np.array([7.5674, 0]), layer, layer))
    monkeypatch.setattr(model.network, "logits", lambda _: np.array([[5.4336, 0]]))
    masker = masker_for(model, np.ones((3, SIZE, SIZE)), 0)
    (found,) = masker.completed(explained(masker, ["grad_cam"]))
    assert round(found.change, 2) == 28.20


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
    monkeypatch.setattr(road, "impute", lambda x, mask: areas.append(mask.mean()) or x)
    masker = masker_for(model_of(patch_finder()), np.ones((3, SIZE, SIZE)), 0)
    maps = {"flat": np.zeros((4, 4)), "diagonal": np.eye(4)}
    said = [Attribution("one", m, Explanation(one), seen=True) for m, one in maps.items()]
    Judge(masker, JudgeOptions(steps=3)).of_rows(said)
    assert sorted(areas) == sorted([0.125, 0.5, 0.875] * 4)

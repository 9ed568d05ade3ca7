import copy
import gc
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from pytorch_grad_cam.utils.reshape_transforms import vit_reshape_transform

from benchmarks.plain_cam import METHODS
from image_cases import architecture, explained, masker_for, model_of
from networks import SIZE, Halves, patch_finder, planted
from xai_audit.image.views import enlarged, scaled
from xai_audit.methods.cam import eigen_cam, grad_cam
from xai_audit.support.errors import InputError


def view_of(activations, gradients):
    return SimpleNamespace(activations=activations, gradients=gradients, shape=(4, 4))


def maps_of(model, pixels, label, names=METHODS, image="one"):
    found = explained(masker_for(model, pixels, label, image), names)
    return np.array([one.explanation.map for one in found])


@pytest.mark.parametrize(
    ("name", "layer", "reshape"),
    [
        ("resnet50", "layer4", None),
        ("vit_tiny_patch16_224", "blocks.1.norm1", vit_reshape_transform),
    ],
)
def test_each_map_is_the_librarys(name, layer, reshape):
    model = model_of(copy.deepcopy(module := architecture(name)), size=224)
    assert model.network.layer == layer
    pixels = model.pixels(model.image("china.jpg"))
    logits, maps = model.predict(pixels[None]), maps_of(model, pixels, None)
    given = torch.from_numpy(2 * pixels[None] - 1).contiguous(memory_format=torch.channels_last)
    for (method, library), found in zip(METHODS.items(), maps, strict=True):
        with library(module, [module.get_submodule(layer)], reshape) as cam:
            expected = [cam(given, [ClassifierOutputTarget(logits.argmax())])[0]]
            if method == "eigen_cam":
                raw = cam.get_cam_image(
                    *[None] * 3, cam.activations_and_grads.activations[0].numpy(), None, False
                )
                expected.append(enlarged(scaled(-raw[0]), (224, 224)))
        assert found.any() or name != "resnet50"
        assert min(np.abs(enlarged(found, (224, 224)) - one).max() for one in expected) < 1e-4, (
            method
        )


def test_a_layer_without_a_gradient_is_refused_and_one_that_works_is_named():
    module = architecture("vit_tiny_patch16_224")
    with pytest.raises(
        InputError, match=r"'norm' gets no gradient.* `layer: blocks.1.norm1` works"
    ):
        model_of(module, size=224, layer="norm")
    with pytest.raises(InputError, match=r"no layer 'block.1'. Did you mean 'blocks.1'"):
        model_of(module, size=224, layer="block.1")


def test_gradient_methods_find_a_planted_patch_and_the_controls_do_not():
    names = [*(name for name in METHODS if name != "eigen_cam"), "random", "centre_blob"]
    model, hits = model_of(patch_finder()), []
    for number, (pixels, label, inside) in enumerate(zip(*planted(20, seed=1), strict=True)):
        maps = maps_of(model, pixels, label, names, str(number))
        hits.append([inside.flat[enlarged(one, inside.shape).argmax()] for one in maps])
    assert (np.mean(hits, axis=0)[:-2] == 1).all() and (np.mean(hits, axis=0)[-2:] <= 0.3).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_eigen_cams_peak_stays_in_the_hot_corner_under_either_sign(sign, monkeypatch):
    eigh, hot = np.linalg.eigh, np.zeros((4, 4))
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: (eigh(matrix)[0], sign * eigh(matrix)[1]))
    hot[3, 0] = 1
    for channels in (3, 30):
        activations = np.arange(1.0, channels + 1)[:, None, None] * hot
        np.testing.assert_allclose(
            scaled(eigen_cam.function(view_of(activations, activations))), hot, atol=1e-6
        )


def test_an_empty_map_is_finite_zeros():
    activations = 1 + np.random.default_rng(0).random((3, 4, 4))
    found = scaled(grad_cam.function(view_of(activations, -np.ones((3, 4, 4)))))
    assert enlarged(found, (8, 8)).tolist() == np.zeros((8, 8)).tolist()


def test_a_frozen_network_gives_the_same_maps_and_nothing_is_left_behind():
    pixels, free, frozen = planted(1)[0][0], patch_finder(), patch_finder().requires_grad_(False)
    models = [model_of(module) for module in (free, frozen)]
    np.testing.assert_array_equal(*(maps_of(model, pixels, 0) for model in models))

    def tensors():
        gc.collect()
        return sum(type(thing) is torch.Tensor for thing in gc.get_objects())

    before = tensors()
    for _ in range(200):
        maps_of(models[0], pixels, 0)
    assert tensors() <= before and torch.is_grad_enabled()
    assert all(p.requires_grad and p.grad is None for p in free.parameters())
    assert not any(p.requires_grad for p in frozen.parameters())
    assert not any(layer._forward_hooks for layer in free.modules())


def test_of_one_logit_class_1_lights_the_left_and_class_0_the_right():
    model, white = model_of(Halves()), np.ones((3, SIZE, SIZE))
    right, left = (maps_of(model, white, label, ["hires_cam"])[0] for label in (0, 1))
    np.testing.assert_allclose([left[0], right[0]], [[1, 1, 0, 0], [0, 0, 1, 1]], atol=1e-6)

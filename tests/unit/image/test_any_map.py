import numpy as np
import pytest
import timm
import torch
import torchvision
from captum import attr
from PIL import Image
from torch import nn

from networks import SIZE, patch_finder, planted, write_planted
from xai_audit import InputError, audit
from xai_audit.image.views import resized

SPOT = np.s_[..., 4:12, 20:28]
PIXELS = torch.tensor(np.random.default_rng(0).random((100, 3, SIZE, SIZE), np.float32) / 2)
PIXELS[:, 0][SPOT] += 0.5
PIXELS[:, :, 22:26] = 1


class OnePatch(nn.Module):
    """It sees how red one patch near a corner is, and has no layer that is a grid."""

    def __init__(self):
        super().__init__()
        self.head = nn.Linear(3, 2, bias=False)
        self.head.weight.data = torch.tensor([[0.0, 4, 5], [9, 0, 0]])

    def forward(self, x):
        return self.head(x[SPOT].mean(dim=(2, 3)))


def standings(result):
    return result.standings.query("question == 'rows'").set_index("method")


def test_maps_that_find_the_patch_win_and_edges_and_the_blob_do_not():
    result = audit(OnePatch(), PIXELS, budget=20_000, steps=2)
    found, verdict = standings(result), result.verdict["rows"]
    assert "grad_cam" not in found.index and "rise" not in found.index and verdict["recommended"]
    assert (found.value[["saliency", "integrated_gradients", "occlusion"]] > 85).all()
    assert (found.value[["edges", "centre_blob", "random"]] < 40).all()


def test_neither_a_coarse_map_nor_its_noisy_full_size_copy_wins_by_its_grain():
    pixels, labels, inside = planted(16, seed=2)
    rng, larger = np.random.default_rng(0), nn.Sequential(nn.AvgPool2d(7), patch_finder())
    coarse = inside[:, ::8, ::8] + rng.random((16, 4, 4))
    noisy = np.array([resized(one, (224, 224)) for one in coarse])
    noisy += rng.normal(0, noisy.std() / 2, noisy.shape)
    images = torch.tensor(pixels).repeat_interleave(7, 2).repeat_interleave(7, 3)
    given = {"coarse": coarse, "noisy": noisy}
    found = standings(audit(larger, images, labels, attributions=given, methods=["random"])).value
    assert abs(found["coarse"] - found["noisy"]) < 5 and found["random"] < 30


def test_a_map_that_ignores_the_class_is_named_and_not_recommended():
    def brightness(view):
        assert view.model(view.inputs).shape == (1, 2) and view.target == int(view.name) % 2
        return view.pixels.max(axis=0)

    pixels, labels, _ = planted(30, seed=2)
    result = audit(patch_finder(), torch.tensor(pixels), labels, methods=[brightness, "grad_cam"])
    assert (
        list(result.verdict["caveats"]) == ["brightness"] and "brightness" in result._repr_html_()
    )
    assert result.verdict["rows"]["recommended"] == "grad_cam"


def test_pixel_methods_equal_captums():
    module, image = patch_finder(), PIXELS[:1].clone().requires_grad_()

    def log_odds(x):
        return module(x).diff()[:, 0]

    expected = {
        "saliency": attr.Saliency(log_odds).attribute(image),
        "input_x_gradient": attr.InputXGradient(log_odds).attribute(image),
        "integrated_gradients": attr.IntegratedGradients(log_odds).attribute(image, n_steps=32),
        "occlusion": attr.Occlusion(log_odds).attribute(image, (3, 5, 5), (3, 2, 2)),
    }
    maps = audit(module, image, [1], methods=list(expected), metrics=[]).maps
    for method, wanted in expected.items():
        whole = wanted[0].sum(0).detach()
        np.testing.assert_allclose(maps[method]["0"], whole / whole.abs().max(), atol=1e-3)


def test_rise_peaks_on_the_patch():
    found = audit(OnePatch(), PIXELS[:1], methods=["rise"], metrics=[]).maps["rise"]["0"]
    assert found[SPOT].max() == found.max() and abs(found[16:, :16].mean()) < 0.1


def test_rollout_is_the_product_of_a_vision_transformers_attention():
    torch.manual_seed(0)
    sizes = {"img_size": SIZE, "patch_size": 8, "embed_dim": 12, "depth": 2, "num_heads": 2}
    module, layers = timm.models.VisionTransformer(num_classes=3, **sizes).eval(), []
    for block in module.blocks:
        block.attn.qkv.weight.data *= 30
    found = audit(module, PIXELS[:1], methods=["attention_rollout"], metrics=[]).maps
    for block in module.blocks:
        block.attn.fused_attn = False
        block.attn.attn_drop.register_forward_hook(lambda _, __, a: layers.append(a[0].mean(0)))
    module(PIXELS[:1])
    cells = ((layers[1] + torch.eye(17)) @ (layers[0] + torch.eye(17)))[0, 1:].reshape(4, 4)
    wanted = resized((cells / cells.max()).detach().numpy(), (SIZE, SIZE))
    np.testing.assert_allclose(found["attention_rollout"]["0"], wanted, atol=1e-3)
    other = torchvision.models.VisionTransformer(SIZE, 8, 2, 2, 12, 12, num_classes=3)
    assert "attention_rollout" in audit(other, PIXELS[:1], metrics=[], budget=1).maps


def test_boxes_masks_and_maps_go_through_the_models_crop(tmp_path):
    def crop(image):
        return torchvision.transforms.functional.to_tensor(image.resize((64, 32)))[..., 16:48]

    for folder in ("photos", "masks", "maps"):
        (tmp_path / folder).mkdir()
    Image.new("RGB", (128, 64), "red").save(tmp_path / "photos/a.png")
    (mask := np.zeros((64, 128), np.uint8))[:32, :64] = 1
    Image.fromarray(mask).save(tmp_path / "masks/a.png")
    np.save(tmp_path / "maps/a.npy", mask)
    (tmp_path / "boxes.csv").write_text("file,left,top,right,bottom\na.png,0,0,64,32\n")
    methods = [{"name": "imported", "file": str(tmp_path / "maps")}, lambda view: np.ones((5, 9))]
    methods[1].__name__ = "flat"
    for marks in ({"boxes": str(tmp_path / "boxes.csv")}, {"masks": str(tmp_path / "masks")}):
        result = audit((OnePatch(), crop), tmp_path / "photos", methods=methods, **marks)
        found = result.scores.pivot_table("value", "method", "metric")
        assert found.mass_inside.tolist() == pytest.approx([0.25, 1], abs=0.02)
        assert found.pointing_game.tolist() == [0.25, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "missing"),
        (b"", "empty"),
        (np.empty((0, 3)), "empty"),
        ([[np.nan]], "NaN"),
        ([1], "shape"),
    ],
)
def test_a_faulty_map_is_named(tmp_path, content, cause):
    write_planted(tmp_path / "photos", 2)
    np.save(tmp_path / "0.npy", np.eye(3))
    if content is not None:
        file = tmp_path / "1.npy"
        file.write_bytes(content) if isinstance(content, bytes) else np.save(file, content)
    methods = [{"name": "imported", "file": str(tmp_path)}]
    with pytest.raises(InputError, match=rf"1\.npy.*{cause}"):
        audit(patch_finder(), tmp_path / "photos", methods=methods, size=SIZE)


def test_pillows_images_give_what_their_tensor_does(tmp_path):
    bytes_ = (255 * planted(3)[0]).astype(np.uint8)
    images = [Image.fromarray(np.moveaxis(one, 0, 2)) for one in bytes_]
    settings = {"methods": ["grad_cam", "saliency"], "size": SIZE}
    first = audit(patch_finder(), images, **settings)
    second = audit(patch_finder(), torch.tensor(bytes_ / 255), **settings)
    np.testing.assert_allclose(first.row_fidelity.gain, second.row_fidelity.gain, 1e-4)
    assert (first.explain(images, "saliency")["1"] == first.maps["saliency"]["1"]).all()
    saved = np.load(first.save(tmp_path).with_name("maps") / "1.npz")
    assert saved["maps"].shape == (3, 1, 8, 8) and saved["pixel_maps"].shape == (3, 1, 32, 32)


def test_a_map_of_the_files_size_keeps_its_small_values_and_classes_are_not_summed():
    image, (given := np.zeros((64, 64)))[:32, 32:] = Image.new("RGB", (64, 64)), 1
    given[60:62, :2] = 6000
    settings = {"methods": [], "metrics": [], "size": SIZE}
    found = audit(OnePatch(), [image], attributions={"m": [given]}, **settings).maps["m"]["0"]
    assert found[8, 24] > 0 == found[8, 8]
    with pytest.raises(InputError, match="pick the explained one"):
        audit(OnePatch(), [image], attributions={"m": np.ones((1, 3, 8, 8, 2))}, **settings)


def test_a_transform_need_not_resize():
    model = patch_finder().double(), torchvision.transforms.ToTensor()
    result = audit(model, [Image.new("RGB", (SIZE, SIZE), "red")], methods=["grad_cam"])
    assert result.maps["grad_cam"]["0"].shape == (8, 8)


def test_a_module_that_counts_on_the_usual_layout_gets_it():
    class Viewing(nn.Module):
        def forward(self, x):
            return x.view(len(x), -1)[:, :2]

    found = audit(Viewing(), PIXELS[:1], [0], methods=["saliency"], metrics=[]).maps["saliency"][
        "0"
    ]
    assert np.flatnonzero(found).tolist() == [0, 1]

import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from PIL import Image

from xai_audit.models.downloads import TORCHVISION_FILE
from xai_audit.models.vision.network import Network
from xai_audit.models.vision.sources import load_classifier

IMAGE = Image.fromarray(np.random.default_rng(0).integers(256, size=(90, 120, 3), dtype=np.uint8))


def from_timm(folder, name):
    module = timm.create_model(name).eval()
    timm.models._hub.save_for_hf(module, folder, safe_serialization=True)
    return {}, module(
        timm.data.create_transform(**timm.data.resolve_model_data_config(module))(IMAGE)[None]
    )


def from_torchvision(folder, name):
    module = torchvision.models.get_model(name).eval()
    torch.save(module.state_dict(), folder / TORCHVISION_FILE)
    transform = torchvision.models.get_model_weights(name).DEFAULT.transforms()
    return {"torchvision": name}, module(transform(IMAGE)[None])


def from_transformers(folder, _):
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    module = transformers.ViTForImageClassification(
        transformers.ViTConfig(image_size=48, **sizes)
    ).eval()
    processor = transformers.ViTImageProcessor(
        size={"height": 48, "width": 48}, image_mean=[0.2, 0.4, 0.6]
    )
    for part in (module, processor):
        part.save_pretrained(folder)
    return {}, module(**processor(IMAGE, return_tensors="pt")).logits


@pytest.mark.parametrize(
    ("make", "name", "layer", "grid"),
    [
        (from_timm, "convnext_atto", "norm_pre", (7, 7)),
        (from_torchvision, "resnet18", "layer4", (7, 7)),
        (from_transformers, "vit", ".1.layernorm_before", (3, 3)),
    ],
)
def test_a_model_predicts_as_its_own_library_does(tmp_path, make, name, layer, grid):
    source, expected = make(tmp_path, name)
    network = Network(load_classifier(source, tmp_path))
    logits, activations, _ = network.look(pixels := network.pixels(IMAGE))
    np.testing.assert_allclose(logits, expected[0].detach(), atol=1e-4)
    assert network.layer.endswith(layer) and activations.shape[1:] == grid
    assert -1e-6 < pixels.min() < pixels.max() < 1 + 1e-6

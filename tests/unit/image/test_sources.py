import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from PIL import Image

from networks import Halves, patch_finder, planted
from xai_audit.common.scores import log_odds
from xai_audit.image.network import Network
from xai_audit.image.sources import Classifier, load_classifier
from xai_audit.networks.downloads import TORCHVISION_FILE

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


@pytest.mark.parametrize("single", [True, False])
@pytest.mark.parametrize("probabilities", [True, False])
def test_one_output_or_two_as_logits_or_probabilities_give_the_same_log_odds(single, probabilities):
    module, pixels = patch_finder(), planted(4)[0] / 4
    expected = np.diff(module(torch.from_numpy(pixels)).detach())[:, 0]
    if single:
        module.append(difference := torch.nn.Linear(2, 1, bias=False))
        difference.weight.data = torch.tensor([[-1.0, 1.0]])
    if probabilities:
        module.extend(
            [torch.nn.Sigmoid(), torch.nn.Flatten(0)] if single else [torch.nn.Softmax(1)]
        )
    network = Network(
        Classifier(module, lambda i: np.asarray(i.resize((32, 32))).T / 255, from_library=False)
    )
    np.testing.assert_allclose(log_odds(network.logits(pixels))[:, 1], expected, atol=1e-3)


def test_a_module_with_a_tensor_that_cannot_be_moved_runs_on_the_cpu_and_says_so(monkeypatch):
    monkeypatch.setattr("xai_audit.image.network.choose_device", lambda: torch.device("meta"))
    module, mean = Halves(), torch.zeros(3, 1, 1)
    module.register_forward_pre_hook(lambda _, given: given[0] - mean)
    classifier = Classifier(module, lambda i: np.asarray(i.resize((32, 32))).T / 255, [], False)
    assert Network(classifier).logits(planted(4)[0]).shape == (4, 2)
    assert classifier.notes == ["The module fails on the GPU, so it ran on the CPU."]

"""Maps of any kind: judging them, the gradient methods, and the table of docs/images.md."""

import time

import numpy as np
from PIL import Image

import xai_audit
from benchmarks.images import RESNET, photographs
from benchmarks.runs import run_study
from benchmarks.timing import CORES, Comparison, by_turns, time_within
from benchmarks.words import standings_of
from xai_audit.image.views import resized, smooth_noise
from xai_audit.settings.study import GRADIENT_METHODS


def _network_and_images(data, count):
    import timm
    import torch

    model = timm.create_model(f"hf-hub:{RESNET}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    files = sorted(photographs(data).glob("*.jp*"))[:count]
    images = torch.stack([transform(Image.open(file).convert("RGB")) for file in files])
    torch.set_num_threads(CORES)
    with torch.no_grad():
        return model, images, model(images).argmax(dim=1)


def judging(data):
    """Ours includes Huang's prediction change, and copying and trying the network."""
    from pytorch_grad_cam.metrics.road import ROADLeastRelevantFirst, ROADMostRelevantFirst
    from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

    model, images, classes = _network_and_images(data, 4)
    rng = np.random.default_rng(0)
    maps = {name: np.array([smooth_noise((224, 224), rng) for _ in images]) for name in "abc"}
    targets = list(map(ClassifierOutputTarget, classes))

    def theirs():
        for own in maps.values():
            for percent in (10, 32.5, 67.5, 90):
                for metric in (ROADMostRelevantFirst, ROADLeastRelevantFirst):
                    metric(percent)(images, own, targets, model)

    def ours():
        started, settings = time.perf_counter(), {"methods": [], "metrics": ["row_fidelity"]}
        with time_within(type(model), "forward") as passes:
            xai_audit.audit(model, images, attributions=maps, progress=False, **settings)
        return sum(passes) / CORES / (time.perf_counter() - started)

    (peer, _), (seconds, share) = by_turns(theirs, ours, rounds=1)
    work = "Three maps of 4 images at four areas and both ends, ResNet50"
    yield Comparison(work, "pytorch-grad-cam's ROAD", peer, seconds, f"model {share:.0%}")


def gradients(data):
    import torch
    from captum import attr

    model, images, classes = _network_and_images(data, 2)

    def output(x, own):
        logits = model(x)
        return logits[:, own] - logits.index_fill(1, torch.tensor(own), -torch.inf).logsumexp(dim=1)

    def theirs():
        found = []
        for x, own in zip(images[:, None].clone().requires_grad_(), classes, strict=True):
            how = {"additional_forward_args": int(own)}
            attr.Saliency(output).attribute(x, **how)
            attr.InputXGradient(output).attribute(x, **how)
            integrated = attr.IntegratedGradients(output)
            found.append(
                integrated.attribute(x, n_steps=32, internal_batch_size=4, **how)[0].sum(0)
            )
            noisy = attr.NoiseTunnel(attr.Saliency(output))
            noisy.attribute(x, nt_samples=16, nt_samples_batch_size=4, stdevs=0.5, **how)
            for _ in range(4):
                attr.GradientShap(output).attribute(x, 0 * images, 4, **how)
        return [(one / one.abs().max()).detach().numpy() for one in found]

    def ours():
        settings = {"methods": list(GRADIENT_METHODS), "metrics": [], "progress": False}
        return xai_audit.audit(model, images, **settings).maps["integrated_gradients"]

    (peer, expected), (seconds, found) = by_turns(theirs, ours, rounds=1)
    alike = min(
        np.corrcoef(found[str(n)].ravel(), one.ravel())[0, 1] for n, one in enumerate(expected)
    )
    check = f"Integrated Gradients correlate at {alike:.2f}"
    yield Comparison("Five gradient methods, 2 images, ResNet50", "Captum", peer, seconds, check)


def grain(data):
    """Grad-CAM beside its copy at full size, with noise of half its own spread."""
    model, images, _ = _network_and_images(data, 12)
    coarse = xai_audit.audit(model, images, methods=["grad_cam"], metrics=[], progress=False).maps
    whole = np.array([resized(coarse["grad_cam"][str(n)], (224, 224)) for n in range(len(images))])
    noisy = whole + np.random.default_rng(0).normal(0, whole.std() / 2, whole.shape)
    settings = {"methods": ["grad_cam"], "metrics": ["row_fidelity"], "progress": False}
    scores = xai_audit.audit(model, images, attributions={"noisy": noisy}, **settings).scores
    yield ", ".join(f"{one.method} {one.value:.1f}%" for one in scores.itertuples())


def resnet(data):
    if data:
        study = {"kind": "image", "data": str(photographs(data)), "model": RESNET}
        study["methods"] = [
            *("grad_cam", "grad_cam_plus_plus", "eigen_cam", "saliency", "input_x_gradient"),
            *("integrated_gradients", "random", "centre_blob", "edges"),
        ]
        run = run_study(study | {"boxes": str(data / "images/boxes.csv")})
        yield from standings_of(run, "randomisation_last_layer", "pointing_game", "mass_inside")


BENCHMARKS = {"judging": judging, "gradients": gradients, "grain": grain, "resnet": resnet}

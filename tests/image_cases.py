"""A module and one image, as the stages of an audit see them."""

from pathlib import Path

import numpy as np
import sklearn.datasets
import timm
import torch

from networks import SIZE
from xai_audit.config.catalogue import all_methods
from xai_audit.image.masker import PixelMasker
from xai_audit.image.model import ImageModel, Loaded
from xai_audit.image.network import Network
from xai_audit.image.sources import Classifier
from xai_audit.image.stages import split_of
from xai_audit.image.views import ImageList
from xai_audit.methods.case import Case

PHOTOS = Path(sklearn.datasets.__file__).with_name("images")


def architecture(name):
    torch.manual_seed(0)
    options = {"zero_init_last": False} if name == "resnet50" else {"depth": 2}
    module = timm.create_model(name, num_classes=10, **options)
    module.train()(torch.randn(2, 3, 224, 224))
    return module


def model_of(module, size=SIZE, layer=None):
    """A tiny module gets pixels from 0 to 1, and a larger one from -1 to 1."""

    def transform(image):
        pixels = np.moveaxis(np.asarray(image.resize((size, size)), dtype=np.float32), 2, 0)
        return pixels / 127.5 - 1 if size > SIZE else pixels / 255

    network = Network(Classifier(module, transform), layer)
    model = ImageModel({}, None, layer, [], ImageList(str(PHOTOS), [], None, []))
    model._loaded = Loaded(network, {}, list(map(str, range(network.classes))), [])
    return model


def masker_for(model, pixels, label, name="one", **options):
    masker = PixelMasker(split_of(name), model, **options)
    masker._pixels, masker._class = pixels, label
    return masker


def explained(masker, names):
    return [all_methods()[name].explain(Case(masker, label=name)) for name in names]

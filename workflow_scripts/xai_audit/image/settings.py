"""A study of an image classifier."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from xai_audit.common.stages import Outline
from xai_audit.settings.base import OneOrMore, Text, Toward, Whole
from xai_audit.settings.sources import (
    Encoding,
    Example,
    Function,
    Source,
    check_readable,
    folder_of,
    function_in,
    path_of,
)
from xai_audit.settings.study import ExplainedStudy
from xai_audit.support.environments import TORCH
from xai_audit.support.errors import InputError

PHOTOGRAPHS = "photographs"
TORCHVISION = "torchvision/"
USUAL_IMAGES = 1000


def _folder(given: Any) -> str | Example:
    if given == {"example": PHOTOGRAPHS}:
        return Example.model_construct(example=PHOTOGRAPHS)
    if not isinstance(given, str) or not given.strip():
        raise ValueError(f"expected a folder or {{example: {PHOTOGRAPHS}}}, but found {given!r}.")
    return given


def _classifier(given: Any) -> str | Function:
    if not isinstance(given, str) or not given.strip() or given.endswith((".py", ".pt", ".pth")):
        raise ValueError(
            f'expected a name on the hub, a folder or "file.py:build", but found {given!r}.'
        )
    return function_in(given) or given


class ImageStudy(ExplainedStudy):
    """A PyTorch image classifier, explained by class activation maps. Each image is one data set,
    and `explain_rows` is how many are sampled: 1,000 by default."""

    default_methods = (
        *("grad_cam", "eigen_cam", "grad_cam_plus_plus", "grad_cam_elementwise", "xgrad_cam"),
        *("hires_cam", "random", "centre_blob"),
    )

    extras = (TORCH,)
    prepared_by = ("data", "sample_size", "labels", "encoding", "model")
    trained_by = ("model", "size", "layer", "classes")

    kind: Literal["image"]
    data: Annotated[str | Example, PlainValidator(_folder)]
    """A folder with `labels.csv` (`file,label`), with a subfolder per class, or without labels. Or
    `{example: photographs}`."""
    model: Annotated[str | Function, PlainValidator(_classifier)]
    """A timm or transformers model by hub name or folder, `torchvision/name.WEIGHTS`, or
    `"file.py:build"`."""
    layer: Text | None = None
    """The target layer, as `named_modules` names it. Default: the last that suits."""
    labels: bool = True
    """If false, labels are ignored and the predicted class is explained."""
    toward: Toward = None
    """The class that a map is about: `label` (the default, if there are labels), `predicted`, or a
    class's name."""
    classes: OneOrMore[Text] = []
    """The names of the model's classes, in order. Default: its own."""
    size: Annotated[
        list[Annotated[Whole, Field(ge=2, le=4096)]],
        Field(min_length=2, max_length=2),
        BeforeValidator(lambda v: v if isinstance(v, list) else [v, v]),
    ] = [224, 224]
    """Width and height, for a module of yours that comes without a transform."""
    judge_images: Whole = Field(50, ge=1)
    """How many images serve for fidelity and randomisation."""
    steps: Whole = Field(4, ge=1, le=10)
    """How many areas are deleted, and as many inserted."""
    encoding: Encoding | None = None
    """The encoding of `labels.csv`, if it is not UTF-8."""

    @property
    def sources(self) -> list[Source]:
        return [self.data]

    @cached_property
    def sample_size(self) -> int | None:
        return None if self.explain_rows == "all" else self.explain_rows or USUAL_IMAGES

    @property
    def model_folder(self) -> Path | None:
        return None if isinstance(self.model, Function) else folder_of(self.model)

    @property
    def model_files(self) -> list[Path]:
        model = self.model
        return [path_of(model.file) if isinstance(model, Function) else folder_of(model)]

    @property
    def best_case(self) -> Outline:
        return Outline({"1": [["one", "another"]]})

    def check_files(self, memory_mb: float | None = None) -> None:
        if isinstance(self.data, str) and not path_of(self.data).is_dir():
            raise InputError(f"the folder {self.data} does not exist.")
        if isinstance(self.model, Function):
            check_readable(path_of(self.model.file))

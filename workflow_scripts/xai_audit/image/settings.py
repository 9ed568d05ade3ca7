"""A study of an image classifier."""

from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from xai_audit.common.stages import Need, Outline
from xai_audit.settings.base import OneOrMore, Text, Toward, Whole
from xai_audit.settings.sources import (
    Encoding,
    Example,
    Function,
    Live,
    Source,
    check_readable,
    folder_of,
    function_in,
    path_of,
)
from xai_audit.settings.study import GRADIENT_METHODS, ExplainedStudy
from xai_audit.support.environments import TORCH, Extra
from xai_audit.support.errors import InputError

PHOTOGRAPHS = "photographs"
TORCHVISION = "torchvision/"
USUAL_IMAGES = 1000


def _folder(given: Any) -> str | Example | Live:
    if isinstance(given, Live):
        return given
    if given == {"example": PHOTOGRAPHS}:
        return Example.model_construct(example=PHOTOGRAPHS)
    if not isinstance(given, str) or not given.strip():
        raise ValueError(f"expected a folder or {{example: {PHOTOGRAPHS}}}, but found {given!r}.")
    return given


def _classifier(given: Any) -> str | Function | Live:
    if isinstance(given, Live):
        return given
    if not isinstance(given, str) or not given.strip() or given.endswith((".py", ".pt", ".pth")):
        raise ValueError(
            f'expected a name on the hub, a folder or "file.py:build", but found {given!r}.'
        )
    return function_in(given) or given


class ImageStudy(ExplainedStudy):
    """A PyTorch image classifier, explained by saliency maps. Each image is one data set, and
    `explain_rows` is how many are sampled: 1,000 by default."""

    default_methods = (
        *("grad_cam", "eigen_cam", "grad_cam_plus_plus", "grad_cam_elementwise", "xgrad_cam"),
        *("hires_cam", *GRADIENT_METHODS, "occlusion", "rise", "attention_rollout"),
        *("random", "centre_blob", "edges"),
    )

    trained_by = ("model", "size", "layer", "classes")
    prepared_by = (
        *("data", "sample_size", "labels", "encoding", "boxes", "masks", "model", "trial"),
    )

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
    judge_images: Whole = Field(100, ge=1)
    """How many images serve for fidelity."""
    steps: Whole = Field(4, ge=1, le=10)
    """How many areas are deleted, and as many inserted."""
    encoding: Encoding | None = None
    """The encoding of `labels.csv` and `boxes`, if it is not UTF-8."""
    boxes: Text | None = None
    """A table of `file,left,top,right,bottom`, in each file's own pixels."""
    masks: Text | None = None
    """Instead of `boxes`, a folder of images that are named like yours, and black outside."""

    @property
    def extras(self) -> tuple[Extra, ...]:
        return () if isinstance(self.model, Live) else (TORCH,)

    @property
    def heavy_imports(self) -> tuple[str, ...]:
        return ("timm",) if self.hub_model else ("torch",)

    @property
    def hub_model(self) -> str | None:
        return self.model if isinstance(self.model, str) else None

    @cached_property
    def trial(self) -> tuple[list[int], str | None, int] | None:
        """The size, layer and budget, if the network must be tried to see which methods fit."""
        named = self.methods is not None and not any(isinstance(m, Enum) for m in self.methods)
        return None if named else (self.size, self.layer, self.budget)

    def usual_methods(self, outline: Outline) -> Sequence[str]:
        attends = Need.ATTENTION in outline.allows
        return [name for name in self.default_methods if attends or name != "attention_rollout"]

    @property
    def sources(self) -> list[Source]:
        return [self.data, *filter(None, [self.boxes, self.masks])]

    @cached_property
    def sample_size(self) -> int | None:
        return None if self.explain_rows == "all" else self.explain_rows or USUAL_IMAGES

    @property
    def model_folder(self) -> Path | None:
        return folder_of(self.model) if isinstance(self.model, str) else None

    @property
    def model_files(self) -> list[Path]:
        if isinstance(self.model, Function):
            return [path_of(self.model.file)]
        return [folder] if (folder := self.model_folder) else []

    @property
    def best_case(self) -> Outline:
        marks = [Need.MARKS] if self.boxes or self.masks else []
        allows = Need.LAYER, Need.GRADIENTS, Need.ATTENTION, *marks
        return Outline({"1": [["one", "another"]]}, allows, forms=("image",))

    def check_files(self, memory_mb: float | None = None) -> None:
        if self.boxes and self.masks:
            raise InputError("Give `boxes` or `masks`, but not both.")
        for folder in (self.data, self.masks):
            if isinstance(folder, str) and not path_of(folder).is_dir():
                raise InputError(f"the folder {folder} does not exist.")
        if self.boxes:
            check_readable(path_of(self.boxes))
        if isinstance(self.model, Function):
            check_readable(path_of(self.model.file))

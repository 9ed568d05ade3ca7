"""A study of an image classifier."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from xai_audit.config.base import OneOrMore, Text, Whole
from xai_audit.config.sources import Encoding, Example, Function, Source, function_in
from xai_audit.config.studies import ExplainedStudy
from xai_audit.methods.base import Need
from xai_audit.metrics.base import Requires

PHOTOGRAPHS = "photographs"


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
    classes: OneOrMore[Text] = []
    """The names of the model's classes, in order. Default: its own."""
    size: Annotated[
        list[Annotated[Whole, Field(ge=2, le=4096)]],
        Field(min_length=2, max_length=2),
        BeforeValidator(lambda v: v if isinstance(v, list) else [v, v]),
    ] = [224, 224]
    """Width and height, for a module of yours that comes without a transform."""
    judge_images: Whole = Field(50, ge=1)
    """How many images serve for deletion, insertion and randomisation."""
    steps: Whole = Field(4, ge=1, le=10)
    """How many areas are deleted, and as many inserted."""
    encoding: Encoding | None = None
    """The encoding of `labels.csv`, if it is not UTF-8."""

    @property
    def sources(self) -> list[Source]:
        return [self.data]

    @property
    def allows(self) -> set[Need]:
        return set()

    @property
    def offers(self) -> set[Requires]:
        several = {Requires.TWO_METHODS} if self.compares_methods else set()
        return {
            Requires.TWO_DATASETS,
            Requires.REMOVALS,
            Requires.MAPS,
            Requires.RANDOMISED,
        } | several

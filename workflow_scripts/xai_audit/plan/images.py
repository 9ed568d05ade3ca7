"""The jobs that only an image study has."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xai_audit.config.images import ImageStudy
from xai_audit.config.sources import Example, Function, check_readable, path_of
from xai_audit.core.digests import digest_of_files, sha256
from xai_audit.core.environments import TORCH, Environment, Extra
from xai_audit.core.errors import InputError
from xai_audit.data.image_folder import Listing, list_images
from xai_audit.data.sources import PHOTOGRAPHS
from xai_audit.metrics.base import Requires
from xai_audit.models.downloads import config_of
from xai_audit.models.user_code import files_behind
from xai_audit.plan.explained import ExplainedPlan
from xai_audit.plan.paths import path_of_model
from xai_audit.plan.spec import Spec

USUAL_IMAGES = 1000
# Loading torch takes as long as a dozen images. The second divides the first.
SHARD_IMAGES, JUDGED_SHARD_IMAGES = 250, 50
TORCHVISION = "torchvision/"


class ImagePlan(ExplainedPlan[ImageStudy]):
    @property
    def libraries(self) -> tuple[str, ...]:
        return ("PIL", "timm", "torch", "torchvision", "transformers")

    @cached_property
    def size(self) -> int:
        if isinstance(self.study.data, Example):
            return len(
                [name for names in PHOTOGRAPHS.values() for name in names][: self._sampling["most"]]
            )
        return len(self._listing.images.names)

    @property
    def shards(self) -> list[int]:
        return list(range(1, -(-self.size // SHARD_IMAGES) + 1))

    def judged_shards(self, requirement: Requires) -> list[int]:
        size = min(self.size, self.study.judge_images) * self.study.requires(requirement)
        return list(range(1, -(-size // JUDGED_SHARD_IMAGES) + 1))

    def judged_labels(self, requirement: Requires) -> list[str]:
        return []

    def shard_of(self, judged: str) -> int:
        return (int(judged) - 1) * JUDGED_SHARD_IMAGES // SHARD_IMAGES + 1

    @property
    def installs(self) -> list[Environment | Extra]:
        return [*super().installs, TORCH]

    @property
    def model_files(self) -> list[Path]:
        model = self.study.model
        path = path_of(model.file if isinstance(model, Function) else model)
        return files_behind(path) if isinstance(model, Function) or path.is_dir() else []

    @property
    def model_folder(self) -> Path | None:
        model = self.study.model
        return (
            None if isinstance(model, Function) else (self.model_files or [path_of_model(model)])[0]
        )

    @property
    def model_facts(self) -> dict[str, str]:
        return {"Model": str(self.study.model)}

    @property
    def checksums(self) -> dict[str, str]:
        data = {} if isinstance(self.study.data, Example) else {"The sampled images": self._digest}
        return data | self._checksums_of(self.model_files)

    def check(self, memory_mb: float | None = None) -> None:
        for need in self.installs:
            need.check()
        if self.size < 2 and self.study.metrics and self.study.requires(Requires.TWO_DATASETS):
            raise InputError("The metric stability needs at least 2 images.")
        if isinstance(model := self.study.model, Function):
            check_readable(path_of(model.file))
        elif self.model_files or not model.startswith(TORCHVISION):
            config_of(str(self.model_files[0]) if self.model_files else model)

    def read_images(self) -> Spec:
        digest = "" if isinstance(self.study.data, Example) else self._digest
        return self._spec("check the images", {"sampling": self._sampling, "digest": digest})

    def explain_images(self, shard: str) -> Spec:
        stop = int(shard) * SHARD_IMAGES
        more = {"classes": self.study.classes, "controls": self.controls}
        return self._network_spec("map", stop - SHARD_IMAGES, min(stop, self.size), {}, more)

    def remove_pixels(self, shard: str) -> Spec:
        more = {"random_maps": self.study.random_orders}
        return self._network_spec(
            "remove the pixels of", *self._judged(shard), {"steps": self.study.steps}, more
        )

    def randomise_weights(self, shard: str) -> Spec:
        return self._network_spec("shuffle the weights for", *self._judged(shard), {}, {})

    def collect_images(self) -> Spec:
        return self._spec("collect the prediction changes", {"controls": self.controls})

    def _judged(self, shard: str) -> tuple[int, int]:
        stop = int(shard) * JUDGED_SHARD_IMAGES
        return stop - JUDGED_SHARD_IMAGES, min(stop, self.size, self.study.judge_images)

    def _network_spec(
        self, doing: str, start: int, stop: int, basic: dict[str, Any], more: dict[str, Any]
    ) -> Spec:
        """A map's scores stay valid when only the methods, or what is in `more`, change."""
        model = self.study.model
        source = dict[str, Any]()
        if isinstance(model, Function):
            source = {
                "file": str(path_of(model.file)),
                "function": model.function,
                "size": self.study.size,
            }
        elif model.startswith(TORCHVISION) and not self.model_files:
            source = {"torchvision": model.removeprefix(TORCHVISION)}
        basic = basic | {
            "source": source,
            "layer": self.study.layer,
            "seed": self.seed,
            "start": start,
            "stop": stop,
        }
        basis = self._model_spec(f"{doing} images {start + 1} to {stop}", basic)
        methods = [choice.described for choice in self.methods.values()]
        whole = self._with_methods(basis, list(self.methods), more | {"methods": methods})
        return replace(
            whole, basis=replace(basis, settings=basic | {"classes": self.study.classes})
        )

    @property
    def _sampling(self) -> dict[str, Any]:
        study = self.study
        most = None if study.explain_rows == "all" else study.explain_rows or USUAL_IMAGES
        return {
            "seed": self.seed,
            "most": most,
            "labelled": study.labels,
            "encoding": study.encoding,
        }

    @cached_property
    def _listing(self) -> Listing:
        return list_images(path_of(self.study.data), **self._sampling)

    @cached_property
    def _digest(self) -> str:
        """Of the sample alone, since the folder may hold all of ImageNet."""
        images = self._listing.images
        labels = images.labels or [""] * len(images.names)
        pairs = zip(images.names, labels, strict=True)
        files = {f"{name} {label}": f"{images.folder}/{name}" for name, label in pairs}
        of_the_rest = images.all_labels, self._listing.available, self._listing.notes
        return sha256(repr([digest_of_files(self.name, files), *of_the_rest]))

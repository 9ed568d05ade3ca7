"""From a job's files to a network and its methods."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xai_audit.core.files import load, save
from xai_audit.core.images import ImageList, MappedImage, Memo
from xai_audit.core.job import Job
from xai_audit.core.state import atomically
from xai_audit.methods._image_pass import Mapper, functions_of
from xai_audit.models.vision.network import Network
from xai_audit.models.vision.sources import Classifier, load_classifier


def mapper_of(job: Job) -> tuple[Mapper, Classifier, ImageList]:
    settings = job.settings
    images = load(job.input("images"))
    classifier = load_classifier(settings["source"], next(iter(job.inputs["model"]), None))
    network = Network(classifier, settings["layer"])
    methods = functions_of(settings["methods"])
    return (
        Mapper(network, Path(images.folder), methods, settings["seed"], job.threads),
        classifier,
        images,
    )


@contextmanager
def memo_of(job: Job, output: str) -> Iterator[Memo]:
    """It outlives the job, so that with one more method only that one's maps are scored."""
    path = job.sidecar(output, depends_on=[job.input("images"), *job.inputs["model"]])
    yield (memo := Memo(load(path) if path.exists() else None))
    with atomically({"memo": path}) as temporary:
        save(temporary["memo"], memo.known)


def judged_images(job: Job, listed: ImageList) -> list[MappedImage]:
    wanted = set(listed.names[job.settings["start"] : job.settings["stop"]])
    return [image for image in load(job.input("shard")).images if image.name in wanted]

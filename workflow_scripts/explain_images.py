import numpy as np

from xai_audit.core.files import save
from xai_audit.core.images import Shard
from xai_audit.core.job import Job, run
from xai_audit.methods._image_jobs import mapper_of, memo_of
from xai_audit.models.vision.classes import match_classes


def explain_images(job: Job) -> None:
    settings = job.settings
    mapper, classifier, listed = mapper_of(job)
    known = settings["classes"] or classifier.classes
    folders = bool(listed.labels and listed.names[0].startswith(f"{listed.labels[0]}/"))
    number_of, class_names, notes = match_classes(
        listed.all_labels, known, mapper.network.classes, folders
    )
    own = slice(settings["start"], settings["stop"])
    methods = list(mapper.methods)
    names = listed.names[own]
    classes = [number_of[label] for label in listed.labels[own]] if listed.labels else None
    with memo_of(job, "shard") as memo:
        images, effort = mapper.explain(names, classes or [None] * len(names), memo)
    images = mapper.with_pictures(
        images, [method not in settings["controls"] for method in methods]
    )
    met = {str(n): class_names[n] for image in images for n in (image.explained, image.predicted)}
    save(
        job.outputs["shard"],
        Shard(methods, images, met, mapper.network.layer, effort, classifier.notes + notes),
    )
    with job.outputs["maps"].open("wb") as file:
        np.savez(file, images=names, methods=methods, maps=[image.maps for image in images])


if __name__ == "__main__":
    run(explain_images)

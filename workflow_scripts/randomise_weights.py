import numpy as np

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.methods._image_jobs import judged_images, mapper_of


def randomise_weights(job: Job) -> None:
    mapper, _, listed = mapper_of(job)
    images = judged_images(job, listed)
    found = [mapper.after_shuffling(images, last_layer_only) for last_layer_only in (True, False)]
    save(job.outputs["randomised"], list(np.dstack(found)))


if __name__ == "__main__":
    run(randomise_weights)

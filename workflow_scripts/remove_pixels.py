from xai_audit.core.files import save
from xai_audit.core.images import MappedImage
from xai_audit.core.job import Job, run
from xai_audit.core.parallel import thread_map
from xai_audit.core.progress import Progress
from xai_audit.core.types import Array
from xai_audit.methods._image_jobs import judged_images, mapper_of, memo_of
from xai_audit.metrics._pixel_removal import removal_curves


def remove_pixels(job: Job) -> None:
    mapper, _, listed = mapper_of(job)
    images = judged_images(job, listed)
    options = {name: job.settings[name] for name in ("steps", "random_maps", "seed")}
    progress = Progress(len(images), "images")

    def curves(image: MappedImage) -> Array:
        found = removal_curves(
            mapper.network.logits, mapper.pixels(image.name), image, memo, **options
        )
        progress.advance()
        return found

    with memo_of(job, "removals") as memo:
        save(job.outputs["removals"], thread_map(curves, images, job.threads))


if __name__ == "__main__":
    run(remove_pixels)

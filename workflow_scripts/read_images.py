from dataclasses import replace

from xai_audit.core.files import save
from xai_audit.core.job import Job, run
from xai_audit.data.image_files import check_images
from xai_audit.data.image_folder import list_images


def read_images(job: Job) -> None:
    listing = list_images(job.input("files"), **job.settings["sampling"])
    check_images(listing.images, job.threads)
    save(job.outputs["images"], replace(listing.images, digest=job.settings["digest"]))
    save(job.outputs["overview"], listing.overview)


if __name__ == "__main__":
    run(read_images)

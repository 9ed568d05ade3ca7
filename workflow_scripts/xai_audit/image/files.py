"""Reading an image as a person sees it."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from xai_audit.image.views import ImageList
from xai_audit.support.errors import InputError
from xai_audit.support.parallel import thread_map
from xai_audit.support.progress import Progress

MOST_PIXELS = 80_000_000
# Pillow hands some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")


def read_image(path: Path, behind: str = "white") -> Image.Image:
    """Upright and in RGB, with white behind what is transparent."""
    too_large = f"{path} has more than {MOST_PIXELS:,} pixels. Scale it down, or move it away."
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MOST_PIXELS:
                raise InputError(too_large)
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path} is corrupt, or not an image. Replace it, or move it away."
        ) from error
    return in_rgb(image, behind)


def in_rgb(image: Image.Image, behind: str = "white") -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to 255.
        values = np.asarray(image)
        white = max(values.max(), _white_of(image.mode, values.max()))
        grey = values * (255 / white)
        image = Image.fromarray(np.clip(grey.round(), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, behind), image.convert("RGBA"))
    return image.convert("RGB")


def _white_of(mode: str, brightest: float) -> int:
    if mode == "F":
        return 1
    # Plain integers do not tell their depth.
    return 255 if mode == "I" and brightest <= 255 else 65_535


def check_images(images: ImageList, threads: int) -> None:
    """Read each once, so that every faulty one is named before the long work."""
    progress = Progress(len(images.names), "images")

    def fault(name: str) -> str | None:
        progress.advance()
        try:
            read_image(Path(images.folder, name))
        except InputError as error:
            return str(error)
        return None

    if faults := list(filter(None, thread_map(fault, images.names, threads))):
        if len(faults) > 10:
            faults[10:] = [f"And {len(faults) - 10:,} more."]
        raise InputError("\n".join(faults))

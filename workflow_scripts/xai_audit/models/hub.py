"""Loading a model from a folder like those of the Hugging Face hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xai_audit.core.errors import InputError


def from_pretrained(kind: str, folder: Path, **options: Any) -> Any:
    """Load with one of transformers' Auto classes. No code that comes with a model is run."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(folder):
        return getattr(transformers, kind).from_pretrained(
            folder, trust_remote_code=False, **options
        )


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"The model in {folder} cannot be loaded: {reason}") from error

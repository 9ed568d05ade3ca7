"""Loading a model from a folder like those of the Hugging Face hub."""

from pathlib import Path
from typing import Any

from xai_audit.support.errors import loading


def from_pretrained(kind: str, folder: Path, **options: Any) -> Any:
    """Load with one of transformers' Auto classes. No code that comes with a model is run."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(folder):
        return getattr(transformers, kind).from_pretrained(
            folder, trust_remote_code=False, **options
        )

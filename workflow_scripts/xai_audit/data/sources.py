"""Data that the user names but does not have as a file: downloads and examples."""

from pathlib import Path

from xai_audit.core.errors import InputError

EXAMPLES = ("breast_cancer", "diabetes", "digits", "iris", "wine")


def download(url: str, sha256: str, path: Path) -> None:
    """Fetch to `path`, which exists afterwards only if all of it came and the checksum is right."""
    import pooch
    import requests

    way_forward = "To use a local copy, give its path as `data`."
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "")
        raise InputError(f"{url} answered with HTTP status {status}. {way_forward}") from error
    except requests.RequestException as error:
        raise InputError(
            f"Could not download {url}: the connection failed or broke off "
            f"({type(error).__name__}). {way_forward}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"What {url} sent does not have the checksum {sha256}, and was discarded. {way_forward}"
        ) from error


def write_example(name: str, path: Path) -> None:
    """Write one of the tables that ship inside scikit-learn, with its labels in `target`."""
    from sklearn import datasets

    options = {"scaled": False} if name == "diabetes" else {}
    example = getattr(datasets, f"load_{name}")(as_frame=True, **options)
    if "target_names" in example:
        example.frame["target"] = example.target_names[example.target]
    example.frame.to_csv(path, index=False)

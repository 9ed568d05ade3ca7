"""Data that the user names but does not have as a file: downloads and examples."""

import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

from xai_audit.support.errors import InputError
from xai_audit.support.privacy import public, without_places

EXAMPLES = ("breast_cancer", "diabetes", "digits", "iris", "wine")
PHOTOGRAPHS = {
    "scikit-learn": ["china.jpg", "flower.jpg"],
    "scikit-image": [
        *("astronaut.png", "camera.png", "chelsea.png", "coffee.png"),
        *("motorcycle_left.png", "rocket.jpg"),
    ],
}


def download(url: str, sha256: str, path: Path) -> None:
    """Fetch to `path`, which exists afterwards only if all of it came and the checksum is right."""
    import pooch
    import requests

    way_forward = "To use a local copy, give its path as `data`."
    shown = public(url)
    pooch.get_logger().disabled = True
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "")
        raise InputError(f"{shown} answered with HTTP status {status}. {way_forward}") from None
    except requests.RequestException as error:
        raise InputError(
            f"Could not download {shown}: the connection failed or broke off "
            f"({type(error).__name__}). {way_forward}"
        ) from None
    except ValueError:
        raise InputError(
            f"What {shown} sent does not have the checksum {sha256}, and was discarded. "
            f"{way_forward}"
        ) from None


def write_example(name: str, path: Path) -> None:
    """Write one of the tables that ship inside scikit-learn, with its labels in `target`."""
    from sklearn import datasets

    options = {"scaled": False} if name == "diabetes" else {}
    example = getattr(datasets, f"load_{name}")(as_frame=True, **options)
    if "target_names" in example:
        example.frame["target"] = example.target_names[example.target]
    example.frame.to_csv(path, index=False)


def check_out(url: str, commit: str, folder: Path) -> None:
    """The files of one commit. Git itself verifies them against the commit's hash."""
    steps = (
        ["init", "--quiet"],
        ["fetch", "--quiet", "--depth=1", "--", url, commit],
        ["-c", "core.symlinks=false", "-c", "core.autocrlf=false", "checkout", "--quiet", commit],
    )
    folder.mkdir()
    way_forward = "To use a local copy, give its folder as `data`."
    if not shutil.which("git"):
        raise InputError(f"Fetching {public(url)} needs git. {way_forward}")
    for step in steps:
        done = subprocess.run(
            ["git", f"--git-dir={folder / '.git'}", f"--work-tree={folder}", *step],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            reason = without_places(done.stderr.strip().partition("\n")[0], (url,))
            raise InputError(
                f"Could not fetch {commit} from {public(url)} ({reason}). {way_forward}"
            )
    shutil.rmtree(folder / ".git")


def write_photographs(folder: Path) -> None:
    folder.mkdir()
    for package, names in PHOTOGRAPHS.items():
        for file in metadata.files(package) or []:
            if file.name in names:
                shutil.copyfile(file.locate(), folder / file.name)

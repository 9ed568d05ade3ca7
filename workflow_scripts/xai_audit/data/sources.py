"""Data that the user names but does not have as a file: downloads and examples."""

import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

from xai_audit.core.errors import InputError
from xai_audit.core.state import atomically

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
    with atomically({"table": path}) as temporary:
        example.frame.to_csv(temporary["table"], index=False)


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
        raise InputError(f"Fetching {url} needs git. {way_forward}")
    for step in steps:
        done = subprocess.run(
            ["git", f"--git-dir={folder / '.git'}", f"--work-tree={folder}", *step],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            reason = done.stderr.strip().partition("\n")[0]
            raise InputError(f"Could not fetch {commit} from {url} ({reason}). {way_forward}")
    shutil.rmtree(folder / ".git")


def write_photographs(folder: Path) -> None:
    folder.mkdir()
    for package, names in PHOTOGRAPHS.items():
        for file in metadata.files(package) or []:
            if file.name in names:
                shutil.copyfile(file.locate(), folder / file.name)

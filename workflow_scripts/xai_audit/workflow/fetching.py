"""Getting what a config names but the folder does not hold."""

from pathlib import Path

from xai_audit.image.settings import TORCHVISION
from xai_audit.networks import downloads
from xai_audit.readers import remote as sources
from xai_audit.settings.sources import Download, Example, Repository, folder_of, path_of
from xai_audit.settings.study import Study
from xai_audit.support.state import atomically

type Fetched = Download | Example | Repository | str
"""A text is a network's name."""


def to_fetch(study: Study) -> dict[Path, Fetched]:
    """By the path that each is fetched to, if it is not there yet."""
    model = getattr(study, "model", None)
    named = [s for s in (*study.sources, model) if isinstance(s, Download | Example | Repository)]
    wanted: dict[Path, Fetched] = {path_of(source): source for source in named}
    if name := study.hub_model:
        wanted[folder_of(name)] = name
    return {path: source for path, source in wanted.items() if not path.exists()}


def is_folder(source: Fetched) -> bool:
    if isinstance(source, Example):
        return source.example not in sources.EXAMPLES
    return not isinstance(source, Download)


def fetch_all(study: Study) -> None:
    """Outside a run."""
    for path, source in to_fetch(study).items():
        with atomically(path) as temporary:
            fetch(source, temporary)


def fetch(source: Fetched, path: Path) -> None:
    match source:
        case Download():
            sources.download(source.url, source.sha256, path)
        case Repository():
            sources.check_out(source.git, source.commit, path)
        case Example() if is_folder(source):
            sources.write_photographs(path)
        case Example():
            sources.write_example(source.example, path)
        case _ if source.startswith(TORCHVISION):
            downloads.fetch_from_torchvision(source.removeprefix(TORCHVISION), path)
        case _:
            downloads.fetch_from_hub(source, path)

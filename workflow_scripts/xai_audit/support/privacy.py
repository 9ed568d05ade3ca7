"""Naming a user's files and addresses in results, which are made to be shared."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

_ADDRESS = re.compile(r"\b[a-z][a-z0-9+.-]*://[^\s'\"<>]*[^\s'\"<>.,;:)]", re.IGNORECASE)
# Its first step must exist here, so that a level such as /api/login stays as it is.
_PATH = re.compile(r"(?<![\w.~/])(?:~|\.\.)?(?:/[^\s/'\"<>:,;()]+){2,}")
_FOLDER = re.compile(r"(?<![\w.~/])(?:~|\.\.)?(?:/[^/\n\"<>:]+)+/(?=\S)")
_SECRET = re.compile(
    r"(?i:(?<!max_)token(?!s|iz)|secret|passw|passphrase|pwd|credential|cookie|headers|bearer"
    r"|auth(?!or(?!iz))|(^|[\W_]|api|access)(key|pass|pin|dsn)($|[\W_]))|[a-z]Key"
)


def public(place: str | Path) -> str:
    """An address without credentials or a query, or a path that tells nothing of what lies
    outside the working folder."""
    text = str(place)
    if "://" in text:
        address = urlsplit(text)
        # A link that is shared in secret carries its key in a step of its path.
        *folders, name = PurePosixPath(address.path).parts[1:] or [""]
        path = "/".join(["…", name] if folders else [name])
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}/{path}"
    path_here = Path(text).expanduser() if text.startswith("~/") else Path(text)
    if path_here.is_relative_to(Path.cwd()):
        return str(path_here.relative_to(Path.cwd()))
    if path_here.is_absolute() or ".." in path_here.parts:
        return path_here.name
    return re.sub(r"^[^/]*@(?=[^/]*:)", "", text)


def without_places(text: str, known: tuple[str, ...] = ()) -> str:
    """A message with its addresses and paths made public. `known` paths may hold spaces."""
    for place in sorted(known, key=len, reverse=True):
        text = text.replace(place, public(place))

    def if_real(found: re.Match[str]) -> str:
        first = "/".join(found[0].split("/")[:2])
        return public(found[0]) if Path(first).expanduser().exists() else found[0]

    def if_a_folder(found: re.Match[str]) -> str:
        """A folder's name may hold spaces, so only its being there shows where it ends."""
        exists = Path(found[0].replace("~", str(Path.home()), 1)).is_dir()
        return public(f"{found[0]}_")[:-1] if exists else found[0]

    text = _FOLDER.sub(if_a_folder, _ADDRESS.sub(lambda found: public(found[0]), text))
    return _PATH.sub(if_real, text)


def is_secret(setting: str) -> bool:
    return bool(_SECRET.search(setting))

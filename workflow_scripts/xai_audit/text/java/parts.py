"""Splitting a Java file into its comments, code and imports."""

import tree_sitter
import tree_sitter_java

from xai_audit.support.errors import InputError
from xai_audit.text.java.leaks import Leaks

PARTS = ["comment", "code", "import"]

_JAVA = tree_sitter.Language(tree_sitter_java.language())
_PIECES = tree_sitter.Query(
    _JAVA,
    """
    [(line_comment) (block_comment)] @comment
    (import_declaration) @import
    (package_declaration) @package
    (string_literal) @string
    """,
)

type Pieces = list[tuple[str, str]]
"""A file from start to end, each piece with its kind. All that has no other kind is `code`."""


def pieces_of(source: str, name: str) -> Pieces:
    content = source.encode()
    root = tree_sitter.Parser(_JAVA).parse(content).root_node
    if root.has_error:
        while faulty := [child for child in root.children if child.has_error]:
            root = faulty[0]
        raise InputError(
            f"{name}, line {root.start_point.row + 1}: this is not valid Java. "
            "Mend the file, or move it out of the folder."
        )
    captured = tree_sitter.QueryCursor(_PIECES).captures(root)
    spans = sorted(
        (n.start_byte, n.end_byte, kind) for kind, some in captured.items() for n in some
    )
    pieces, done = [], 0
    for start, end, kind in spans:
        if start >= done:
            pieces += [("code", content[done:start].decode()), (kind, content[start:end].decode())]
            done = end
    return [*pieces, ("code", content[done:].decode())]


def parts_of(pieces: Pieces, leaks: Leaks) -> list[str]:
    """The three parts without `leaks`. Layout is dropped, since it would only use up tokens."""
    parts: dict[str, list[str]] = {part: [] for part in PARTS}
    for kind, text in pieces:
        kept = leaks.remove_from(kind, text)
        if kind in ("comment", "import"):
            parts[kind].append(f"{kept} ")
            kept = " "
        parts["code"].append(kept)
    return [" ".join("".join(part).split()) for part in parts.values()]

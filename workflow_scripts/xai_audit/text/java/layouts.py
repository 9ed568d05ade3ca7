"""Which files of a folder are the corpus, and the label of each."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from xai_audit.readers.delimited import SEPARATORS, records, whole_rows
from xai_audit.readers.text import open_text
from xai_audit.support.digests import visible_files
from xai_audit.support.errors import InputError, count, listing

NOT_VULNERABLE, RARE = "none", "other"
_JULIET = re.compile(r"(CWE(\d+)_.*?)(?:_(bad|good\w*))?\.java")


@dataclass(frozen=True)
class Layout:
    labels: dict[Path, str]
    families: dict[Path, str] = field(default_factory=dict)
    """Files of one family are versions of one test case."""
    notes: list[str] = field(default_factory=list)
    benchmark: bool = True


def layout_of(folder: Path, juliet_cwes: Collection[int], rare_share: float) -> Layout:
    files = sorted(folder / name for name in visible_files(folder) if name.endswith(".java"))
    if not files:
        raise InputError(f"{folder} holds no .java file.")
    if answers := sorted(folder.glob("expectedresults*.csv")):
        return _merge_rare(_owasp(files, answers[-1]), rare_share)
    if 2 * sum(bool(_JULIET.fullmatch(path.name)) for path in files) > len(files):
        return _merge_rare(_juliet(folder, files, juliet_cwes), rare_share)
    for path in files:
        if path.parent == folder or path.name.startswith("BenchmarkTest"):
            raise InputError(
                f"{path} has no label. Put it in a subfolder named for its label. For the OWASP "
                "Benchmark, give the folder that holds expectedresults-1.2.csv."
            )
    return Layout({path: path.relative_to(folder).parts[0] for path in files}, benchmark=False)


def _owasp(files: list[Path], answers: Path) -> Layout:
    known = {}
    with open_text(answers) as file:
        lines = ["\n" if line.lstrip('" ').startswith("#") else line for line in file]
    separator = max(SEPARATORS, key="".join(lines).count)
    for line, cells in whole_rows(answers, records(lines, separator), separator, range(1, 100)):
        _, _, real, cwe, *_ = (cell.strip().lower() for cell in [*cells, "", "", ""])
        if real not in ("true", "false") or not cwe.isdigit():
            raise InputError(f"{answers}, line {line}: expected name,category,true or false,cwe.")
        known[cells[0].strip()] = f"CWE{cwe}" if real == "true" else NOT_VULNERABLE
    cases = [path for path in files if path.stem in known or path.parent.name == "testcode"]
    for path in cases:
        if path.stem not in known:
            raise InputError(f"{path} has no label. Add a line for it to {answers}, or remove it.")
    if not cases:
        raise InputError(f"None of the test cases in {answers} has a .java file.")
    return Layout({path: known[path.stem] for path in cases})


def _juliet(folder: Path, files: list[Path], cwes: Collection[int]) -> Layout:
    named = [(path, match) for path in files if (match := _JULIET.fullmatch(path.name))]
    named = [(path, match) for path, match in named if not cwes or int(match[2]) in cwes]
    cases = {path: match for path, match in named if match[3]}
    if not cases:
        hint = " Check `juliet_cwes`." if cwes else ""
        raise InputError(
            f"No file in {folder} has a label: only Juliet's files that end in _bad or _good "
            f"hold one version alone.{hint}"
        )
    mixed = [path.name for path, match in named if not match[3]]
    note = f"Passed over {count(len(mixed), 'file')} whose name gives no label: {listing(mixed, 1)}"
    return Layout(
        {path: f"CWE{m[2]}" if m[3] == "bad" else NOT_VULNERABLE for path, m in cases.items()},
        {path: match[1] for path, match in cases.items()},
        [f"{note}."] if mixed else [],
    )


def _merge_rare(layout: Layout, share: float) -> Layout:
    sizes = Counter(label for label in layout.labels.values() if label != NOT_VULNERABLE)
    rare = sorted(label for label, size in sizes.items() if size < share * sizes.total())
    labels = {path: RARE if label in rare else label for path, label in layout.labels.items()}
    note = f"Merged into {RARE!r}, each under {share:.0%} of the vulnerable files: {listing(rare)}."
    return replace(layout, labels=labels, notes=[*layout.notes, note]) if rare else layout

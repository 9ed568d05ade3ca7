"""What gives a test case's label away without being part of its flaw."""

import re
from collections import Counter
from dataclasses import dataclass

_WHOLE = r"(?s)\A.*?(?:{}).*\Z"
_EVERYWHERE = ("code", "string", "import", "package")


@dataclass(frozen=True)
class _Leak:
    name: str
    kinds: tuple[str, ...]
    pattern: str
    replacement: str = ""


_DESCRIPTIONS = _Leak(
    "descriptions of the test case", ("comment",), _WHOLE.format("@description|TEMPLATE GENERATED")
)
_NOTES = _Leak("FLAW and FIX notes", ("comment",), _WHOLE.format(r"\b(?:FLAW|FIX)\b|CWE"))
_OTHERS = (
    _Leak(
        "FLAW and FIX notes",
        ("comment",),
        _WHOLE.format(r"\b(?:FLAW|FIX|INCIDENTAL)\b|CWE|(?i:\b(?:good|bad)(?:\b|s[io]|[gb]2))"),
    ),
    _Leak(
        "comments that hint at the verdict",
        ("comment",),
        _WHOLE.format(r"(?i:safe|vulnerab|assigns (?:param|constant)|the param value)"),
    ),
    _Leak("servlet paths", ("string",), _WHOLE.format(r"/\w+-\d+/"), '"/"'),
    _Leak(
        "strings that hint at the verdict",
        ("string",),
        _WHOLE.format(
            r"(?i:safe|should.(?:always|never)|your.uncle|barbarians)|TestCase|Test .*executed"
        ),
        '"text"',
    ),
    _Leak("packages named for a CWE", ("package", "import"), _WHOLE.format("CWE")),
    _Leak("CWE names", _EVERYWHERE, r"\b\w*?CWE[-_ ]?\d+\w*", "Sample"),
    # The benchmark numbers its cases in runs of one category.
    _Leak("test numbers", (*_EVERYWHERE, "comment"), r"BenchmarkTest\d+", "Sample"),
    _Leak(
        "good and bad in names",
        _EVERYWHERE,
        r"(?:(?<![A-Za-z])(?:good|bad)|Good|Bad)(?:G2B|B2G)?\d*(?![a-z])",
        "Run",
    ),
)


class Leaks:
    def __init__(self, keep: bool, benchmark: bool) -> None:
        """With `keep`, only Juliet's descriptions go, as in Huang's study. Outside the benchmarks,
        words such as "safe" and "bad" are ordinary."""
        others = (
            _OTHERS if benchmark else [_NOTES, *(leak for leak in _OTHERS if "CWE" in leak.name)]
        )
        self._leaks = [_DESCRIPTIONS] if keep else [_DESCRIPTIONS, *others]
        self.removed = Counter[str]()

    def remove_from(self, kind: str, text: str) -> str:
        for leak in self._leaks:
            if kind in leak.kinds:
                text, times = re.subn(leak.pattern, leak.replacement, text)
                if times:
                    self.removed[leak.name] += times
        return text

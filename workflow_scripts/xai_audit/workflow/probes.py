"""Asking each user's model what it was asked when it was audited.

That shows a change which no file does: one made through a library's own code, the environment or
the network. It runs in a process of its own, since it runs the user's code.
"""

import json
import subprocess
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from xai_audit.common.stages import are_equal
from xai_audit.support.files import load
from xai_audit.table.remote.interpreter import interpreters
from xai_audit.workflow.receipts import RECEIPTS


def changed_models(studies: Collection[str], command: list[str]) -> list[str]:
    """The jobs whose model now answers otherwise, or not at all."""
    probes = [probe for study in studies for probe in (RECEIPTS / study).rglob("*.probe")]
    same = []
    with tempfile.NamedTemporaryFile("w+") as answer, suppress(ValueError):
        if probes:
            # Its own job will say what is wrong, if the model no longer loads.
            subprocess.run([*command, answer.name, *probes], capture_output=True)
            same = json.load(answer)
    return [str(p.relative_to(RECEIPTS).with_suffix("")) for p in probes if str(p) not in same]


def ask_again(answer: str, *probes: str) -> None:
    def is_the_same(file: str) -> bool:
        with suppress(Exception), interpreters():
            probe, before = load(Path(file))
            return are_equal(probe(), before)
        return False

    Path(answer).write_text(json.dumps(list(filter(is_the_same, probes))))

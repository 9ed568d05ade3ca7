"""What one job is told, and how it is started."""

import hashlib
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xai_audit.plan.digests import PACKAGE, code_key, file_digests

SCRIPTS = PACKAGE.parent


@dataclass(frozen=True)
class Spec:
    title: str
    settings: dict[str, Any] = field(default_factory=dict)
    """Only what this job reads, since a change in it runs the job again."""
    files: Sequence[Path] = ()
    """Files that no rule makes, whose content counts and whose date does not."""
    modules: Sequence[str] = ()
    """Modules that the job imports by name."""

    def key(self, rule: str) -> str:
        """Changes exactly when the job's outputs could."""
        code = code_key(SCRIPTS / f"{rule}.py", tuple(self.modules))
        return json.dumps({**code, "settings": self.settings, "files": file_digests(self.files)})

    def command(
        self,
        rule: str,
        python: str,
        inputs: Mapping[str, str | Sequence[str]],
        outputs: Mapping[str, str],
        threads: int,
    ) -> str:
        """The shell command, but for its one argument, the log file."""
        described = {
            "title": self.title,
            "settings": self.settings,
            "inputs": {k: [v] if isinstance(v, str) else list(v) for k, v in inputs.items()},
            "outputs": dict(outputs),
            "threads": threads,
            "key": hashlib.sha256(self.key(rule).encode()).hexdigest(),
        }
        script = shlex.join([python, str(SCRIPTS / f"{rule}.py")])
        return f"<<< {shlex.quote(json.dumps(described))} {script}"

"""What one job is told, and how it is started."""

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xai_audit.core.digests import digest_of, sha256
from xai_audit.core.environments import ROOT
from xai_audit.plan.digests import code_key

SCRIPTS = ROOT / "workflow_scripts"
JOB_VARIABLES = (
    # A job spreads whole tasks over its threads, so no library may start more of its own.
    *(f"{name}_NUM_THREADS=1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")),
    # Or else glibc returns each large array to the system, and the next one pays for fresh pages.
    "MALLOC_MMAP_THRESHOLD_=33554432",
    "MALLOC_TRIM_THRESHOLD_=268435456",
)


@dataclass(frozen=True)
class Spec:
    title: str
    settings: dict[str, Any] = field(default_factory=dict)
    """Only what this job reads, since a change in it runs the job again."""
    files: Sequence[Path] = ()
    """Files that no rule makes, whose content counts and whose date does not."""
    modules: Sequence[str] = ()
    """Modules that the job imports by name."""
    basis: Spec | None = None
    """If only part of this decides whether the job's sidecar still holds, that part."""

    def key(self, rule: str, digest: Callable[[Path], str] = digest_of) -> str:
        """Changes exactly when the job's outputs could."""
        code = code_key(SCRIPTS / f"{rule}.py", tuple(self.modules))
        return sha256(
            json.dumps({**code, "settings": self.settings, "files": [*map(digest, self.files)]})
        )

    def command(
        self,
        rule: str,
        python: str,
        inputs: Mapping[str, str | Sequence[str]],
        outputs: Mapping[str, str],
        threads: int,
        digest: Callable[[Path], str] = digest_of,
    ) -> str:
        """The shell command, but for its one argument, the log file."""
        described = {
            "title": self.title,
            "settings": self.settings,
            "inputs": {k: [v] if isinstance(v, str) else list(v) for k, v in inputs.items()},
            "outputs": dict(outputs),
            "threads": threads,
            "key": (self.basis or self).key(rule, digest),
        }
        script = shlex.join([python, str(SCRIPTS / f"{rule}.py")])
        return f"<<< {shlex.quote(json.dumps(described))} {' '.join(JOB_VARIABLES)} {script}"

"""Separate Python environments, for libraries that cannot be installed beside ours."""

from dataclasses import dataclass
from pathlib import Path

from xai_audit.core.errors import InputError

ROOT = Path(__file__).parents[3]


@dataclass(frozen=True)
class Environment:
    name: str
    """That of its library, its pinned file in envs/, and its script."""

    @property
    def folder(self) -> Path:
        return ROOT / f".venv-{self.name}"

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    @property
    def script(self) -> Path:
        return ROOT / "workflow_scripts" / "standalone" / f"run_{self.name}.py"

    @property
    def files(self) -> list[Path]:
        """What its results depend on."""
        return [self.script, ROOT / "envs" / f"{self.name}.txt"]

    def check(self) -> None:
        if not (self.folder / "installed").exists():
            raise InputError(
                f"The {self.name} methods run in an environment of their own. Build it with "
                f"`make {self.folder.name}/installed` in {ROOT}."
            )
        if not any(self.folder.glob(f"lib/*/site-packages/{self.name}")):
            raise InputError(
                f"{self.name} does not support this Python. Remove {self.folder}, and build it "
                f"again with `make {self.folder.name}/installed PYTHON=python3.11`."
            )

"""Reading a config file. Snakemake would not say where a fault is, nor refuse a repeated key."""

import re
from pathlib import Path
from typing import Any

import yaml

from xai_audit.support.errors import InputError

USUAL_CONFIGS = (Path("config.yaml"), Path("config.yml"))


def usual_config() -> Path | None:
    return next(filter(Path.is_file, USUAL_CONFIGS), None)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        if node.tag.endswith(":int") and re.fullmatch(r"[-+]?0[\d_]+|.*:.*", node.value):
            why = f"{node.value} is read in base 8 or 60. Put a name in quotation marks"
            raise yaml.MarkedYAMLError(None, None, why, node.start_mark)
        return super().construct_scalar(node)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _Loader)
    except OSError as error:
        raise InputError(f"The config {path} cannot be read: {error.strerror}.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"The config {path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(
            f"The config {path} should hold lines of `key: value`, such as `studies:`."
        )
    return content

"""A codebook as a YAML file, and the templates that come with Slantlab."""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct

from slantlab_annotations.formats.records import storable
from slantlab_annotations.formats.text import InputFile
from slantlab_ml.codebook.checks import LARGEST_CODEBOOK
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.errors import SlantlabError
from slantlab_ml.languages import code_for

FILE = "codebook.yaml"
_TEMPLATES = Path(__file__).with_name("codebook_templates.yaml")
_MOST_VALUES = 200_000  # YAML's aliases can make a short file stand for billions
_TRUTHS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class Template(Struct):
    name: str
    about: str
    variables: list[Variable]


def read_codebook(path: Path, name: str = "") -> Codebook:
    try:
        if path.stat().st_size > 2 * LARGEST_CODEBOOK:
            raise SlantlabError(f"a codebook may have up to {LARGEST_CODEBOOK:,} characters")
        return _codebook_in(_loaded(InputFile(path).text()))
    except SlantlabError as error:
        raise SlantlabError(f"{name or path}: {error}.") from error


def as_yaml(codebook: Codebook) -> str:
    return yaml.safe_dump(msgspec.to_builtins(codebook), allow_unicode=True, sort_keys=False, width=120)


@cache
def templates() -> list[Template]:
    return [
        Template(entry["name"], entry["about"], _codebook_in({"variables": entry["variables"]}).variables)
        for entry in _loaded(_TEMPLATES.read_text(encoding="utf-8"))
    ]


def _loaded(text: str) -> Any:
    try:
        # This loader leaves every value a string, so that options called no, 1.0 or null keep those names.
        loaded = yaml.load(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SlantlabError(f"line {line} is not valid YAML ({error.problem})") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SlantlabError("this is not valid YAML") from error
    _check_size(loaded)
    return storable(loaded)


def _check_size(loaded: Any) -> None:
    waiting = [loaded]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        waiting += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if len(waiting) > _MOST_VALUES:
            break
    raise SlantlabError(f"it holds over {_MOST_VALUES:,} values")


def _codebook_in(loaded: Any) -> Codebook:
    if not isinstance(loaded, dict) or "variables" not in map(str.lower, loaded):
        raise SlantlabError("a codebook lists its questions under `variables:`")
    try:
        return msgspec.convert(_in_full(loaded), Codebook, strict=False)
    except msgspec.ValidationError as error:
        raise SlantlabError(str(error)) from error


def _in_full(value: Any, key: str = "") -> Any:
    """Spells out what people leave short: an option as a bare name, a list as its one item, and empty fields."""
    if key in ("examples", "formerly") and isinstance(value, str):
        return [value]
    if key == "asked_if" and isinstance(value, dict):
        return {name: [own] if isinstance(own, str) else own for name, own in value.items()}
    if key == "language" and isinstance(value, str):
        return code_for(value)
    if key in ("unit", "kind", "retired", "bias", "leaning", "events") and isinstance(value, str):
        return _TRUTHS.get(value.lower(), value.lower())
    if isinstance(value, list):
        return [{"name": item} if key == "options" and isinstance(item, str) else _in_full(item) for item in value]
    if isinstance(value, dict):
        return {name.lower(): _in_full(own, name.lower()) for name, own in value.items() if own != ""}
    return value

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from slantlab_ml.errors import SlantlabError


class MissingCorpusError(SlantlabError):
    pass


def find(root: Path, pattern: str, corpus: str) -> list[Path]:
    """The matching files at any depth, so that `root` may be the corpus or a folder of corpora."""
    paths = sorted(path for path in root.rglob(pattern) if not path.name.startswith("."))
    if not paths:
        raise MissingCorpusError(f"{root} does not hold {corpus}: no file matches {pattern}.")
    return paths


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file when it is not what its corpus publishes."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise SlantlabError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from error
    except (OSError, LookupError, TypeError, ValueError, SyntaxError) as error:
        raise SlantlabError(f"{path}: not laid out as its corpus is ({error!r}).") from error


def json_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]

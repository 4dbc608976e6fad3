"""What commands tell the user. Results go to standard output, all else to standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from tqdm import tqdm

from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress


def say(message: object) -> None:
    click.echo(message, err=True)


def check_new_folder(folder: Path) -> None:
    """Asked before long work, not after it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SlantlabError(f"{folder} is not empty. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage on a terminal, and a line for each in a log."""
    current, bar = None, tqdm(disable=True)

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal current, bar
        if stage != current:
            bar.close()
            current, bar = stage, tqdm(desc=stage, total=total or None, disable=None, leave=False)
            if bar.disable:
                say(stage)
        bar.update(done - bar.n)

    try:
        yield progress
    finally:
        bar.close()

"""Options and output that several commands share. Results go to standard output, all else to standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from tqdm import tqdm

from slantlab_annotations.formats.write import WRITERS
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.explain.explanation import FEWEST_SAMPLES, MOST_SAMPLES, SAMPLES
from slantlab_ml.home import written_aside
from slantlab_ml.progress import Progress

paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
format_option = click.option("--format", "format_", type=click.Choice(list(WRITERS), False), default="jsonl")
samples_option = click.option(
    "--samples", type=click.IntRange(FEWEST_SAMPLES, MOST_SAMPLES), default=SAMPLES, show_default=True, help="For LIME."
)
output_option = click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here instead of standard output."
)


def say(message: object) -> None:
    click.echo(message, err=True)


def report_skipped(message: str) -> None:
    say(f"Skipped {message}.")


def write(documents: Iterable[Document], format_: str, output: Path | None) -> None:
    lines = WRITERS[format_](documents)
    if output is None:
        sys.stdout.buffer.writelines(lines)
        sys.stdout.flush()
    elif output.exists() and not output.is_file():  # a pipe or a device must be written to, not replaced
        with output.open("wb") as stream:
            stream.writelines(lines)
    else:
        if not output.parent.is_dir():
            raise SlantlabError(f"There is no folder {output.parent} to write {output.name} into.")
        with written_aside(output.resolve()) as draft, draft.open("wb") as file:
            file.writelines(lines)


def check_new_folder(folder: Path) -> None:
    """Asked before long work, not after it."""
    if folder.exists() and any(folder.iterdir()):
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
            current, bar = stage, tqdm(desc=stage, total=total, disable=None, leave=False)
            if bar.disable:
                say(stage)
        bar.update(done - bar.n)

    try:
        yield progress
    finally:
        bar.close()

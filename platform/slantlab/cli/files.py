"""Commands that work on files and need no database."""

from pathlib import Path

import click
from msgspec.structs import replace

from slantlab.cli.terminal import (
    format_option,
    output_option,
    paths_argument,
    progress_bars,
    report_skipped,
    write,
)
from slantlab_annotations.formats.read import read_documents
from slantlab_ml.manifest import STARTER, read_manifest
from slantlab_ml.progress import tracked


@click.command()
@paths_argument
@format_option
@output_option
def convert(paths: tuple[Path, ...], format_: str, output: Path | None) -> None:
    """Read files as `import` does, and write them as `export` does."""
    # Everything is read first, so that a bad line leaves no half result in a pipe.
    write(list(read_documents(paths, report_skipped)), format_, output)


@click.command()
@paths_argument
@click.option("--model", type=click.Path(path_type=Path), default=STARTER, help="A folder from `train --output`.")
@output_option
def analyze(paths: tuple[Path, ...], model: Path, output: Path | None) -> None:
    """Print each article's event graph and sentence scores as JSONL."""
    documents = list(read_documents(paths, report_skipped))
    read_manifest(model)  # a wrong folder is named before torch takes its seconds to load
    from slantlab_ml.bundle import Bundle

    with progress_bars() as progress:
        bundle = Bundle.load(model, progress)
        analysed = (
            replace(document, prediction=bundle.analyze(document))
            for document in tracked(documents, "Analysing articles", progress)
        )
        write(analysed, "jsonl", output)

"""Options that several commands share, and the reading and writing that they set up."""

import functools
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, get_args

import click

from slantlab.cli.terminal import check_new_folder, say
from slantlab_annotations.formats.reading import Choices, DateStyle, Reading
from slantlab_annotations.formats.writers import CARD, FORMATS, PARQUET, STREAMS, write_dataset
from slantlab_annotations.formats.writers.card import About
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.explain.explanation import FEWEST_SAMPLES, MOST_SAMPLES, SAMPLES
from slantlab_ml.home import written_aside

paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
format_option = click.option(
    "--format", "format_", type=click.Choice(FORMATS, False), default="jsonl", show_default=True
)
output_option = click.option(
    "--output", type=click.Path(path_type=Path), help="A file, or for parquet a folder, in place of standard output."
)
samples_option = click.option(
    "--samples", type=click.IntRange(FEWEST_SAMPLES, MOST_SAMPLES), default=SAMPLES, show_default=True, help="For LIME."
)


def pairs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in value for value in values):
        raise click.BadParameter(f"write it as {parameter.metavar}")
    return {name: meaning for name, _, meaning in (value.partition("=") for value in values)}


def reading_with(choices: Choices) -> Reading:
    return Reading(choices, listener=lambda note: say(f"{note}."))


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command a `reading`, which tells of each row that it leaves out."""

    @click.option(
        "--column",
        multiple=True,
        metavar="FIELD=NAME",
        callback=pairs,
        help="Such as text=Story. A variable is a field too.",
    )
    @click.option(
        "--label", multiple=True, metavar="NAME=MEANING", callback=pairs, help="Such as LOADED=biased or E=frame:costs."
    )
    @click.option(
        "--dates", type=click.Choice(get_args(DateStyle)), help="How to read 01/02/2026, or whose day numbers."
    )
    @click.option("--encoding", default="", help="Of the text files, such as Windows-1250; by default it is found.")
    @click.option("--one-article", is_flag=True, help="Each text file or page is one, even if it looks like many.")
    @click.option("--machine", multiple=True, metavar="NAME", help="An annotator whose answers are no votes.")
    @click.option("--person", multiple=True, metavar="NAME", help="An annotator who is only named like a model.")
    @functools.wraps(command)
    def with_reading(
        column: dict[str, str],
        label: dict[str, str],
        dates: Any,
        encoding: str,
        one_article: bool,
        machine: tuple[str, ...],
        person: tuple[str, ...],
        **others: Any,
    ) -> None:
        annotators: dict[str, Any] = dict.fromkeys(person, "person") | dict.fromkeys(machine, "machine")
        command(
            reading=reading_with(Choices(column, label, dates, annotators, encoding=encoding, one_article=one_article)),
            **others,
        )

    return with_reading


def write(documents: Iterable[Document], format_: str, output: Path | None, about: About | None = None) -> None:
    """A file appears whole or not at all. Any config, codebook and a project's card go beside it, named after it."""
    losses = Losses()
    if format_ == PARQUET:
        if not output:
            raise SlantlabError("Parquet is written as a folder. Name a new one with --output.")
        check_new_folder(output)
        with written_aside(output.resolve()) as draft:
            losses = write_dataset(documents, format_, draft, about or About())
    elif output and output.is_dir():
        raise SlantlabError(f"{output} is a folder. Name a file.")
    elif not output or (output.exists() and not output.is_file()):  # a pipe or a device is written to, not replaced
        with output.open("wb") if output else click.open_file("-", "wb") as stream:
            stream.writelines(STREAMS[format_][0](documents, losses, (about or About()).codebook))
        sys.stdout.flush()
    elif not output.parent.is_dir():
        raise SlantlabError(f"There is no folder {output.parent} to write {output.name} into.")
    else:
        with tempfile.TemporaryDirectory(dir=(output := output.resolve()).parent, prefix=".partial-") as scratch:
            losses = write_dataset(documents, format_, Path(scratch, "dataset"), about or About())
            for file in Path(scratch, "dataset").iterdir():
                if file.name == STREAMS[format_][1]:
                    file.replace(output)
                elif (about and about.guidelines) or file.name != CARD:
                    file.replace(output.with_name(f"{output.stem}.{file.name}"))
    if losses.total():
        say(f"{format_} cannot hold everything. Left out: {losses}.")

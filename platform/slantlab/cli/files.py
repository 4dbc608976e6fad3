"""Commands that work on files and need no database."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from slantlab.cli.options import format_option, output_option, paths_argument, reading_options, samples_option, write
from slantlab.cli.terminal import progress_bars, say
from slantlab.model_files import load_model
from slantlab_annotations.formats.codebooks import read_codebook
from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Reading
from slantlab_annotations.formats.textless import with_text
from slantlab_annotations.formats.writers.card import About
from slantlab_annotations.formats.writers.jsonl import json_line, write_jsonl
from slantlab_ml.codebook.checks import check_codebook
from slantlab_ml.codebook.variables import NO_VARIABLES
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.explain.explanation import DEFAULT_LEVEL, LEVELS, Explanation
from slantlab_ml.manifest import STARTER

model_option = click.option(
    "--model", type=click.Path(path_type=Path), default=STARTER, help="A version's folder, or its downloaded ZIP file."
)


@click.command()
@paths_argument
@format_option
@output_option
@click.option("--codebook", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A YAML file.")
@reading_options
def convert(
    paths: tuple[Path, ...], format_: str, output: Path | None, codebook: Path | None, reading: Reading
) -> None:
    """Read files as `import` does, and write them as `export` does."""
    if codebook:
        reading.codebook = read_codebook(codebook)
        check_codebook(reading.codebook)
    with _read_first(read_documents(paths, reading)) as (documents, _):
        write(documents, format_, output, About(codebook=reading.codebook or NO_VARIABLES))


@click.command()
@click.argument("export", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@paths_argument
@output_option
@reading_options
def join_text(export: Path, paths: tuple[Path, ...], output: Path | None, reading: Reading) -> None:
    """Put the text back into a JSONL export without it, from your own copies of the articles."""

    def counted() -> Iterator[Document]:
        for document in with_text(export, read_documents(paths, reading)):
            if not document.text:
                say(f"No copy has the exact text of article {document.id} ({document.url or document.title}).")
            yield document

    write(counted(), "jsonl", output)


@click.command()
@paths_argument
@model_option
@output_option
@reading_options
def analyze(paths: tuple[Path, ...], model: Path, output: Path | None, reading: Reading) -> None:
    """Print each article's event graph, sentence scores and leaning as JSONL."""
    with _read_first(read_documents(paths, reading)) as (documents, count), progress_bars() as progress:
        bundle = load_model(model, progress)

        def analysed() -> Iterator[Document]:
            for done, document in enumerate(documents):
                progress("Analysing articles", done, count)
                prediction = bundle.analyze(document)
                if prediction.note and not (prediction.bias or prediction.answers):
                    say(f"Article {document.id}: {prediction.note}")
                yield replace(document, prediction=prediction)

        write(analysed(), "jsonl", output)


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--level", type=click.Choice(LEVELS), default=DEFAULT_LEVEL, show_default=True, help="Of the leaning.")
@click.option("--sentence", type=click.IntRange(min=0), help="Explain this sentence's bias instead; the first is 0.")
@model_option
@samples_option
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page here instead of JSON.")
@reading_options
def explain(
    path: Path,
    level: str,
    sentence: int | None,
    model: Path,
    samples: int,
    seed: int,
    html: Path | None,
    reading: Reading,
) -> None:
    """Print what each article's leaning, or one sentence's bias, owes to each of its parts."""
    if html and not html.parent.is_dir():
        raise SlantlabError(f"There is no folder {html.parent} to write {html.name} into.")
    with _read_first(read_documents([path], reading)) as (documents, _), progress_bars() as progress:
        loaded = load_model(model, progress)
        from slantlab_ml.bundle import with_papers_heads
        from slantlab_ml.explain.bias import explain_bias
        from slantlab_ml.explain.leaning import explain_leaning

        bundle = with_papers_heads(loaded)

        def explained(document: Document) -> Explanation:
            if sentence is None:
                return explain_leaning(bundle, document, level, samples, seed, progress)
            return explain_bias(bundle, document, sentence, document.labels, progress)

        if html:
            import django

            from slantlab import celery  # noqa: F401  # names the settings

            django.setup()
            from slantlab_annotations.explanations.drawing import standalone_page

            html.write_text(standalone_page([(document, explained(document)) for document in documents]), "utf-8")
            return
        for document in documents:
            fields = msgspec.to_builtins(explained(document).quoting(document.text))
            click.echo(json_line({"id": document.id, **fields}), nl=False)


@contextmanager
def _read_first(documents: Iterable[Document]) -> Iterator[tuple[Iterator[Document], int]]:
    """Everything goes to a temporary file, so that a bad line is found before any result is printed."""
    with tempfile.TemporaryFile() as spool:
        count = sum(bool(spool.write(line)) for line in write_jsonl(documents))
        spool.seek(0)
        yield map(msgspec.json.Decoder(Document).decode, spool), count

"""The ways out. Each counts what its format cannot hold."""

from collections.abc import Iterable
from pathlib import Path

from slantlab_annotations.formats import codebooks
from slantlab_annotations.formats.writers import graphml, jsonl, label_studio, maven, parquet, tables
from slantlab_annotations.formats.writers.card import About, Contents, card_of
from slantlab_annotations.formats.writers.losses import Losses, Writer
from slantlab_ml.document import Document

PARQUET, CARD = "parquet", "README.md"
STREAMS: dict[str, tuple[Writer, str, str]] = {  # with the file's name and its media type
    "jsonl": (jsonl.write_jsonl, "articles.jsonl", "application/x-ndjson"),
    "csv": (tables.write_sentences, "sentences.csv", "text/csv; charset=utf-8"),
    "articles-csv": (tables.write_articles, "articles.csv", "text/csv; charset=utf-8"),
    "maven-ere": (maven.write_maven, "maven-ere.jsonl", "application/x-ndjson"),
    "label-studio": (label_studio.write_tasks, "tasks.json", "application/json"),
    "graphml": (graphml.write_graphml, "events.graphml", "application/graphml+xml"),
}
FORMATS = (*STREAMS, PARQUET)
NEED_TEXT = ("maven-ere", "label-studio")


def write_dataset(documents: Iterable[Document], format_: str, folder: Path, about: About) -> Losses:
    """Fills a new folder with the data, its card, and whatever else the format needs beside it."""
    folder.mkdir()
    contents, losses, heading = Contents(about.codebook), Losses(), ""
    if format_ == PARQUET:
        heading = parquet.write_parts(contents.counting(documents), folder, about.codebook)
    else:
        write, name, _ = STREAMS[format_]
        with (folder / name).open("wb") as file:
            file.writelines(write(contents.counting(documents), losses, about.codebook))
    if format_ == "label-studio":
        config = label_studio.labelling_config(
            [*about.codebook.leaning.rules.options, *contents.leanings], about.codebook
        )
        (folder / label_studio.CONFIG).write_text(config, encoding="utf-8")
    if about.codebook.variables:
        (folder / codebooks.FILE).write_text(codebooks.as_yaml(about.codebook), encoding="utf-8")
    (folder / CARD).write_text(heading + card_of(about, contents, format_, losses), encoding="utf-8")
    return losses

"""CSV, with a row for each sentence or for each article."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from slantlab_annotations.formats.table_columns import ARTICLE_COLUMNS, SENTENCE_COLUMNS, SHARED_COLUMNS
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_annotations.formats.writers.variable_columns import Cells, columns_for
from slantlab_ml.codebook.fields import answers_to
from slantlab_ml.codebook.variables import BIASED, NO_VARIABLES, NOT_BIASED, Codebook
from slantlab_ml.document import Document
from slantlab_ml.quotations import quoted_sentences

_GRAPH = (
    "biased spans",
    "events",
    "rejected events",
    "relations",
    "predicted graphs and trees",
    "machines' suggestions",
)


def csv_lines(header: Sequence[str], groups: Iterable[Iterable[Sequence[object]]]) -> Iterator[bytes]:
    """A piece for each group of rows. The byte-order mark tells a spreadsheet that this is UTF-8."""
    yield ("\ufeff" + ",".join(header) + "\r\n").encode()
    for rows in groups:
        csv.writer(piece := io.StringIO()).writerows(map(_inert, row) for row in rows)
        yield piece.getvalue().encode()


def write_sentences(
    documents: Iterable[Document], losses: Losses, codebook: Codebook = NO_VARIABLES
) -> Iterator[bytes]:
    columns = columns_for(codebook, SENTENCE_COLUMNS)

    def rows(document: Document) -> Iterator[Sequence[object]]:
        cells = Cells(document, codebook)
        losses.count_answers(document.known, codebook)
        losses["annotators' own answers to the codebook's variables"] += sum(
            len(a.answers) for a in document.annotations
        )
        losses.count(document, *_GRAPH, "metadata values")
        labels, prediction, content = document.known, document.prediction, set(document.content_sentences)
        shared, quoted = (
            [document.id, *(getattr(document, name) for name in SHARED_COLUMNS)],
            quoted_sentences(document, labels),
        )
        own = {made.annotator: answers_to(codebook.bias, made) for made in document.annotations}
        for index, span in enumerate(document.sentences):
            tally = labels.provenance.bias[index] if labels.provenance and labels.provenance.bias else None
            yield [
                *shared,
                *(index, span.start, span.end, document.quote(span), index in content, quoted[index]),
                labels.bias[index] if labels.bias else None,
                *(
                    (tally.origin or "tie", *(tally.votes.get(a, 0) for a in (BIASED, NOT_BIASED)))
                    if tally
                    else [None] * 3
                ),
                _json({name: answers[index] for name, answers in own.items() if index in answers}),
                labels.leaning,
                prediction.bias[index] if prediction and prediction.bias else None,
                *(cells.at(column, index) for column in columns),
            ]

    return csv_lines([*SENTENCE_COLUMNS, *(column.name for column in columns)], map(rows, documents))


def write_articles(documents: Iterable[Document], losses: Losses, codebook: Codebook = NO_VARIABLES) -> Iterator[bytes]:
    columns = columns_for(codebook, ARTICLE_COLUMNS, counting=True)

    def row(document: Document) -> list[Sequence[object]]:
        losses.count_answers(document.known, codebook)
        losses.count(document, *_GRAPH, "sentence labels", "voice marks", "annotators' own annotations")
        bias, prediction = list(document.content_labels.values()), document.prediction
        counts = len(document.content_sentences), len(bias), sum(bias) if bias else None
        model = (
            (sum(prediction.flags) if prediction.bias else None, prediction.likeliest_leaning)
            if prediction
            else (None, None)
        )
        fields = (getattr(document, name) for name in SHARED_COLUMNS)
        chance, digest = (value or None for value in (document.inclusion_probability, document.text_sha256))
        return [
            [
                document.id,
                *fields,
                *counts,
                document.known.leaning,
                *model,
                chance,
                _json(document.meta),
                digest,
                document.text,
                prediction and prediction.leaning_note,
                *map(Cells(document, codebook).at, columns),
            ]
        ]

    return csv_lines([*ARTICLE_COLUMNS, *(column.name for column in columns)], map(row, documents))


def _json(values: dict[str, object] | dict[str, str]) -> str:
    return msgspec.json.encode(values).decode() if values else ""


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(cell, str) and (cell.lstrip()[:1] in tuple("=+-@＝＋－＠") or cell[:1] in ("\t", "\r")):
        return f"'{cell}"
    return int(cell) if isinstance(cell, bool) else cell

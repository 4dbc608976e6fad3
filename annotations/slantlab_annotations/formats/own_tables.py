"""Our own CSV exports, read back."""

import json
import re
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

from slantlab_annotations.formats.answer_columns import value_in
from slantlab_annotations.formats.dates import is_missing
from slantlab_annotations.formats.reading import PlacedError, Record, Records
from slantlab_annotations.formats.table_columns import ARTICLE_COLUMNS, SENTENCE_COLUMNS
from slantlab_annotations.formats.writers.variable_columns import Column, columns_for
from slantlab_ml.checks import LONGEST_TEXT
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.errors import SlantlabError

REBUILT = "\0rebuilt"  # in a record whose text was put together from its sentences
_OF_THE_ARTICLE = ("title", "source", "url", "date", "story")
_INERT = re.compile(r"'(?=[\t\r]|\s*[-=+@＝＋－＠])")  # which keeps a spreadsheet from running a cell
_TRUTHS = {"1": True, "true": True, "0": False, "false": False}
_ORIGINS = ("adjudicated", "blind", "assisted", "imported", "untouched")


def as_articles(records: Records, codebook: Codebook) -> Records:
    """Any other file's records pass as they are."""
    if not (first := next(records, None)):
        return
    records, columns = chain([first], records), first[1].keys()
    if not all(isinstance(cell, str) for cell in first[1].values()):
        yield from records
    elif columns >= set(SENTENCE_COLUMNS):
        yield from _from_sentences(records, codebook)
    elif columns >= set(ARTICLE_COLUMNS[:-1]):  # release 0.1 wrote one column fewer
        yield from ((place, _from_an_article(_as_typed(row), codebook)) for place, row in records)
    else:
        yield from records


def _from_an_article(row: Record, codebook: Codebook) -> Record:
    meta = {}
    with suppress(ValueError, RecursionError):
        meta = json.loads(row["metadata"])
    columns = columns_for(codebook, ARTICLE_COLUMNS, counting=True)
    worked_out = {*ARTICLE_COLUMNS, *(column.name for column in columns)} - set(_answer_columns(columns))
    record = {name: cell for name, cell in row.items() if name not in worked_out}
    record |= {name: row[name] for name in ("id", *_OF_THE_ARTICLE, "text")} | {"meta": meta}
    return record | ({"labels": {"leaning": row["leaning"]}} if row["leaning"] else {})


def _from_sentences(records: Records, codebook: Codebook) -> Records:
    seen = set()
    for article, placed in groupby(records, lambda own: [own[1].get(name) for name in ("article_id", "title")]):
        places, rows = zip(*placed, strict=True)
        if tuple(article) in seen:
            raise PlacedError(places[0], "an article's rows must stay together; sort the table by `article_id`")
        seen.add(tuple(article))
        try:
            yield places[0], _rebuilt(sorted(map(_as_typed, rows), key=lambda row: int(row["start"])), codebook)
        except (ValueError, LookupError, TypeError) as error:
            raise PlacedError(places[0], "a `start` or an `end` of this article's sentences is no offset") from error
        except SlantlabError as error:
            raise PlacedError(places[0], error) from error


def _rebuilt(rows: list[Record], codebook: Codebook) -> Record:
    """The table does not hold what stood between two sentences, only how long it was."""
    pieces, sentences, length = [], [], 0
    for row in rows:
        start, end = int(row["start"]), int(row["end"])
        if not length <= start < end <= LONGEST_TEXT or len(row["sentence"]) > end - start:
            raise SlantlabError(f"the sentence from {start} to {end} does not fit its offsets, or another's")
        pieces += [" " if start - length == 1 else "\n" * (start - length), row["sentence"].ljust(end - start)]
        sentences.append({"start": start, "end": end})
        length = end
    record = {name: rows[0][name] for name in (*_OF_THE_ARTICLE, "part")}
    return record | {
        "id": rows[0]["article_id"],
        "text": "".join(pieces),
        "sentences": sentences,
        "not_content": [index for index, row in enumerate(rows) if _truth(row, "is_content") is False],
        "labels": _labels(rows, codebook),
        REBUILT: (True,),
    }


def _labels(rows: list[Record], codebook: Codebook) -> Record | None:
    bias = [_truth(row, "biased") for row in rows]
    labels: Record = {"leaning": rows[0]["leaning"]} if rows[0]["leaning"] else {}
    if any(label is not None for label in bias):
        origins = [row["origin"] if row["origin"] in _ORIGINS else None for row in rows]
        labels |= {
            "bias": bias,
            "untouched": [
                index for index, origin in enumerate(origins) if origin == "untouched" and bias[index] is not None
            ],
            "provenance": {"bias": [{"votes": {}, "origin": own} for own in origins], "relations": [], "leaning": None},
        }
    answers: dict[str, Any] = {}
    for name, variable in _answer_columns(columns_for(codebook, SENTENCE_COLUMNS)).items():
        if variable.unit != "span" and name in rows[0]:
            values = [value_in(row[name], variable) for row in rows]
            if any(value is not None for value in values):
                answers[variable.name] = values if variable.by_sentence else values[0]
    return labels | {"answers": answers} if labels or answers else None


def _answer_columns(columns: list[Column]) -> dict[str, Variable]:
    """A variable's first column has its answers, and the others are worked out from them."""
    first = {column.variable.name: column for column in reversed(columns)}
    return {column.name: column.variable for column in first.values() if column.holds in ("answer", "number")}


def _truth(row: Record, column: str) -> bool | None:
    if is_missing(cell := row[column]):
        return None
    if (truth := _TRUTHS.get(cell.lower().removesuffix(".0"))) is None:
        raise SlantlabError(f"`{column}` is {cell[:20]!r}, and can be 1, 0 or empty")
    return truth


def _as_typed(row: Record) -> Record:
    return {name: cell[1:] if _INERT.match(cell) else cell for name, cell in row.items()}

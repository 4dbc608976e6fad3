"""A machine's answers for articles that are there already: as JSON, as a table, or as Label Studio's predictions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from slantlab_annotations.formats import peers
from slantlab_annotations.formats.answer_columns import PREFIX, value_in
from slantlab_annotations.formats.dates import is_missing
from slantlab_annotations.formats.machine_annotators import predicted_by
from slantlab_annotations.formats.parsers import PARSERS
from slantlab_annotations.formats.peers.label_studio import PREDICTIONS
from slantlab_annotations.formats.peers.marks import Marks, Origin, check_meanings
from slantlab_annotations.formats.read import LARGEST_FILE
from slantlab_annotations.formats.reading import PlacedError, Reading, Record
from slantlab_annotations.formats.records import NoTextError, match_fields, names_an_article, squashed, storable
from slantlab_annotations.formats.text import InputFile
from slantlab_ml.checks import check_sentences
from slantlab_ml.codebook.fields import Place, laid_out
from slantlab_ml.codebook.variables import BIAS, BIASED, NO_VARIABLES, Codebook, Variable
from slantlab_ml.document import Document, Span, Suggested
from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters.answers import checked_suggestion, with_leaning_checked

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet")
SENTENCE = "sentence"  # the field of a table that says which one a row is about
_SENTENCE_COLUMNS = ("start", "number", "sentence_number", "sentence_index", "sentence_id", "sentence_no", SENTENCE)
_TRUTHS = dict.fromkeys(("true", "yes", "biased"), True) | dict.fromkeys(
    ("false", "no", "notbiased", "unbiased"), False
)


@dataclass(frozen=True)
class Entry:
    """What a file says of one article. It can be checked only beside that article."""

    place: str
    id: str
    text: str
    sentences: list[Span]  # if the file gives its own
    answers: Callable[[Document], Suggested]

    def checked(self, document: Document, codebook: Codebook) -> tuple[Suggested, Document]:
        """Its answers, and the article with the sentences that they go by."""
        try:
            if self.text and self.text.split() != document.text.split():
                raise SlantlabError("the article with this id has another text")
            as_answered = msgspec.structs.replace(document, sentences=self.sentences or document.sentences)
            check_sentences(as_answered)
            return with_leaning_checked(self.answers(as_answered), codebook), as_answered
        except SlantlabError as error:
            raise SlantlabError(f"{self.place}: {error}.") from error


def fields_for(codebook: Codebook) -> list[str]:
    """Those that a user can name a column for."""
    return ["id", SENTENCE, *(variable.name for variable in _in_tables(codebook))]


def read_suggestions(files: Iterable[tuple[Path, str]], reading: Reading) -> Iterator[Entry]:
    codebook = reading.codebook or NO_VARIABLES
    check_meanings(reading.choices.labels, codebook)
    if unknown := set(reading.choices.columns) - set(fields_for(codebook)):
        known = ", ".join(fields_for(codebook))
        raise SlantlabError(f"There is no field or variable called {min(unknown)!r}. There are {known}.")
    for path, name in files:
        try:
            if path.suffix.lower() not in SUFFIXES or path.stat().st_size > LARGEST_FILE:
                kinds = "JSONL, JSON, CSV, TSV, xlsx or Parquet"
                raise SlantlabError(f"{name}: a machine's answers come as {kinds}, of up to {LARGEST_FILE / 1e9:g} GB.")
            yield from _entries(path, name, reading)
        except PlacedError as error:
            reading.columns.update(getattr(error, "names", ()))
            raise SlantlabError(f"{name}, {error}.") from error
        except OSError as error:
            raise SlantlabError(f"{name}: {error.strerror or error}.") from error


def _entries(path: Path, name: str, reading: Reading) -> Iterator[Entry]:
    codebook, table = reading.codebook or NO_VARIABLES, _Table(reading)
    for place, given in PARSERS[path.suffix.lower()](InputFile(path, reading.choices.encoding), reading.choices):
        try:
            record = peers.translated(given, Origin(path.stem, reading.choices, codebook))
            fields = match_fields(record, reading.choices)
            if not names_an_article(fields, reading.choices):
                raise NoTextError(place, record, reading.choices)
            key, text = (_cell(record, fields.get(own)) for own in ("id", "text"))
            if PREDICTIONS in record:
                for marks in _of_this_machine(record[PREDICTIONS], reading.choices.machine):
                    answers = partial(predicted_by, marks, place=f"{name}, {place}", reading=reading)
                    yield Entry(f"{name}, {place}", key, text, [], answers)
            elif (prediction := _prediction_in(record, reading.choices.machine)) is not None:
                answers = partial(checked_suggestion, storable(prediction), codebook=codebook)
                yield Entry(f"{name}, {place}", key, text, _sentences_in(record), answers)
            else:
                table.add(place, key, "" if key else text, record)
        except PlacedError:
            raise
        except SlantlabError as error:
            raise PlacedError(place, error) from error
    yield from table.entries(name)


def _cell(record: Record, name: str | None) -> str:
    value = record.get(name) if name else None
    return "" if value is None else storable(str(value))


def _of_this_machine(predictions: list[Marks], machine: str) -> list[Marks]:
    own = [marks for marks in predictions if marks.annotator.casefold() == machine.casefold()]
    if not own and len(predictions) > 1:
        names = " and ".join(repr(marks.annotator[:60]) for marks in predictions[:3])
        raise SlantlabError(f"it has predictions by {names}; give the machine the name of the one that you mean")
    return own or predictions


def _prediction_in(record: Record, machine: str) -> dict[str, Any] | None:
    suggestions = record.get("suggestions")
    for found in (suggestions.get(machine) if isinstance(suggestions, dict) else None, record.get("prediction")):
        if isinstance(found, dict):
            return found
    if "prediction" in record and record["prediction"] is None:
        return {}
    has_its_shape = isinstance(record.get(BIAS), list) or any(
        isinstance(record.get(name), dict) for name in ("answers", "leaning")
    )
    return record if has_its_shape else None


def _sentences_in(record: Record) -> list[Span]:
    with suppress(msgspec.ValidationError):  # such as a list of their texts
        return msgspec.convert(record.get("sentences") or [], list[Span])
    return []


def _in_tables(codebook: Codebook) -> list[Variable]:
    return [variable for variable in codebook.coded if variable.unit != "span"]


@dataclass(frozen=True, slots=True)
class _Row:
    place: str
    sentence: int | str | None  # a number, an offset, or its text
    values: dict[str, Any]  # by variable


@dataclass
class _Table:
    """Its rows may be in any order, and only all of them show whether sentences are counted from 0 or from 1."""

    reading: Reading
    rows: dict[tuple[str, str], list[_Row]] = field(default_factory=lambda: defaultdict(list))
    by_offset: bool = False

    def add(self, place: str, key: str, text: str, record: Record) -> None:
        columns = {squashed(name): name for name in reversed(list(record))}
        if len(self.reading.columns) < 200:
            self.reading.columns.update(map(storable, record))
        values = {own.name: self._value(own, record, columns) for own in _in_tables(self._codebook)}
        if not (values := {name: value for name, value in values.items() if value is not msgspec.UNSET}):
            wanted = ", ".join(variable.name for variable in _in_tables(self._codebook))
            raise SlantlabError(f"there is no `prediction`, and no column for any of {wanted}; say which holds what")
        column = self._column(SENTENCE, _SENTENCE_COLUMNS, columns)
        self.by_offset = squashed(column or "") == "start"
        sentence = _cell(record, column).strip()
        number = re.fullmatch(r"(\d{1,9})(?:\.0)?", sentence)
        known = {name: value for name, value in values.items() if value is not None}
        self.rows[key, text].append(_Row(place, int(number[1]) if number else sentence or None, known))

    def entries(self, name: str) -> Iterator[Entry]:
        numbers = (row.sentence for rows in self.rows.values() for row in rows if isinstance(row.sentence, int))
        first = min(numbers, default=0)
        for (key, text), rows in self.rows.items():
            yield Entry(f"{name}, {rows[0].place}", key, text, [], partial(self._answers, rows, first))

    @property
    def _codebook(self) -> Codebook:
        return self.reading.codebook or NO_VARIABLES

    def _column(self, name: str, usual: Iterable[str], columns: dict[str, str]) -> str | None:
        if (chosen := self.reading.choices.columns.get(name)) is None:
            return next((columns[key] for key in map(squashed, usual) if key in columns), None)
        if chosen and squashed(chosen) not in columns:
            raise SlantlabError(f"there is no column called {chosen!r}")
        return columns[squashed(chosen)] if chosen else None

    def _value(self, variable: Variable, record: Record, columns: dict[str, str]) -> Any:
        """From the variable's column, or from one for each option's probability. `UNSET` if it has neither."""
        usual = [PREFIX + variable.name, variable.name, *([BIASED] if variable.name == BIAS else [])]
        if variable.name not in self.reading.choices.columns:
            named = {own: columns.get(squashed(variable.name + own)) for own in variable.rules.options}
            if cells := {option: record[column] for option, column in named.items() if column}:
                return {option: _number(cell) for option, cell in cells.items() if not is_missing(cell)} or None
        if not (column := self._column(variable.name, usual, columns)):
            return msgspec.UNSET
        cell = storable(record[column])
        if variable.name != BIAS:
            return cell if isinstance(cell, dict) else value_in(cell, variable)
        return None if is_missing(cell) else _TRUTHS.get(squashed(str(cell)), _number(cell))

    def _answers(self, rows: list[_Row], first: int, document: Document) -> Suggested:
        values: dict[str, dict[Place, Any]] = defaultdict(dict)
        for row in rows:
            for name, value in row.values.items():
                place = self._sentence(row, first, rows, document) if self._codebook[name].by_sentence else None
                if values[name].setdefault(place, value) != value:
                    raise SlantlabError(f"{row.place} gives another answer to {name!r} than an earlier row")
        count = len(document.sentences)
        answers = {name: laid_out(self._codebook[name], own, count) for name, own in values.items()}
        return checked_suggestion({"answers": answers}, document, self._codebook)

    def _sentence(self, row: _Row, first: int, rows: list[_Row], document: Document) -> int:
        count = len(document.sentences)
        if row.sentence is None and count > 1:
            raise SlantlabError(f"a question about sentences needs a column `{SENTENCE}`, with each one's number")
        if isinstance(row.sentence, str):
            wanted = row.sentence.removeprefix("'").split()
            alike = [index for index, span in enumerate(document.sentences) if document.quote(span).split() == wanted]
            repeats = [other for other in rows if other.sentence == row.sentence]
            if not alike:
                raise SlantlabError(f"the article has no sentence as that of {row.place}")
            return alike[min(repeats.index(row), len(alike) - 1)]
        if row.sentence is None:
            return 0
        if self.by_offset:
            return document.sentence_at(row.sentence)
        if first and not any(other.sentence == count for other in rows):
            raise SlantlabError(
                "it is not clear whether sentences are counted from 0 or from 1; give a row for every sentence"
            )
        if not (index := row.sentence - bool(first)) < count:
            raise SlantlabError(f"{row.place} names sentence {row.sentence}, and the article has {count}")
        return index


def _number(cell: Any) -> Any:
    """Left as it is if it is none, for the check to name it."""
    written = str(cell).strip().replace(",", ".")
    with suppress(ValueError):
        return float(written[:-1]) / 100 if written.endswith("%") else float(written)
    return cell

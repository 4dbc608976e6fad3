"""One file's records as documents, with their labels and with what there is to report."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath

from msgspec.structs import replace

from slantlab_annotations.formats import own_tables, peers
from slantlab_annotations.formats.answer_columns import answer_in, fields_of, match_variables
from slantlab_annotations.formats.dates import day_comes_first, is_doubtful_day_number, is_missing, parse_date
from slantlab_annotations.formats.machine_annotators import predicted_by, set_machines_apart
from slantlab_annotations.formats.markup import without_markup
from slantlab_annotations.formats.parsers import PARSERS
from slantlab_annotations.formats.peers import brat
from slantlab_annotations.formats.peers.label_studio import PREDICTIONS
from slantlab_annotations.formats.peers.marks import MARKS, Marks, Origin, annotation_of, span_meanings
from slantlab_annotations.formats.reading import LEFT_OUT, NOTES, NoArticleError, PlacedError, Reading, Record, Records
from slantlab_annotations.formats.records import (
    SUMMARY_ONLY,
    NoTextError,
    match_fields,
    storable,
    to_document,
    with_labels,
    with_sentences,
)
from slantlab_annotations.formats.text import InputFile
from slantlab_ml.codebook.variables import NO_VARIABLES, Codebook
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.resolution import has_labels

Placed = Iterator[tuple[str, Document]]  # each with the file and row that it came from

_BIASED = {"biased", "lexical", "informational"}
_MAY_HOLD_OFFSETS = ("sentences", "annotations", "prediction", "spans", "entities")
_MOST_COLUMNS = 200


@dataclass
class FileReader:
    file: InputFile
    name: str  # that the user knows it by
    reading: Reading

    def documents(self) -> Placed:
        try:
            for place, record in self._records():
                if self.file.guessed_encoding:
                    advice = "If its letters look wrong, choose another encoding"
                    self.reading.note_once(
                        "encoding guessed", self.name, f"read as {self.file.guessed_encoding}. {advice}"
                    )
                try:
                    yield f"{self.name}, {place}", self._document(peers.translated(record, self._origin), place)
                except NoArticleError as reason:
                    self.reading.note(reason.kind, f"{self.name}, {place}", reason)
                except PlacedError:
                    raise
                except SlantlabError as error:
                    raise PlacedError(place, error) from error
        except PlacedError as error:
            self.reading.columns.update(getattr(error, "names", ()))
            raise SlantlabError(f"{self.name}, {error}.") from error

    def _records(self) -> Records:
        parse = PARSERS[self.file.path.suffix.lower()]
        return own_tables.as_articles(parse(self.file, self.reading.choices), self._codebook)

    @property
    def _codebook(self) -> Codebook:
        return self.reading.codebook or NO_VARIABLES

    @cached_property
    def _origin(self) -> Origin:
        return Origin(self.file.path.stem, self.reading.choices, self._codebook)

    def _document(self, record: Record, place: str) -> Document:
        reading = self.reading
        if LEFT_OUT in record:
            raise NoArticleError(*record[LEFT_OUT])
        if "text" not in (fields := match_fields(record, reading.choices)):
            raise NoTextError(place, record, reading.choices)
        if len(reading.columns) < _MOST_COLUMNS:
            reading.columns.update(storable(column) for column in record if column[:1] != "\0")
        columns = match_variables(record, reading.choices, self._codebook)
        rest = {name: value for name, value in record.items() if name not in columns.values()} if columns else record
        document = to_document(self._as_plain_text(rest, fields), fields, self._day_of)
        document, place = with_sentences(document, self._codebook.language), f"{self.name}, {place}"
        for field, column in columns.items():
            if answer := answer_in(storable(record[column]), fields_of(self._codebook)[field], len(document.sentences)):
                document.labels = replace(document.known, answers=document.known.answers | answer)
        for marks in record.get(MARKS, ()):
            self._add_annotation(marks, document, place)
        for marks in record.get(PREDICTIONS, ()):
            predicted = {storable(marks.annotator): predicted_by(marks, document, place, reading)}
            document.suggestions = (document.suggestions or {}) | predicted
        self._report(record, fields, document, place)
        set_machines_apart(with_labels(document, reading.codebook), place, reading)
        return document

    def _as_plain_text(self, record: Record, fields: dict[str, str]) -> Record:
        """A text that offsets point into stays as it is."""
        text = record[fields["text"]]
        if not isinstance(text, str) or (plain := without_markup(text)) is text:
            return record
        has_marks = any(own.spans for own in (*record.get(MARKS, ()), *record.get(PREDICTIONS, ())))
        if has_marks or isinstance(record.get("labels"), dict) or any(record.get(own) for own in _MAY_HOLD_OFFSETS):
            return record
        self.reading.note_once("HTML made text", self.name, "tags and entities were taken out of its texts")
        return record | {fields["text"]: plain}

    def _day_of(self, value: object) -> datetime.date | None:
        style = self.reading.choices.dates
        if style not in ("excel", "r", "stata") and is_doubtful_day_number(value):
            advice = "its dates are numbers, and were read as Excel's. If they are R's or Stata's, say so"
            self.reading.note_once("day numbers", self.name, advice)
        return parse_date(value, lambda: self._day_comes_first, style)

    @cached_property
    def _day_comes_first(self) -> bool | None:
        """Asked only at a date that could be read both ways, since it takes a pass of its own."""
        choices = self.reading.choices
        if choices.dates in ("day-first", "month-first"):
            return choices.dates == "day-first"
        records = (peers.translated(record, self._origin) for _, record in self._records())
        return day_comes_first(record.get(match_fields(record, choices).get("date", "\0")) for record in records)

    def _add_annotation(self, marks: Marks, document: Document, place: str) -> None:
        reading = self.reading
        unknown = partial(reading.unknown_label, place)
        made = annotation_of(marks, document, reading.choices.labels, self._codebook, unknown)
        made.annotator = storable(self._folder if marks.annotator == brat.NAMELESS else made.annotator)
        made.leaning, made.answers = storable(made.leaning), storable(made.answers)
        for problem in marks.unread:
            reading.note("labels not read", place, storable(problem))
        may_have_found_nothing = marks.submitted and not (made.bias or marks.unread or marks.unmarked_is_unknown)
        if may_have_found_nothing and self._marks_only_what_is_biased:
            made.bias = [False] * len(document.sentences)
        if has_labels(made):
            document.annotations.append(made)
        elif not (marks.spans or marks.choices or marks.unread or marks.unmarked_is_unknown):
            advice = "where someone marked nothing, no label is stored: the file does not show that they found nothing"
            reading.note_once("labels not read", self.name, advice)

    @cached_property
    def _marks_only_what_is_biased(self) -> bool:
        """Then someone who submitted an article without a mark has said that none of it is. It takes a pass."""
        meanings = set[str]()
        for _, record in self._records():
            for marks in peers.translated(record, self._origin).get(MARKS, ()):
                meanings |= span_meanings(marks, self.reading.choices.labels)
        return bool(meanings & _BIASED) and "not biased" not in meanings

    @cached_property
    def _folder(self) -> str:
        """The file's, within what the user named, so that its name is the same from wherever that is imported."""
        root, folder = PurePosixPath(self.reading.root), PurePosixPath(self.name).parent
        within = folder.relative_to(root) if folder.is_relative_to(root) else PurePosixPath()
        return (str(within) if within.parts else folder.name.removesuffix(".zip")) or brat.NAMELESS

    def _report(self, record: Record, fields: dict[str, str], document: Document, place: str) -> None:
        reading = self.reading
        for kind, detail in record.get(NOTES, ()):
            reading.note(kind, place, detail)
        if not document.date and "date" in fields and not is_missing(date := record[fields["date"]]):
            reading.note("date not understood", place, f"{storable(str(date))[:60]!r} stays in the metadata")
        if record.get(SUMMARY_ONLY):
            reading.note("summary only", place, "the file has only a summary of it")
        if own_tables.REBUILT in record:
            reading.rebuilt.add(document.id)
        for name, value in document.meta.items():
            if _looks_like_spans(value):
                reading.note_once(
                    "labels not read", self.name, f"{name[:60]!r} seems to hold spans, and stays in the metadata"
                )


def _looks_like_spans(value: object) -> bool:
    if isinstance(value, str):
        return value.startswith("[{") and "start" in value[:200] and "label" in value[:200]
    while isinstance(value, list) and value:
        value = value[0]
    return isinstance(value, dict) and any("start" in key for key in value) and any("label" in key for key in value)

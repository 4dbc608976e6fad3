"""The one way in: files, folders and archives to documents, a row at a time."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from slantlab_annotations.formats import archives, peers
from slantlab_annotations.formats.answer_columns import answer_in, fields_of, match_variables
from slantlab_annotations.formats.dates import day_comes_first, is_missing
from slantlab_annotations.formats.machine_annotators import predicted_by, set_machines_apart
from slantlab_annotations.formats.parsers import PARSERS
from slantlab_annotations.formats.peers import brat
from slantlab_annotations.formats.peers.label_studio import PREDICTIONS
from slantlab_annotations.formats.peers.marks import MARKS, annotation_of, check_meanings
from slantlab_annotations.formats.reading import NoArticleError, PlacedError, Reading, Record
from slantlab_annotations.formats.records import (
    FIELD_NAMES,
    SUMMARY_ONLY,
    NoTextError,
    match_fields,
    squashed,
    storable,
    to_document,
    with_labels,
    with_sentences,
)
from slantlab_ml.codebook.variables import NO_VARIABLES
from slantlab_ml.corpora import allsides, basil, biasedsents, hyperpartisan
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.resolution import has_labels

Placed = Iterator[tuple[str, Document]]  # each with the file and row that it came from

LARGEST_FILE = 4 * 10**9
DEEPEST_ARCHIVE = 2
SUFFIXES = (*PARSERS, *archives.SUFFIXES, brat.SUFFIX)
KINDS = "CSV, TSV, xlsx, JSON, JSONL, Parquet, text, HTML, RSS, Atom, or an archive of these"
_CORPORA: dict[str, Callable[[Path], Iterator[Document]]] = {
    basil.ANNOTATION_FILES: basil.read_basil,
    allsides.SPLIT_FILES: allsides.read_allsides,
    hyperpartisan.ARTICLE_FILES: hyperpartisan.read_hyperpartisan,
}
_ABOUT_THE_FILES = re.compile(
    r"(readme|licen[cs]e|copying|notice|origin|sources)\.txt|label_config\.xml", re.IGNORECASE
)


def read_documents(paths: Iterable[Path], reading: Reading | None = None) -> Iterator[Document]:
    return (document for _, document in read_placed(((path, str(path)) for path in paths), reading or Reading()))


def read_placed(paths: Iterable[tuple[Path, str]], reading: Reading) -> Placed:
    """Each path comes with the name that the user knows it by."""
    codebook = reading.codebook or NO_VARIABLES
    check_meanings(reading.choices.labels, codebook)
    fields = [*FIELD_NAMES, *fields_of(codebook)]
    if unknown := set(reading.choices.columns) - set(fields):
        raise SlantlabError(f"There is no field or variable called {min(unknown)!r}. There are {', '.join(fields)}.")
    found = False
    for path, name in paths:
        for placed in _read(path, name, reading, 0):
            found = True
            yield placed
    if not found:
        reasons = [
            f"{count:,} {kind} ({reading.notes.examples[kind][0]})" for kind, count in reading.notes.counts.items()
        ]
        raise SlantlabError(f"No articles were found: {'; '.join(reasons) or 'Slantlab reads ' + KINDS}.")
    for annotator in reading.choices.annotators.keys() - reading.annotators.keys():
        met = ", ".join(reading.annotators) or "none"
        raise SlantlabError(f"No file has an annotator called {annotator!r}. They have: {met}.")
    for column in filter(None, reading.choices.columns.values()):
        if squashed(column) not in map(squashed, reading.columns):
            raise SlantlabError(f"No file has a column called {column!r}. They have: {', '.join(reading.columns)}.")


def _read(path: Path, name: str, reading: Reading, depth: int) -> Placed:
    try:
        if path.is_dir():
            yield from _read_folder(path, f"{name}/" if name else "", reading, depth)
        elif path.name.lower().endswith(archives.SUFFIXES):
            with tempfile.TemporaryDirectory() as scratch:
                archives.unpack(path, Path(scratch), name)
                yield from _read_folder(Path(scratch), f"{name}/", reading, depth + 1)
        elif path.match(biasedsents.RATINGS):
            yield from _read_corpus(biasedsents.read_ratings(path), name)
        else:
            yield from _read_file(path, name, reading)
    except OSError as error:
        raise SlantlabError(f"{name}: {error.strerror or error}.") from error


def _read_folder(folder: Path, prefix: str, reading: Reading, depth: int) -> Placed:
    for telltale, read_corpus in _CORPORA.items():
        if any(folder.glob(telltale)):
            yield from _read_corpus(read_corpus(folder), prefix)
            return
    for path in sorted(folder.iterdir()):
        name, lower = storable(prefix + path.name), path.name.lower()
        if lower.startswith((".", "__macosx", "~$")) or (
            lower.endswith(brat.SUFFIX) and path.with_suffix(".txt").exists()
        ):
            continue
        if _ABOUT_THE_FILES.fullmatch(lower):
            reading.note("refused", name, "a note on the collection, to judge by its name")
        elif lower.endswith(archives.SUFFIXES) and depth >= DEEPEST_ARCHIVE:
            reading.note("refused", name, f"archives are opened only {DEEPEST_ARCHIVE} deep")
        elif (path.is_dir() and not path.is_symlink()) or lower.endswith((*PARSERS, *archives.SUFFIXES)):
            yield from _read(path, name, reading, depth)
        else:
            reading.note("refused", name, "not a kind of file that is read here")


def _read_corpus(documents: Iterator[Document], name: str) -> Placed:
    return ((f"{name}, article {document.id}", with_labels(with_sentences(document))) for document in documents)


def _read_file(path: Path, name: str, reading: Reading) -> Placed:
    if path.stat().st_size > LARGEST_FILE:
        raise SlantlabError(f"{name}: larger than {LARGEST_FILE / 1e9:g} GB. Split it into several files.")
    if path.suffix.lower() == brat.SUFFIX and path.with_suffix(".txt").exists():
        path = path.with_suffix(".txt")
    if not (parse := PARSERS.get(path.suffix.lower())):
        raise SlantlabError(f"{name}: not a kind of file that Slantlab reads. Give it {KINDS}.")
    choices = reading.choices

    @cache
    def day_first() -> bool | None:
        """Asked only at a date that could be read both ways, since it takes a pass of its own."""
        if choices.dates:
            return choices.dates == "day-first"
        records = (peers.translated(record, "") for _, record in parse(path, choices))
        return day_comes_first(record.get(match_fields(record, choices).get("date", "\0")) for record in records)

    try:
        for place, record in parse(path, choices):
            try:
                yield (
                    f"{name}, {place}",
                    _document(peers.translated(record, path.stem), place, name, reading, day_first),
                )
            except NoArticleError as reason:
                reading.note(reason.kind, f"{name}, {place}", reason)
            except PlacedError:
                raise
            except SlantlabError as error:
                raise PlacedError(place, error) from error
    except PlacedError as error:
        reading.columns.update(getattr(error, "names", ()))
        raise SlantlabError(f"{name}, {error}.") from error


def _document(
    record: Record, place: str, name: str, reading: Reading, day_first: Callable[[], bool | None]
) -> Document:
    if "text" not in (fields := match_fields(record, reading.choices)):
        raise NoTextError(place, record, reading.choices)
    if len(reading.columns) < 200:
        reading.columns.update(storable(column) for column in record if column[:1] != "\0")
    codebook = reading.codebook or NO_VARIABLES
    columns = match_variables(record, reading.choices, codebook)
    rest = {name: value for name, value in record.items() if name not in columns.values()} if columns else record
    document, place = with_sentences(to_document(rest, fields, day_first), codebook.language), f"{name}, {place}"
    for field, column in columns.items():
        if answer := answer_in(storable(record[column]), fields_of(codebook)[field], len(document.sentences)):
            document.labels = replace(document.known, answers=document.known.answers | answer)
    for marks in record.get(MARKS, ()):
        made = annotation_of(marks, document, reading.choices.labels, codebook, partial(reading.unknown_label, place))
        made.annotator, made.leaning = storable(made.annotator), storable(made.leaning)
        made.answers = storable(made.answers)
        document.annotations += [made] if has_labels(made) else []
    for marks in record.get(PREDICTIONS, ()):
        predicted = {storable(marks.annotator): predicted_by(marks, document, place, reading)}
        document.suggestions = (document.suggestions or {}) | predicted
    if not document.date and "date" in fields and not is_missing(record[fields["date"]]):
        reading.note(
            "date not understood", place, f"{storable(str(record[fields['date']]))[:60]!r} stays in the metadata"
        )
    if record.get(SUMMARY_ONLY):
        reading.note("summary only", place, "the feed has only a summary of it")
    set_machines_apart(with_labels(document, reading.codebook), place, reading)
    return document

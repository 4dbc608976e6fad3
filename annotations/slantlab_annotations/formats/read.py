"""The one way in: files, folders and archives to documents, a row at a time."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from slantlab_annotations.formats import archives, codebooks
from slantlab_annotations.formats.answer_columns import fields_of
from slantlab_annotations.formats.file_reader import FileReader, Placed
from slantlab_annotations.formats.parsers import PARSERS
from slantlab_annotations.formats.peers import brat
from slantlab_annotations.formats.peers.marks import check_meanings
from slantlab_annotations.formats.reading import Reading
from slantlab_annotations.formats.records import FIELD_NAMES, squashed, storable, with_labels, with_sentences
from slantlab_annotations.formats.text import InputFile, checked_encoding
from slantlab_annotations.formats.writers import CARD, label_studio
from slantlab_annotations.formats.writers.card import SIGNATURE
from slantlab_ml.codebook.variables import NO_VARIABLES
from slantlab_ml.corpora import allsides, basil, biasedsents, hyperpartisan
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError

LARGEST_FILE = 4 * 10**9
DEEPEST_ARCHIVE = 2
SUFFIXES = (*PARSERS, *archives.SUFFIXES, brat.SUFFIX)
KINDS = "CSV, TSV, xlsx, JSON, JSONL, Parquet, text, DOCX, RTF, PDF, HTML, WARC, RSS, Atom, or an archive of these"
_CORPORA: dict[str, Callable[[Path], Iterator[Document]]] = {
    basil.ANNOTATION_FILES: basil.read_basil,
    allsides.SPLIT_FILES: allsides.read_allsides,
    hyperpartisan.ARTICLE_FILES: hyperpartisan.read_hyperpartisan,
}
_ABOUT_THE_FILES = re.compile(
    r"(readme|licen[cs]e|copying|notice|origin|sources|.*_doclist)\.(txt|docx?|rtf|pdf)|(codebook|guidelines)\.(docx?|rtf|pdf)|label_config\.xml",
    re.IGNORECASE,
)
_BESIDE_OUR_DATA = (CARD, codebooks.FILE, label_studio.CONFIG)


def read_documents(paths: Iterable[Path], reading: Reading | None = None) -> Iterator[Document]:
    return (document for _, document in read_placed(((path, str(path)) for path in paths), reading or Reading()))


def read_placed(paths: Iterable[tuple[Path, str]], reading: Reading) -> Placed:
    """Each path comes with the name that the user knows it by."""
    codebook = reading.codebook or NO_VARIABLES
    check_meanings(reading.choices.labels, codebook)
    fields = [*FIELD_NAMES, *fields_of(codebook)]
    if unknown := set(reading.choices.columns) - set(fields):
        raise SlantlabError(f"There is no field or variable called {min(unknown)!r}. There are {', '.join(fields)}.")
    if reading.choices.encoding:
        checked_encoding(reading.choices.encoding)
    found = False
    for path, name in paths:
        reading.root = name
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
    passed_over = _BESIDE_OUR_DATA if _is_our_dataset(folder) else ()
    for path in sorted(path for path in folder.iterdir() if path.name not in passed_over):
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
    if path.suffix.lower() not in PARSERS:
        raise SlantlabError(f"{name}: not a kind of file that Slantlab reads. Give it {KINDS}.")
    return FileReader(InputFile(path, reading.choices.encoding), name, reading).documents()


def _is_our_dataset(folder: Path) -> bool:
    if not (folder / CARD).is_file():
        return False
    with (folder / CARD).open("rb") as card:
        return SIGNATURE.encode() in card.read(100_000)

"""The one way in: files, folders and archives to documents."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from slantlab_annotations.formats import archives
from slantlab_annotations.formats.dates import day_comes_first
from slantlab_annotations.formats.parsers import PARSERS, PlacedError
from slantlab_annotations.formats.records import NoArticleError, completed, match_fields, to_document
from slantlab_ml.corpora import allsides, basil, hyperpartisan
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError

Skip = Callable[[str], None]
"""Told of each file or row that holds no article."""

LARGEST_FILE = 2 * 10**9
SUFFIXES = (*PARSERS, *archives.SUFFIXES)
# What English text is saved in, the likeliest first.
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_CORPORA: dict[str, Callable[[Path], Iterator[Document]]] = {
    basil.ANNOTATION_FILES: basil.read_basil,
    allsides.SPLIT_FILES: allsides.read_allsides,
    hyperpartisan.ARTICLE_FILES: hyperpartisan.read_hyperpartisan,
}
_ABOUT_THE_FILES = re.compile(r"(readme|licen[cs]e|copying|notice|origin|sources)\.txt", re.IGNORECASE)
_KINDS = "JSONL, JSON, CSV, TSV, text or an archive of these"


def read_documents(paths: Iterable[Path], skip: Skip) -> Iterator[Document]:
    found = False
    for path in paths:
        for document in _read(path, skip):
            found = True
            yield document
    if not found:
        raise SlantlabError(f"No articles were found. Slantlab reads {_KINDS}.")


@contextmanager
def named_as(folder: Path, name: str, skip: Skip) -> Iterator[Skip]:
    """Let messages about the files in a temporary folder use the name that the user knows."""
    try:
        yield lambda message: skip(message.replace(f"{folder}/", name))
    except SlantlabError as error:
        raise SlantlabError(str(error).replace(f"{folder}/", name)) from error


def _read(path: Path, skip: Skip) -> Iterator[Document]:
    try:
        if path.is_dir():
            yield from _read_folder(path, skip)
        elif path.name.lower().endswith(archives.SUFFIXES):
            yield from _read_archive(path, skip)
        else:
            yield from _read_file(path, skip)
    except OSError as error:
        raise SlantlabError(f"{path}: {error.strerror or error}.") from error


def _read_folder(folder: Path, skip: Skip, *, in_archive: bool = False) -> Iterator[Document]:
    for telltale, read_corpus in _CORPORA.items():
        if any(folder.glob(telltale)):
            yield from map(completed, read_corpus(folder))
            return
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _read_folder(path, skip, in_archive=in_archive)
        elif _ABOUT_THE_FILES.fullmatch(path.name):
            skip(f"{path}: a note on the collection, to judge by its name")
        elif path.name.lower().endswith(tuple(PARSERS) if in_archive else SUFFIXES):
            yield from _read(path, skip)
        else:
            skip(f"{path}: not a kind of file that is read here")


def _read_archive(archive: Path, skip: Skip) -> Iterator[Document]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            archives.unpack(archive, Path(scratch))
        except SlantlabError as error:
            raise SlantlabError(f"{archive}: {error}.") from error
        with named_as(Path(scratch), f"{archive}/", skip) as inner_skip:
            yield from _read_folder(Path(scratch), inner_skip, in_archive=True)


def _read_file(path: Path, skip: Skip) -> Iterator[Document]:
    if path.stat().st_size > LARGEST_FILE:
        raise SlantlabError(f"{path}: larger than {LARGEST_FILE / 1e9:g} GB. Split it into several files.")
    if not (parse := PARSERS.get(path.suffix.lower())):
        raise SlantlabError(f"{path}: not a kind of file that Slantlab reads. Give it {_KINDS}.")
    try:
        records = [(place, record, match_fields(record)) for place, record in parse(_text_of(path))]
        day_first = day_comes_first(record[fields["date"]] for _, record, fields in records if "date" in fields)
        for place, record, fields in records:
            try:
                document = to_document(record, fields, day_first)
            except NoArticleError as reason:
                skip(f"{path}, {place}: {reason}")
                continue
            except SlantlabError as error:
                raise PlacedError(place, error) from error
            yield document
    except PlacedError as error:
        raise SlantlabError(f"{path}, {error}.") from error


def _text_of(path: Path) -> str:
    matches = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    if not matches:
        raise PlacedError("line 1", "this is not text in UTF-8, UTF-16 or Windows-1252")
    # Its own ranking can prefer a misreading of UTF-8 that holds unusual characters.
    return re.sub(r"\r\r?\n|\r", "\n", str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding))))

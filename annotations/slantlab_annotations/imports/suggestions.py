"""Machines' answers into a project: from a file of their own, or from beside the articles that they are about."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from django.db.models.functions import MD5
from msgspec.structs import replace

from slantlab_annotations.articles.models import Article
from slantlab_annotations.assigning.pool import follow_suggestions
from slantlab_annotations.formats.reading import Reading
from slantlab_annotations.formats.suggestion_files import Entry, read_suggestions
from slantlab_annotations.imports.models import Import
from slantlab_annotations.labelling.changes import keep_codebook
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import SourceKind
from slantlab_annotations.suggestions.sources import find_source, new_source
from slantlab_annotations.suggestions.storing import Given, store
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress
from slantlab_ml.suggesters.answers import by_variable, with_leaning_checked

_AT_ONCE = 500


def store_suggestion_files(
    record: Import, files: Iterable[tuple[Path, str]], reading: Reading, progress: Progress
) -> dict[str, int]:
    """All or nothing, in the caller's transaction. Returns the machine's name, with the articles that it answered."""
    project = record.project
    keep_codebook(project)
    reading.codebook = codebook = project.codebook
    source = find_source(project, reading.choices.machine) or new_source(
        project, reading.choices.machine, SourceKind.FILE
    )
    if source.is_asked:
        raise SlantlabError(f"{source.name!r} is a model that Slantlab asks itself. Give the file another name.")
    answered: dict[tuple[int, str], int] = {}  # for each article and variable, a hash of the answers
    matched = matching(project, read_suggestions(files, reading), reading)
    while batch := list(islice(matched, _AT_ONCE)):
        for place, given in batch:
            for name, part in by_variable(given.suggested).items():
                if answered.setdefault((given.article, name), digest := hash(repr(part))) != digest:
                    raise SlantlabError(f"{place}: an earlier line has other answers to {name!r} for the same article.")
        store(source, [given._replace(batch=record.pk) for _, given in batch], codebook)
        progress("Storing the answers", len(answered), 0)
    if not answered:
        unknown = reading.notes.examples.get("no such article")
        raise SlantlabError(
            f"No answer was found for any article of this project.{f' {unknown[0]}.' if unknown else ''}"
        )
    follow_suggestions(project)
    return {source.name: len({article for article, _ in answered})}


def matching(project: Project, entries: Iterator[Entry], reading: Reading) -> Iterator[tuple[str, Given]]:
    """Each entry's place, and its answers for the article that it names."""
    finder = _Finder(project)
    while batch := list(islice(entries, _AT_ONCE)):
        found = [finder.articles_for(entry) for entry in batch]
        articles = Article.objects.in_bulk([key for keys in found for key in keys])
        for entry, keys in zip(batch, found, strict=True):
            if not keys:
                named = f"the id {entry.id[:100]!r}" if entry.id else "this text"
                reading.note("no such article", entry.place, f"no article here has {named}")
            for key in keys:
                yield entry.place, _given(entry, articles[key], project.codebook)


def _given(entry: Entry, article: Article, codebook: Codebook) -> Given:
    document = article.document()
    suggested, as_answered = entry.checked(document, codebook)
    return Given(article.pk, document, suggested, as_answered.sentences)


class _Finder:
    def __init__(self, project: Project) -> None:
        self.project = project

    def articles_for(self, entry: Entry) -> list[int]:
        """By its id, or else its text. Copies of one text all get the answers."""
        with_the_id = self._by_id.get(entry.id.strip(), []) if entry.id else []
        if len(with_the_id) == 1:
            return with_the_id
        if entry.text:
            copies = self._by_text.get(hashlib.md5(entry.text.encode(), usedforsecurity=False).hexdigest(), [])
            return [key for key in copies if key in with_the_id] or copies
        if with_the_id:
            raise SlantlabError(
                f"{entry.place}: {len(with_the_id)} articles have the id {entry.id[:100]!r}. Add their `text`."
            )
        return []

    @cached_property
    def _by_id(self) -> dict[str, list[int]]:
        return _grouped(self.project.articles.values_list("given_id", "pk").iterator(5000))

    @cached_property
    def _by_text(self) -> dict[str, list[int]]:
        return _grouped(self.project.articles.values_list(MD5("text"), "pk").iterator(5000))


def _grouped(rows: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    keys = defaultdict(list)
    for value, key in rows:
        keys[value].append(key)
    return dict(keys)


def store_carried_suggestions(
    record: Import, batch: list[tuple[str, str, Document]], reading: Reading
) -> dict[str, int]:
    """Of articles that were just imported, each after its identity and place. Returns each machine's articles."""
    project = record.project
    carrying = {key: (place, document) for key, place, document in batch if document.suggestions}
    by_machine = defaultdict[str, list[Given]](list)
    for article in project.articles.filter(identity__in=carrying) if carrying else ():
        place, document = carrying[article.identity]
        for name, made in (document.suggestions or {}).items():
            try:
                checked = with_leaning_checked(made, project.codebook)
            except SlantlabError as error:
                reading.note("refused", place, f"the leaning by {name[:100]!r} is left out, since {error}")
                checked = replace(made, leaning=None)
            if by_variable(checked):
                by_machine[name].append(Given(article.pk, article.document(), checked, document.sentences, record.pk))
    counts = {}
    for name, given in by_machine.items():
        kind = SourceKind.ANNOTATOR if reading.annotators.get(name) else SourceKind.FILE
        source = find_source(project, name) or new_source(project, name, kind)
        if not source.is_asked:  # otherwise these are its own answers, come back in an export
            counts[source.name] = store(source, given, project.codebook)
    return counts

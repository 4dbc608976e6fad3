"""From documents to rows, all or nothing, a batch at a time."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from django.db import connection, transaction
from msgspec import Struct

from slantlab_annotations.articles.models import COPIED, Article, Stage, offsets_of
from slantlab_annotations.assigning.pool import follow_suggestions
from slantlab_annotations.formats.file_reader import Placed
from slantlab_annotations.formats.peers import brat
from slantlab_annotations.formats.read import read_placed
from slantlab_annotations.formats.reading import Notes, Reading
from slantlab_annotations.formats.records import storable
from slantlab_annotations.imports.models import Import
from slantlab_annotations.imports.repeats import Repeats
from slantlab_annotations.imports.suggestions import store_carried_suggestions, store_suggestion_files
from slantlab_annotations.indexing.jobs import request_grouping
from slantlab_annotations.jobs.locks import Lock, hold
from slantlab_annotations.labelling.changes import changing, keep_codebook
from slantlab_annotations.labelling.leanings import ImportedLeanings
from slantlab_annotations.labelling.revisions import annotations_in, labels_in, revise, without_echoes
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.settings import Settings
from slantlab_annotations.projects.setup import find_or_create_project
from slantlab_annotations.suggestions.models import SourceKind
from slantlab_ml.codebook.fields import answers_to
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress, silent
from slantlab_ml.study.blind import blind_annotations

DEMO = Path(__file__).parent / "demo.jsonl"
DEMO_NAME = "Demo (fictional, model-written articles)"
_BATCH, _BATCH_CHARACTERS = 500, 5_000_000
_COLUMNS = {"project_id": "int8", "batch": "int8", "identity": "varchar", "place": "text", "given_id": "text"}
_COLUMNS |= {"sentence_offsets": "int4[]", "size": "int4", "carried": "jsonb", "lot": "float8", "stage": "int2"}
_COLUMNS |= {"part_given": "bool"}
_COLUMNS |= {name: {"date": "date", "meta": "jsonb", "not_content": "int4[]"}.get(name, "text") for name in COPIED}

Batch = list[tuple[str, Document]]


class Report(Struct):
    added: int = 0
    annotations: int = 0
    suggestions: dict[str, int] = {}  # for each machine, the articles that it answered for
    notes: Notes = msgspec.field(default_factory=Notes)

    def __str__(self) -> str:
        counts = {
            "articles added": self.added,
            "already there": 0,
            "annotations added": self.annotations,
        }
        answered = {f"articles answered by {name}": count for name, count in self.suggestions.items()}
        only_answers = answered and not (self.added or self.annotations or self.notes.counts.get("already there"))
        counts = ({} if only_answers else counts) | answered | self.notes.counts
        return " ".join(f"{name[0].upper()}{name[1:]}: {count:,}." for name, count in counts.items())


@transaction.atomic
def import_paths(
    project: Project, paths: Sequence[Path], reading: Reading | None = None, progress: Progress = silent
) -> Import:
    reading, names = reading or Reading(), [storable(str(path)) for path in paths]
    record = project.imports.create(names=names, choices=msgspec.to_builtins(reading.choices))
    store(record, zip(paths, names, strict=True), reading, progress)
    return record


@transaction.atomic
def create_demo() -> Project:
    """Six articles are too few to hold any out, and the first should show what suggestions look like."""
    project, _ = find_or_create_project(DEMO_NAME, "demo-articles", Settings(blind_share=0, held_out_share=0))
    import_paths(project, [DEMO])
    return project


@transaction.atomic
def store(record: Import, files: Iterable[tuple[Path, str]], reading: Reading, progress: Progress) -> Report:
    project, report, read = record.project, Report(notes=reading.notes), 0
    if reading.choices.machine:
        report.suggestions = store_suggestion_files(record, files, reading, progress)
        record.report, record.checked = msgspec.to_builtins(report), True
        record.save(update_fields=["report", "checked"])
        return report
    hold(Lock.ARTICLES, project.pk)  # imports into one project take turns, while annotators go on
    keep_codebook(project)
    prepare(reading, project)
    leanings, repeats = ImportedLeanings(project), Repeats(project, reading)
    for batch in _batches(read_placed(files, reading)):
        for _, document in batch:
            leanings.note(document)
        identified = _store_batch(record, batch, repeats, report)
        for name, count in store_carried_suggestions(record, identified, reading).items():
            report.suggestions[name] = report.suggestions.get(name, 0) + count
        progress("Importing articles", read := read + len(batch), 0)
    record.leaning_labels_before = leanings.settle()
    record.report, record.checked = msgspec.to_builtins(report), not report.added
    record.save(update_fields=["report", "checked", "leaning_labels_before"])
    if report.added > _BATCH:
        with connection.cursor() as cursor:
            cursor.execute(
                "ANALYZE articles_article (project_id, id, stage, withdrawn, part)"
            )  # or lists are planned blind
    if report.suggestions:
        follow_suggestions(project)
    if report.added or report.annotations:
        request_grouping(project)
    return report


def prepare(reading: Reading, project: Project) -> None:
    reading.codebook = project.codebook
    reading.machines = set(project.sources.filter(kind=SourceKind.ANNOTATOR).values_list("name", flat=True))


def _batches(documents: Placed) -> Iterator[Batch]:
    batch, characters = [], 0
    for placed in documents:
        batch.append(placed)
        characters += len(placed[1].text)
        if len(batch) == _BATCH or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _store_batch(record: Import, batch: Batch, repeats: Repeats, report: Report) -> list[tuple[str, str, Document]]:
    """Returns each document after its identity and its place."""
    identities, known = repeats.identities_of([document for _, document in batch])
    with connection.cursor() as cursor:
        statement = f"COPY articles_article ({', '.join(_COLUMNS)}) FROM STDIN (FORMAT BINARY)"
        with connection.wrap_database_errors, cursor.copy(statement) as copy:
            copy.set_types(list(_COLUMNS.values()))
            for key, (place, document) in zip(identities, batch, strict=True):
                if key in known:
                    report.notes.add("already there", place)
                else:
                    known.add(key)
                    report.added += 1
                    copy.write_row(
                        (record.project_id, record.pk, key, place, *_values(document, record.project.codebook))
                    )
    identified = [(key, *placed) for key, placed in zip(identities, batch, strict=True)]
    if labelled := [own for own in identified if own[2].labels]:
        _store_labels(record, labelled, report)
    return identified


def _store_labels(record: Import, labelled: list[tuple[str, str, Document]], report: Report) -> None:
    """Each document comes after its identity and its place."""
    project = record.project
    batch_of = dict(project.articles.filter(identity__in=[key for key, *_ in labelled]).values_list("pk", "batch"))
    if set(batch_of.values()) != {record.pk}:
        project.lock()  # before any article that the queue can hand out, since it takes the two in that order
    with changing(project, batch_of):
        stored = {article.identity: article for article in Article.objects.filter(pk__in=batch_of)}
        made: dict[tuple[str, str], Annotation] = {}
        for key, place, document in labelled:
            try:
                if offsets_of(document.sentences) != stored[key].sentence_offsets:
                    raise SlantlabError(
                        "the article is already here with other sentence boundaries, so its labels do not fit"
                    )
                for annotation in annotations_in(document, project.codebook):
                    if made.setdefault((key, annotation.annotator), annotation) != annotation:
                        report.notes.add("refused", f"{place}: its labels differ from those of the same article above")
            except SlantlabError as error:
                raise SlantlabError(f"{place}: {error}.") from error
        new = without_echoes([(stored[key], annotation) for (key, _), annotation in made.items()], project.codebook)
        report.annotations += len(revise(_less_brats(new, project), None, project.codebook, batch=record.pk))


def _less_brats(made: list[tuple[Article, Annotation]], project: Project) -> list[tuple[Article, Annotation]]:
    """Labels that came from brat without their folder's name must not vote again with it."""
    rows = project.annotations.filter(current=True, author=brat.NAMELESS, article__in=[own for own, _ in made])
    nameless = {row.article_id: labels_in(row.unpacked(project.codebook)) for row in rows}
    new = []
    for article, annotation in made:
        if nameless.get(article.pk) == labels_in(annotation):
            del nameless[article.pk]  # it stands for one person only
        else:
            new.append((article, annotation))
    return new


def _values(document: Document, codebook: Codebook) -> tuple[object, ...]:
    carried = {name: value for name in ("prediction", "inclusion_probability") if (value := getattr(document, name))}
    given = (document.known, *document.annotations) if document.labels else ()
    came_labelled = any(all(answers_to(own, made) for own in codebook.essential or [codebook.bias]) for made in given)
    if document.annotations and not blind_annotations(document, codebook):
        document.part = "train"  # a label made beside a suggestion cannot score a model
    return (
        document.id,
        offsets_of(document.sentences),
        len(document.sentences) - len(set(document.not_content)) or len(document.sentences),
        msgspec.to_builtins(carried) or None,
        random.random(),
        int(Stage.CAME_LABELLED if came_labelled else Stage.FRESH),
        bool(document.part),
        *(getattr(document, field) for field in COPIED),
    )

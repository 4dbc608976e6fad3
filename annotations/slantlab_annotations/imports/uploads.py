"""Files that came through the browser or the API wait in the store until a worker has imported them."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path

import msgspec
from django.core.files.storage import storages
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models.functions import Now
from msgspec import Struct

from slantlab_annotations.formats.answer_columns import match_variables
from slantlab_annotations.formats.peers import brat
from slantlab_annotations.formats.read import read_placed
from slantlab_annotations.formats.reading import Choices, Reading
from slantlab_annotations.formats.records import match_fields, storable
from slantlab_annotations.formats.suggestion_files import read_suggestions
from slantlab_annotations.http import BusyError
from slantlab_annotations.imports.importing import Report, prepare, store
from slantlab_annotations.imports.models import Import
from slantlab_annotations.imports.suggestions import matching
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import ACTIVE, Job
from slantlab_annotations.projects.models import Project
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress
from slantlab_ml.suggesters.answers import by_variable

KEPT_FOR = timedelta(days=2)
MOST_WAITING = 50
_PREVIEWED, _SHOWN = 200, 5
_SETTLED_BY_A_CHOICE = ("encoding guessed", "day numbers", "refused", "labels not read")


class Sample(Struct):
    title: str
    source: str
    date: str
    opening: str
    sentences: int
    labelled: bool


class Preview(Struct):
    """Of the first 200 articles."""

    articles: list[Sample]
    columns: list[str]
    fields: dict[str, str]  # the column that each is read from
    unknown_labels: dict[str, int]
    counts: dict[str, int]  # of the rows with a note
    problem: str | None
    annotators: dict[str, str] = {}  # whether each would count as a "person" or a "machine"
    answered: dict[str, int] = {}  # in a machine's file: for each variable, the articles with answers
    warnings: list[str] = []  # the first note of each kind that a choice can settle


def keep_uploads(project: Project, uploads: Sequence["UploadedFile[bytes]"], choices: Choices) -> Import:
    if not uploads:
        raise SlantlabError("No file was sent. Send each as a multipart field called `file`.")
    if project.imports.filter(uploaded=True, report=None).count() >= MOST_WAITING:
        raise BusyError(f"{MOST_WAITING} uploads are waiting in this project. Import or discard some first.")
    names = [storable(str(upload.name)).encode()[-200:].decode(errors="ignore") for upload in uploads]
    record = project.imports.create(names=names, uploaded=True, choices=msgspec.to_builtins(choices))
    for number, upload in enumerate(uploads):
        storages["uploads"].save(f"{record.pk}/{number}", upload)
    return record


def preview(record: Import) -> Preview:
    reading, found, problem = Reading(msgspec.convert(record.choices, Choices)), [], None
    prepare(reading, record.project)
    if reading.choices.machine:
        return _preview_of_answers(record, reading)
    try:
        with closing(_files(record)) as files:
            for _, document in islice(read_placed(files, reading), _PREVIEWED):
                day, labelled = str(document.date or ""), bool(document.labels)
                found.append(
                    Sample(document.title, document.source, day, document.text[:240], len(document.sentences), labelled)
                )
    except SlantlabError as error:
        problem = str(error)
    notes, fields = reading.notes, match_fields(reading.columns, reading.choices)
    fields = fields | match_variables(reading.columns, reading.choices, record.project.codebook)
    annotators = {name: "machine" if is_one else "person" for name, is_one in reading.annotators.items()}
    return Preview(
        found[:_SHOWN],
        list(reading.columns),
        fields,
        notes.unknown_labels,
        notes.counts,
        problem,
        annotators,
        warnings=[notes.examples[kind][0] for kind in _SETTLED_BY_A_CHOICE if kind in notes.examples],
    )


def _preview_of_answers(record: Import, reading: Reading) -> Preview:
    answered, problem = Counter[str](), None
    try:
        with closing(_files(record)) as files:
            for _, given in matching(record.project, islice(read_suggestions(files, reading), _PREVIEWED), reading):
                answered.update(by_variable(given.suggested).keys())
    except SlantlabError as error:
        problem = str(error)
    notes, fields = reading.notes, reading.choices.columns
    return Preview([], list(reading.columns), fields, notes.unknown_labels, notes.counts, problem, answered=answered)


def import_uploads(job: Job, progress: Progress) -> str:
    record = job.project.imports.get(pk=job.key)
    if record.report is None:
        reading = Reading(msgspec.convert(record.choices, Choices))
        with transaction.atomic(), closing(_files(record)) as files:
            store(record, files, reading, progress)
            runner.hold_turn(job)
    discard(record)
    return str(msgspec.convert(record.report, Report))


def discard(record: Import) -> None:
    for number in range(len(record.names) * record.uploaded):
        storages["uploads"].delete(f"{record.pk}/{number}")
    Import.objects.filter(pk=record.pk).update(uploaded=False)


def discard_forgotten() -> None:
    for record in Import.objects.filter(uploaded=True, created_at__lt=Now() - KEPT_FOR).exclude(
        job__in=Job.objects.filter(ACTIVE)
    ):
        discard(record)


def _files(record: Import) -> Generator[tuple[Path, str], None, None]:
    """One at a time on this machine's disk, each beside any annotation file of its name."""
    if not record.uploaded:
        raise SlantlabError("The files are no longer here. Upload them again.")
    for number, name in enumerate(record.names):
        if name.endswith(brat.SUFFIX) and f"{Path(name).stem}.txt" in record.names:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            companion = brat.annotation_file(Path(name)).name
            for index in {number, record.names.index(companion) if companion in record.names else number}:
                target = Path(scratch, Path(record.names[index]).name)
                try:
                    with storages["uploads"].open(f"{record.pk}/{index}") as stored, target.open("wb") as copy:
                        shutil.copyfileobj(stored, copy, 2**20)
                except FileNotFoundError as error:
                    raise SlantlabError(f"{name} did not arrive whole. Upload it again.") from error
            yield Path(scratch, Path(name).name), name

import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

import msgspec
from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from msgspec import Struct

from slantlab_annotations.datasets.snapshots import reveal_snapshot
from slantlab_annotations.http import Id, Input, Page, Paging, paged
from slantlab_annotations.jobs.api import JobState, state_of
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.predictions import analysis
from slantlab_annotations.projects.access import MANAGE, READ_DATA, Access, allow
from slantlab_annotations.training import runs
from slantlab_annotations.training.models import TrainingRun
from slantlab_annotations.versions.models import ModelVersion
from slantlab_annotations.versions.store import copy_folder, set_base, starter_version
from slantlab_ml.presets import Mode
from slantlab_ml.study.gate import Measure


class Training(Input):
    mode: Mode = "quick"


class Base(Input):
    number: Id | None = None  # one of the project's starters; without it, the one that came with this release


class Version(Struct):
    number: int  # 0 is the starter that the project began with
    serving: bool
    has_weights: bool
    note: str
    scores: list[Measure]
    test_scores: list[Measure] | None
    created_at: datetime
    is_starter: bool = False
    english: bool = True  # otherwise it is for any other language
    is_base: bool = False  # retraining begins at it
    base: int | None = None  # the starter that it was trained from
    parent: int | None = None  # the one that served while it was trained
    job: int | None = None
    mode: str | None = None
    snapshot: str | None = None  # its training set's checksum
    articles: int = 0


def version_of(row: ModelVersion) -> Version:
    scores, test_scores = msgspec.convert([row.scores, row.test_scores], tuple[list[Measure], list[Measure] | None])
    version = Version(row.number, row.serving, bool(row.folder), row.note, scores, test_scores, row.created_at)
    version.is_starter, version.is_base = row.is_starter, row.is_base
    version.english = row.english
    if run := getattr(row, "training_run", None):
        version.base = run.base.number
        version.parent, version.job, version.mode = run.parent.number, run.job_id, run.job.options["mode"]
        version.snapshot, version.articles = run.snapshot.checksum, run.snapshot.articles
    return version


@allow(READ_DATA)
def list_versions(access: Access, query: Paging) -> Page[Version]:
    """The model versions and their scores, newest first."""
    return paged(access.request, _versions(access), query, version_of, "-number")


@allow(MANAGE)
def retrain(access: Access, body: Training) -> JobState:
    """Start a job that trains a new version from the project's labels, unless they have not changed."""
    return state_of(runs.request_training(access.project, body.mode, access.user))


@allow(MANAGE)
def promote(access: Access, number: int) -> Version:
    """Make this version serve. An older one rolls back."""
    runs.promote(version := get_object_or_404(_versions(access), number=number))
    return version_of(version)


@allow(MANAGE)
def adopt_base(access: Access, body: Base) -> Version:
    """Choose the starter that retraining begins at. The version that serves goes on serving."""
    return version_of(set_base(access.project, body.number))


@allow(MANAGE)
def compare_starter(access: Access, body: Base) -> JobState:
    """Start a job that scores a starter beside the version that serves, on the development set."""
    version = starter_version(access.project, body.number)
    return state_of(request_job(access.project, Kind.COMPARISON, access.user, version.pk))


@allow(MANAGE)
def score_on_test(access: Access, number: int) -> JobState:
    """Start a job that scores a version on the test set. Keep this for the final report."""
    version = get_object_or_404(access.project.versions.exclude(folder=""), number=number)
    return state_of(request_job(access.project, Kind.TEST, access.user, version.pk))


@allow(MANAGE)
def analyse_everything(access: Access) -> JobState:
    """Start jobs that analyse every article with the serving version."""
    return state_of(analysis.analyse_everything(access.project, access.user))


@allow(READ_DATA)
def download_version(access: Access, number: int) -> FileResponse:
    """A ZIP file for the `--model` of `analyze` and `explain`."""
    version, packed = get_object_or_404(access.project.versions, number=number), tempfile.TemporaryFile()  # noqa: SIM115
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(packed, "w") as archive:
        copy_folder(version.folder, Path(scratch))
        for file in sorted(Path(scratch).iterdir()):
            archive.write(file, file.name)
    packed.seek(0)
    return FileResponse(packed, as_attachment=True, filename=f"{access.project.slug}-model-{number}.zip")


@allow(READ_DATA)
def training_set(access: Access, number: int) -> FileResponse:
    """The JSONL that this version was trained and scored on. You then count as having seen the answers in it."""
    run = get_object_or_404(TrainingRun, version__project=access.project, version__number=number)
    reveal_snapshot(access, run.snapshot)
    name = f"{access.project.slug}-version-{number}.jsonl"
    return FileResponse(
        run.snapshot.file.open("rb"), as_attachment=True, filename=name, content_type="application/x-ndjson"
    )


def _versions(access: Access) -> QuerySet[ModelVersion]:
    related = (f"training_run__{name}" for name in ("snapshot", "base", "parent", "job"))
    long_lists = ("training_run__snapshot__scored", "training_run__snapshot__answered")
    return access.project.versions.select_related(*related).defer(*long_lists)

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from msgspec import Meta, Struct

from slantlab_annotations.accounts.authentication import for_site_admins
from slantlab_annotations.formats.reading import Choices, DateStyle
from slantlab_annotations.http import ConflictError, Input, Page, Paging, described, paged
from slantlab_annotations.imports import undoing, uploads
from slantlab_annotations.imports.importing import Report, create_demo
from slantlab_annotations.imports.models import Import
from slantlab_annotations.jobs.api import JobState, state_of
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import publish_on_commit, request_job
from slantlab_annotations.projects.access import MANAGE, Access, allow
from slantlab_annotations.projects.api import ProjectName


class HowToRead(Input, kw_only=True):
    columns: dict[str, str] = {}  # a field or variable, and its column: "" for none, "?" for the usual ones
    labels: dict[str, str] = {}  # another tool's label, and what it means here
    dates: DateStyle | None = None  # how to read 01/02/2026, or whose numbers the days are
    encoding: Annotated[str, Meta(max_length=40, pattern=r"^[\w .:-]*$")] = (
        ""  # of the text files; by default it is found
    )
    one_article: bool = False  # each text file or page is one, even if it looks like many
    annotators: dict[str, Literal["person", "machine"]] = {}  # a machine's answers become suggestions, not votes
    machine: Annotated[str, Meta(max_length=100)] = ""  # the files are this one's answers for articles that are here
    start: bool = True  # false only keeps the files and the choices, for a preview

    @property
    def choices(self) -> Choices:
        columns = {field: column for field, column in self.columns.items() if column != "?"}
        labels = {label: meaning for label, meaning in self.labels.items() if meaning}
        return Choices(
            columns, labels, self.dates, self.annotators, self.machine.strip(), self.encoding.strip(), self.one_article
        )


class Undoing(Input):
    with_work: bool = False  # also delete the articles that people have worked on, and their work


class ImportState(Struct):
    id: int
    names: list[str]
    choices: Choices
    job: JobState | None
    report: Report | None  # once the articles can be listed
    checked: bool  # whether the report has its near-duplicates and other languages yet
    undone: str  # what taking it back did
    created_at: datetime


@allow(MANAGE)
def list_imports(access: Access, query: Paging) -> Page[ImportState]:
    """The project's imports, newest first."""
    return paged(
        access.request, access.project.imports.select_related("job"), query, lambda r: described(ImportState, r), "-id"
    )


@allow(MANAGE)
def upload(access: Access, files: list["UploadedFile[bytes]"], body: HowToRead) -> ImportState:
    """Send files as multipart fields called `file`. A job imports all of them or nothing."""
    return revise_import(access, uploads.keep_uploads(access.project, files, body.choices).pk, body)


@allow(MANAGE)
def get_import(access: Access, key: int) -> ImportState:
    """An import's progress and its report."""
    return described(ImportState, get_object_or_404(access.project.imports, pk=key))


@allow(MANAGE)
def preview_import(access: Access, key: int) -> uploads.Preview:
    """How the first articles would be read."""
    return uploads.preview(get_object_or_404(access.project.imports, pk=key))


@allow(MANAGE)
@transaction.atomic
def revise_import(access: Access, key: int, body: HowToRead) -> ImportState:
    """Change how waiting files are read, and start their import."""
    record = _waiting(access, key)
    record.choices = msgspec.to_builtins(body.choices)
    record.job = request_job(access.project, Kind.IMPORT, access.user, record.pk) if body.start else None
    record.save(update_fields=["choices", "job"])
    return described(ImportState, record)


@allow(MANAGE)
@transaction.atomic
def discard_import(access: Access, key: int) -> None:
    """Delete files that were never imported."""
    uploads.discard(record := _waiting(access, key))
    record.delete()


@allow(MANAGE)
def undoing_effects(access: Access, key: int) -> undoing.Effects:
    """What taking an import back would remove."""
    return undoing.effects_of(get_object_or_404(access.project.imports, pk=key))


@allow(MANAGE)
@transaction.atomic
def undo_import(access: Access, key: int, body: Undoing) -> JobState:
    """Start a job that removes an import's articles and labels. Articles that people have worked on stay."""
    record = get_object_or_404(access.project.imports, pk=key)
    job = undoing.open_undoing(record, access.user, with_work=body.with_work)
    publish_on_commit(job)
    return state_of(job)


@for_site_admins
def open_demo(request: HttpRequest) -> ProjectName:
    """Create the demo project, of six fictional, model-written articles."""
    return described(ProjectName, create_demo())


def _waiting(access: Access, key: int) -> Import:
    record = get_object_or_404(access.project.imports, pk=key)
    if record.report is not None or (record.job and record.job.active):
        raise ConflictError("These files are imported already, or being imported.")
    return record

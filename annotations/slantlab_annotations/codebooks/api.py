import tempfile
from pathlib import Path
from typing import Annotated

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from slantlab_annotations.articles.columns import check_column, sizes_by
from slantlab_annotations.codebooks.changing import change_codebook, planned_change
from slantlab_annotations.codebooks.columns import check_values
from slantlab_annotations.formats import codebooks
from slantlab_annotations.http import ConflictError, Id, Input, Name
from slantlab_annotations.jobs.api import JobState, state_of
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import open_job, publish_on_commit
from slantlab_annotations.projects.access import ENTER, MANAGE, Access, allow
from slantlab_ml.codebook.revising import Effect
from slantlab_ml.codebook.variables import Codebook, LanguageCode
from slantlab_ml.errors import SlantlabError


class VersionedCodebook(Codebook, kw_only=True):
    version: Id | None = None  # of the guidelines. Send it back, so that nobody else's change is overwritten


class CodebookChange(VersionedCodebook, kw_only=True):
    confirm: bool = False  # go ahead even if it merges or retires answers


class Language(Input):
    language: LanguageCode


class Effects(Struct):
    effects: list[Effect]


class WhichColumn(Input):
    column: Name


class ColumnAnswers(WhichColumn):
    variable: Name
    skip_unknown: Annotated[bool, Meta(description="Leave an article unanswered if its value is no option.")] = False


class NoChoices(Input):
    pass


@allow(ENTER)
def get_codebook(access: Access) -> VersionedCodebook:
    """What the project asks."""
    return VersionedCodebook(**asdict(access.project.codebook), version=access.project.guidelines_version)


@allow(MANAGE)
def set_codebook(access: Access, body: CodebookChange) -> VersionedCodebook:
    """Replace the codebook. 409 if that merges or retires answers and you did not `confirm`."""
    change = change_codebook(access.project, body, confirmed=body.confirm, version=body.version)
    if change.needs_consent and not body.confirm:
        raise ConflictError(" ".join([*(effect.text for effect in change.effects), "To go ahead, send `confirm`."]))
    return get_codebook(access)


@allow(MANAGE)
@transaction.atomic
def set_language(access: Access, body: Language) -> VersionedCodebook:
    """Change the codebook's language alone."""
    access.project.lock()
    access.project.reload_settings()
    change_codebook(access.project, replace(access.project.codebook, language=body.language), confirmed=False)
    return get_codebook(access)


@allow(MANAGE)
def preview_codebook(access: Access, body: CodebookChange) -> Effects:
    """What replacing the codebook would do to the project's answers. Nothing is changed."""
    return Effects(planned_change(access.project, body).effects)


@allow(ENTER)
def codebook_yaml(access: Access) -> HttpResponse:
    """The codebook as a YAML file."""
    headers = {"Content-Disposition": content_disposition_header(True, f"{access.project.slug}-{codebooks.FILE}")}
    return HttpResponse(codebooks.as_yaml(access.project.codebook), "application/yaml; charset=utf-8", headers=headers)


@allow(MANAGE)
def read_codebook_file(access: Access, files: list["UploadedFile[bytes]"], body: NoChoices) -> Codebook:
    """The codebook in a YAML file, sent as a multipart field called `file`. Nothing is changed."""
    if len(files) != 1:
        raise SlantlabError("Send one file, as a multipart field called `file`.")
    with tempfile.NamedTemporaryFile() as copy:
        copy.writelines(files[0].chunks())
        copy.flush()
        return codebooks.read_codebook(Path(copy.name), str(files[0].name))


@allow(ENTER)
def list_templates(access: Access) -> list[codebooks.Template]:
    """Variables to begin from, with their sources."""
    return codebooks.templates()


@allow(MANAGE)
def column_values(access: Access, query: WhichColumn) -> dict[str, int]:
    """The commonest values of one of the articles' columns, with their numbers of articles."""
    check_column(access.project, query.column)
    return sizes_by(access.project, query.column)


@allow(MANAGE)
@transaction.atomic
def answer_from_column(access: Access, body: ColumnAnswers) -> JobState:
    """Start a job that stores a column's values as imported answers to a variable."""
    variable = check_values(access.project, body.variable, body.column, body.skip_unknown)
    place = access.project.codebook.variables.index(variable)
    job, is_new = open_job(access.project, Kind.COLUMN, access.user, place, **asdict(body))
    if not is_new:
        raise ConflictError("A column is already being read into that variable. Try again once that is done.")
    publish_on_commit(job)
    return state_of(job)

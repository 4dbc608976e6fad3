from datetime import datetime
from typing import Annotated, Literal, TypeVar

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count
from django.shortcuts import get_object_or_404
from msgspec import Meta, Struct

from slantlab_annotations.assigning.pool import follow_suggestions
from slantlab_annotations.http import ConflictError, Id, Input, Name, described
from slantlab_annotations.jobs.api import JobState, state_of
from slantlab_annotations.jobs.models import ACTIVE, Kind
from slantlab_annotations.jobs.queue import publish_on_commit
from slantlab_annotations.machines import asking, marking
from slantlab_annotations.machines.servers import server_called
from slantlab_annotations.projects.access import MANAGE, READ_DATA, Access, allow
from slantlab_annotations.suggestions.models import Source, SourceKind
from slantlab_ml.errors import SlantlabError
from slantlab_ml.suggesters.options import ChatOptions, HuggingFaceOptions


class NewChatModel(ChatOptions, kw_only=True):
    name: Name
    server: Name  # one that the site's admin has named


class NewHuggingFaceModel(HuggingFaceOptions, kw_only=True):
    name: Name


class Uses(Input, kw_only=True):
    """What is left out stays as it is."""

    shown: bool | None = None  # annotators get its suggestions in place of the project's model's
    teaching_weight: Annotated[float, Meta(ge=0, le=1)] | None = None  # a person's label weighs 1
    saw_labels: bool | None = None  # it was trained or tuned on this project's labels, so findings do without it
    model: Annotated[str, Meta(max_length=500)] | None = None  # this and the next describe one that came in a file
    prompt: Annotated[str, Meta(max_length=100_000)] | None = None


class Run(Input, kw_only=True):
    trial: bool = False  # ten articles only
    cap: Id | None = None  # tokens in all, with those spent so far; by default half as many again as the estimate
    failed_again: bool = False  # also ask about the articles that it could not answer for


class Annotator(Input):
    annotator: Annotated[str, Meta(max_length=300)]
    kind: Literal["machine", "person"] = "machine"


class Machine(Struct):
    id: int
    name: str
    kind: str
    model: str
    described: str  # for a methods paragraph
    first_answer_at: datetime | None
    last_answer_at: datetime | None
    tokens: int
    shown: bool
    teaching_weight: float
    saw_labels: bool
    variables: list[str] = []
    articles: int = 0  # that it has answered for


class MachineInFull(Machine, kw_only=True):
    prompt: str
    host: str | None = None  # that articles are sent to
    waiting: int = 0  # articles
    estimated_tokens: int = 0  # for those
    unanswered: dict[str, int] = {}  # the articles that it could not answer for, by reason


AnyMachine = TypeVar("AnyMachine", bound=Machine)


@allow(READ_DATA)
def list_machines(access: Access) -> list[Machine]:
    """The outside models that have answered, or can be asked. `report/` compares them with people."""
    return [_with_counts(described(Machine, source), source) for source in access.project.sources.order_by("id")]


@allow(READ_DATA)
def get_machine(access: Access, key: int) -> MachineInFull:
    """With its prompt, and an estimate of what the rest of the articles would take."""
    source = get_object_or_404(access.project.sources, pk=key)
    machine = _with_counts(described(MachineInFull, source), source)
    if source.is_asked:
        machine.host = source.server.host if source.server else None
        machine.waiting = asking.waiting_for(source).count()
        machine.estimated_tokens = asking.tokens_for(source, asking.waiting_for(source))
        machine.unanswered = dict(source.failures.values_list("reason").annotate(Count("id")))
    return machine


@allow(MANAGE)
def add_chat_model(access: Access, body: NewChatModel) -> MachineInFull:
    """Set a language model up with the present codebook. Nothing is sent until you run it."""
    source = asking.set_up(access.project, body.name, described(ChatOptions, body), server_called(body.server))
    return get_machine(access, source.pk)


@allow(MANAGE)
def add_hugging_face_model(access: Access, body: NewHuggingFaceModel) -> MachineInFull:
    """Set a classifier or a zero-shot model up, by its name or its folder. Only the site's admin can."""
    if not access.user.is_superuser:
        raise PermissionDenied("Only an admin of the whole site can have a model downloaded, or read from a folder.")
    return get_machine(access, asking.set_up(access.project, body.name, described(HuggingFaceOptions, body), None).pk)


@allow(MANAGE)
@transaction.atomic
def run_machine(access: Access, key: int, body: Run) -> JobState:
    """Start a job that asks it about the articles that it has not answered for. Their text goes to its server."""
    source = get_object_or_404(access.project.sources, pk=key)
    job = asking.open_run(source, access.user, trial=body.trial, cap=body.cap, failed_again=body.failed_again)
    publish_on_commit(job)
    return state_of(job)


@allow(MANAGE)
@transaction.atomic
def change_machine(access: Access, key: int, body: Uses) -> MachineInFull:
    """Choose what its answers are used for. They are never labels or votes."""
    access.project.lock()
    source = get_object_or_404(access.project.sources, pk=key)
    changes = {name: value for name in Uses.__struct_fields__ if (value := getattr(body, name)) is not None}
    if source.is_asked and changes.keys() & {"model", "prompt"}:
        raise SlantlabError("Its model and its prompt are on record as they were used. For others, add a machine.")
    if body.shown:
        access.project.sources.update(shown=False)
    access.project.sources.filter(pk=key).update(**changes)
    return get_machine(access, key)


@allow(MANAGE)
@transaction.atomic
def delete_machine(access: Access, key: int) -> None:
    """Delete its suggestions. Replies that were bought stay, so that asking the same again costs nothing."""
    source = get_object_or_404(access.project.sources, pk=key)
    if access.project.jobs.filter(ACTIVE, kind=Kind.SUGGESTING, key=key).exists():
        raise ConflictError("It is being asked. Cancel that first.")
    if source.kind == SourceKind.ANNOTATOR:
        access.project.annotations.filter(user=None, author=source.name, counts=False).delete()
    source.delete()
    follow_suggestions(access.project)


@allow(READ_DATA)
def list_imported_annotators(access: Access) -> dict[str, int]:
    """The annotators of imported files that count as people, with their numbers of articles."""
    return marking.imported_annotators(access.project)


@allow(MANAGE)
@transaction.atomic
def mark_annotator(access: Access, body: Annotator) -> JobState:
    """Start a job that turns an imported annotator's votes into a machine's suggestions, or back."""
    job = marking.open_marking(access.project, body.annotator, access.user, machine=body.kind == "machine")
    publish_on_commit(job)
    return state_of(job)


def _with_counts(machine: AnyMachine, source: Source) -> AnyMachine:
    found = map(source.project.codebook.find, source.answered)
    machine.variables = list(dict.fromkeys(variable.name for variable in found if variable))
    machine.articles = source.suggestions.filter(article__withdrawn=False).values("article").distinct().count()
    return machine

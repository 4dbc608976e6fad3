"""Drafts, submissions and skips. Nothing that was acknowledged is lost, and no retry is counted twice."""

from typing import Annotated

import msgspec
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from msgspec import Meta

from slantlab_annotations.articles.models import Article
from slantlab_annotations.http import ConflictError, Id, Input
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.labelling.exposure import has_seen
from slantlab_annotations.labelling.models import CHECKS, FINISHED, Assignment, Selection, State, Ticket
from slantlab_annotations.labelling.queue import LEASE
from slantlab_annotations.labelling.revisions import after_seeing, labels_in, revise
from slantlab_ml.checks import check_labels
from slantlab_ml.document import Annotation, BiasedSpan, Labels, Relation, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.resolution import has_labels

_MOST = Meta(max_length=20_000)


class Decisions(Input, kw_only=True):
    """What a person has decided about an article. `bias` is null for a sentence that they left alone."""

    bias: list[bool | None] = []
    unsure: list[int] = []
    not_content: list[int] = []
    quoted: list[bool | None] = []
    biased_spans: Annotated[list[BiasedSpan], _MOST] = []
    events: Annotated[list[Span], _MOST] = []
    rejected_events: Annotated[list[Span], _MOST] = []
    relations: Annotated[list[Relation], _MOST] = []
    leaning: str | None = None

    def labels(self) -> Labels:
        return Labels(**{name: getattr(self, name) for name in Decisions.__struct_fields__})


class Draft(Decisions, kw_only=True):
    seconds: Annotated[float, Meta(ge=0, le=1e7)] | None = None  # of active work


class Save(Draft, kw_only=True):
    """`revision` is the one that this replaces. A `writer` that numbers its saves may replace its own last one."""

    revision: Id = 0
    writer: Annotated[str, Meta(max_length=40)] = ""
    sequence: Id = 0


class Submission(Save, kw_only=True):
    accept_suggestions: bool = False  # for the sentences left alone, which are recorded as untouched
    guidelines: Id | None = None  # the version that was on the page


@transaction.atomic
def save_draft(assignment: Assignment, save: Save) -> None:
    # The same lock as `changing` takes, so that the sentences stay as they are.
    article = Article.objects.select_for_update(no_key=True).get(pk=assignment.article_id)
    _take(assignment, article, save)
    if assignment.state in FINISHED and (made := submitted(assignment)) and _says_the_same(save, made):
        assignment.submitted_revision = assignment.revision  # every change was taken back
    assignment.save(update_fields=_SAVED)


def submit(assignment: Assignment, submission: Submission) -> None:
    """Late work is taken too, even if its place has gone to someone else."""
    with changing(assignment.project, [assignment.article_id]):
        article = Article.objects.get(pk=assignment.article_id)
        _take(assignment, article, submission)
        made = _as_annotation(assignment, article, submission)
        no_longer_blind = assignment.blind and has_seen(assignment)
        if no_longer_blind:
            made = after_seeing(made, article)
        revise([(article, made)], assignment.user, counts=assignment.selected_by not in CHECKS)
        is_first = assignment.state not in FINISHED
        assignment.state, assignment.submitted_revision = State.SUBMITTED, assignment.revision
        assignment.save(update_fields=[*_SAVED, "state"])
        if is_first and assignment.ticket_id:
            _fill_place(assignment.ticket_id, blind=not no_longer_blind)


def submitted(assignment: Assignment) -> Annotation | None:
    author = assignment.project.pseudonym(assignment.user_id)
    row = assignment.project.annotations.filter(article=assignment.article_id, author=author, current=True).first()
    return row.unpacked() if row else None


def decisions_in(made: Annotation) -> Decisions:
    """What its author decided, as against the suggestions that they left untouched."""
    decisions = Decisions(**{name: getattr(made, name) for name in Decisions.__struct_fields__})
    untouched = set(made.untouched)
    decisions.bias = [None if index in untouched else label for index, label in enumerate(made.bias)]
    return decisions


def skip(assignment: Assignment) -> bool:
    """Its draft stays. False if it was skipped already."""
    if assignment.state in FINISHED:
        raise ConflictError("You have already submitted this article.")
    return bool(Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(state=State.SKIPPED))


_SAVED = ["draft", "revision", "writer", "sequence", "expires_at", "submitted_revision"]


def _says_the_same(draft: Decisions, made: Annotation) -> bool:
    return labels_in(draft.labels()) == labels_in(decisions_in(made).labels())


def _fill_place(ticket_id: int, *, blind: bool) -> None:
    ticket = Ticket.objects.filter(pk=ticket_id)
    if not blind:  # a random sample still needs someone who is
        ticket.filter(selected_by__in=(Selection.HELD_OUT, Selection.SAMPLE)).update(wanted=F("wanted") + 1)
    finished = Assignment.objects.filter(ticket=ticket_id, state__in=FINISHED).count()
    ticket.filter(wanted__lte=finished).update(done=True)


def _take(assignment: Assignment, article: Article, save: Save) -> None:
    assignment.refresh_from_db(fields=[*_SAVED, "state", "prediction"])
    draft = msgspec.to_builtins(Draft(**{name: getattr(save, name) for name in Draft.__struct_fields__}))
    if assignment.draft and assignment.draft | {"seconds": None} == draft | {"seconds": None}:
        if save.revision != assignment.revision:
            return  # a retry
    elif save.revision != assignment.revision and not (
        save.writer and save.writer == assignment.writer and save.sequence > assignment.sequence
    ):
        raise ConflictError("This article was changed from somewhere else in the meantime.")
    check_labels(save.labels(), article.document())
    if save.leaning is not None and save.leaning not in (labels := assignment.project.settings.leaning_labels):
        raise SlantlabError(f"The leaning must be one of {', '.join(labels)}.")
    assignment.revision += draft != assignment.draft
    assignment.draft, assignment.writer, assignment.sequence = draft, save.writer, save.sequence
    assignment.expires_at = timezone.now() + LEASE


def _as_annotation(assignment: Assignment, article: Article, submission: Submission) -> Annotation:
    project, predicted, ticket = assignment.project, assignment.predicted, assignment.ticket
    if (
        assignment.selected_by == Selection.PRACTICE
        and assignment.state in FINISHED
        and assignment.submitted_revision != assignment.revision
    ):
        raise ConflictError("You have seen the feedback on this article, so your answers stand.")
    newest = project.guidelines.values_list("version", flat=True).latest("version")
    made = Annotation(
        **msgspec.structs.asdict(submission.labels()),
        annotator=project.pseudonym(assignment.user_id),
        suggestions_shown=not assignment.blind,
        blind_by_lot=bool(ticket and ticket.by_lot and predicted),
        suggested=predicted.flags if predicted else [],
        suggested_leaning=predicted.likeliest_leaning if predicted else None,
        suggested_by=predicted.model if predicted else None,
        selected_by=assignment.selected_by,
        round=ticket.round.name if ticket and ticket.round else None,
        guidelines=min(submission.guidelines or newest, newest),
        seconds=(assignment.draft or {}).get("seconds"),
    )
    made.bias = list(made.bias) or [None] * (len(article.sentence_offsets) // 2)
    made.relations = [msgspec.structs.replace(edge, score=None) for edge in made.relations]
    if submission.accept_suggestions and not assignment.blind:
        decided = {*made.unsure, *made.not_content}
        made.untouched = [i for i in article.document().content_sentences if made.bias[i] is None and i not in decided]
        for index in made.untouched:
            made.bias[index] = made.suggested[index]
    if not has_labels(made):
        raise SlantlabError("Nothing is labelled yet. Label a sentence, or skip the article.")
    return made

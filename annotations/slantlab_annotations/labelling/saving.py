"""Drafts, submissions and skips. Nothing that was acknowledged is lost, and no retry is counted twice."""

from typing import Annotated, Any

import msgspec
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from msgspec import Meta
from msgspec.structs import asdict, replace

from slantlab_annotations.articles.models import Article
from slantlab_annotations.http import ConflictError, Id, Input
from slantlab_annotations.labelling.changes import changing, keep_codebook
from slantlab_annotations.labelling.checked_edges import annotation_by, with_checked_edges
from slantlab_annotations.labelling.exposure import has_seen
from slantlab_annotations.labelling.models import CHECKS, FINISHED, LEASE, Assignment, Selection, State, Ticket
from slantlab_annotations.labelling.revisions import after_seeing, labels_in, revise
from slantlab_ml.checks import check_labels
from slantlab_ml.codebook import fields
from slantlab_ml.codebook.answers import answers_as_named_now, asked_at, checked_answers, drop_unasked
from slantlab_ml.codebook.variables import BIAS, Codebook
from slantlab_ml.document import Annotation, BiasedSpan, Document, Labels, Relation, Span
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
    answers: dict[str, Any] = {}  # to the codebook's variables: a value for the article, or one for each sentence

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
    # For the sentences left alone, which are recorded as untouched: of every variable, or of those named.
    accept_suggestions: bool | list[str] = False
    guidelines: Id | None = None  # the version that was on the page


@transaction.atomic
def save_draft(assignment: Assignment, save: Save) -> None:
    # The same locks as `changing` takes, so that the codebook and the sentences stay as they are.
    keep_codebook(assignment.project)
    article = Article.objects.select_for_update(no_key=True).get(pk=assignment.article_id)
    _take(assignment, article, save)
    if assignment.state in FINISHED and (made := submitted(assignment)) and _says_the_same(assignment, made):
        assignment.submitted_revision = assignment.revision  # every change was taken back
    assignment.save(update_fields=_SAVED)


def submit(assignment: Assignment, submission: Submission) -> None:
    """Late work is taken too, even if its place has gone to someone else."""
    with changing(assignment.project, [assignment.article_id]):
        article, codebook = Article.objects.get(pk=assignment.article_id), assignment.project.codebook
        submission = _with_earlier_work(assignment, submission)
        _take(assignment, article, submission)
        made = _as_annotation(assignment, article, submission)
        assignment.asked_under = made.guidelines or 0
        no_longer_blind = assignment.blind and has_seen(assignment)
        if no_longer_blind:
            made = after_seeing(made, article, codebook)
        revise([(article, made)], assignment.user, codebook, counts=assignment.selected_by not in CHECKS)
        is_first = assignment.state not in FINISHED
        assignment.state, assignment.submitted_revision = State.SUBMITTED, assignment.revision
        assignment.save(update_fields=[*_SAVED, "state", "asked_under"])
        if is_first and assignment.ticket_id:
            _fill_place(assignment.ticket_id, blind=not no_longer_blind)


def submitted(assignment: Assignment) -> Annotation | None:
    return annotation_by(assignment.project, assignment.user, assignment.article_id)


def draft_of(assignment: Assignment) -> Draft | None:
    if not assignment.draft:
        return None
    draft = msgspec.convert(assignment.draft, Draft)
    return replace(draft, answers=answers_as_named_now(draft.answers, assignment.project.codebook))


def decisions_in(made: Annotation, codebook: Codebook) -> Decisions:
    """What its author decided, as against the suggestions that they left untouched."""
    labels = replace(made)
    for variable in map(codebook.__getitem__, accepted_in(made)):
        untouched = set(fields.untouched_in(variable, made))
        decided = {place: own for place, own in fields.answers_to(variable, made).items() if place not in untouched}
        fields.put_answers(variable, labels, decided, len(made.bias))
    return Decisions(**{name: getattr(labels, name) for name in Decisions.__struct_fields__})


def accepted_in(made: Annotation) -> list[str]:
    """The variables whose suggestions it leaves untouched somewhere."""
    return [*([BIAS] if made.untouched else []), *made.untouched_answers]


def skip(assignment: Assignment) -> bool:
    """Its draft stays. False if it was skipped already."""
    if assignment.owed:
        newest = assignment.project.guidelines_version
        return bool(Assignment.objects.filter(pk=assignment.pk).exclude(owed=[]).update(owed=[], asked_under=newest))
    if assignment.state in FINISHED:
        raise ConflictError("You have already submitted this article.")
    return bool(Assignment.objects.filter(pk=assignment.pk, state=State.OPEN).update(state=State.SKIPPED))


_SAVED = ["draft", "revision", "writer", "sequence", "expires_at", "submitted_revision"]


def _says_the_same(assignment: Assignment, made: Annotation) -> bool:
    draft = draft_of(assignment) or Draft()
    return labels_in(draft.labels()) == labels_in(decisions_in(made, assignment.project.codebook).labels())


def _with_earlier_work(assignment: Assignment, submission: Submission) -> Submission:
    """Answers to late questions may come alone. They are then added to what was submitted, and replace nothing."""
    comes_alone = submission.answers and not has_labels(replace(submission.labels(), answers={}))
    earlier = submitted(assignment) if comes_alone and assignment.state in FINISHED else None
    if not earlier:
        return submission
    codebook = assignment.project.codebook
    answered = {variable.name for name in submission.answers if (variable := codebook.find(name))}
    if not answered <= set(assignment.owed):
        return submission
    decisions = decisions_in(earlier, codebook)
    decisions.answers = decisions.answers | submission.answers
    return replace(submission, **asdict(decisions), accept_suggestions=accepted_in(earlier))


def _fill_place(ticket_id: int, *, blind: bool) -> None:
    ticket = Ticket.objects.filter(pk=ticket_id)
    if not blind:  # a random sample still needs someone who is
        ticket.filter(selected_by__in=(Selection.HELD_OUT, Selection.SAMPLE)).update(wanted=F("wanted") + 1)
    finished = Assignment.objects.filter(ticket=ticket_id, state__in=FINISHED).count()
    ticket.filter(wanted__lte=finished).update(done=True)


def _take(assignment: Assignment, article: Article, save: Save) -> None:
    assignment.refresh_from_db(fields=[*_SAVED, "state", "prediction"])
    save.answers = _checked_answers(save, article, assignment.project.codebook)
    draft = msgspec.to_builtins(Draft(**{name: getattr(save, name) for name in Draft.__struct_fields__}))
    if (before := draft_of(assignment)) and before.labels() == save.labels():
        if save.revision != assignment.revision:
            return  # a retry
    elif save.revision != assignment.revision and not (
        save.writer and save.writer == assignment.writer and save.sequence > assignment.sequence
    ):
        raise ConflictError("This article was changed from somewhere else in the meantime.")
    check_labels(save.labels(), article.document())
    if save.leaning is not None and save.leaning not in (labels := assignment.project.settings.leaning_labels):
        raise SlantlabError(f"The leaning must be one of {', '.join(labels)}.")
    assignment.revision += draft != msgspec.to_builtins(before)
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
    codebook, document, newest = project.codebook, article.document(), project.guidelines_version
    made = Annotation(
        **asdict(submission.labels()),
        annotator=project.pseudonym(assignment.user_id),
        suggestions_shown=not assignment.blind,
        blind_by_lot=bool(ticket and ticket.by_lot and predicted),
        suggested_by=(predicted.source or predicted.model) if predicted else None,
        selected_by=assignment.selected_by,
        round=ticket.round.name if ticket and ticket.round else None,
        guidelines=min(submission.guidelines or newest, newest),
        seconds=(assignment.draft or {}).get("seconds"),
    )
    made.bias = list(made.bias) or [None] * len(document.sentences)
    made.relations = [replace(edge, score=None) for edge in made.relations]
    for variable in codebook.coded:
        if predicted and (not variable.retired or _accepts(submission, variable.name)):
            fields.put_suggestions(variable, made, fields.predicted_answers(variable, predicted), len(made.bias))
    if not assignment.blind:
        _accept_suggestions(made, submission, document, codebook)
    drop_unasked(made, codebook, len(made.bias))
    if not has_labels(made):
        raise SlantlabError("Nothing is labelled yet. Answer a question, or skip the article.")
    return with_checked_edges(made, assignment.user_id, article.pk)


def _checked_answers(save: Save, article: Article, codebook: Codebook) -> dict[str, Any]:
    try:
        return checked_answers(save.answers, article.document(), codebook)
    except SlantlabError as error:
        raise SlantlabError(f"Not saved: {error}. If the codebook has changed, reload the page.") from error


def _accepts(submission: Submission, variable: str) -> bool:
    return isinstance(submission.accept_suggestions, list) and variable in submission.accept_suggestions


def _accept_suggestions(made: Annotation, submission: Submission, document: Document, codebook: Codebook) -> None:
    """For the sentences that were left alone. An answer about the whole article is always a person's own."""
    for variable in codebook.coded:
        if variable.by_sentence and (submission.accept_suggestions is True or _accepts(submission, variable.name)):
            answers, suggested = fields.answers_to(variable, made), fields.suggestions_to(variable, made)
            left_alone = asked_at(variable, made, codebook, document) - answers.keys() - set(made.unsure)
            untouched = [place for place in left_alone if place is not None and place in suggested]
            answers |= {place: suggested[place] for place in untouched}
            fields.put_answers(variable, made, answers, len(document.sentences), untouched)

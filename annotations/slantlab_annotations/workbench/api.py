from datetime import datetime
from typing import Annotated

from django.db import transaction
from msgspec import Meta, Struct

from slantlab_annotations.articles.search import having
from slantlab_annotations.assigning import queue
from slantlab_annotations.http import Input, Page, Paging, paged
from slantlab_annotations.labelling import saving
from slantlab_annotations.labelling.models import FINISHED, Annotation, Assignment, State
from slantlab_annotations.projects.access import ANNOTATE, Access, allow
from slantlab_annotations.workbench import comments
from slantlab_annotations.workbench.work import Saved, Work, own_assignment, saved_state, title_for_annotator, work_of


class Skip(Input):
    reason: Annotated[str, Meta(max_length=4000)] = ""  # goes to the reviewers


class WhichWork(Paging):
    q: Annotated[str, Meta(max_length=300)] = ""  # searches finished work


class OwnWork(Struct):
    id: int
    title: str
    state: str  # open, skipped, submitted, reopened (also for a new question), or revising: changed since submitting
    created_at: datetime


class Revision(Struct):
    revision: int
    created_at: datetime
    labels: saving.Decisions


@allow(ANNOTATE)
def next_assignment(access: Access) -> Work | None:
    """Your unfinished article, or a new one. 204 when none is left for you."""
    assignment = queue.next_assignment(access.project, access.user)
    return work_of(assignment, comments.unread_threads(access).count()) if assignment else None


@allow(ANNOTATE)
def list_assignments(access: Access, query: WhichWork) -> Page[OwnWork]:
    """Your own work, newest first."""
    own = access.project.assignments.filter(user=access.user).select_related("article").defer("draft", "prediction")
    if query.q:  # not open work, whose hidden outlet a search would give away
        found = access.project.articles.filter(having(access.project, query.q))
        own = own.filter(article__in=found, state__in=FINISHED)

    def summary(row: Assignment) -> OwnWork:
        title = title_for_annotator(access.project, row.article.document(), str(row.article))
        state = State.REOPENED.value if row.owed else "revising" if row.has_unsubmitted_changes else row.state
        return OwnWork(row.pk, title, state, row.created_at)

    return paged(access.request, own, query, summary, "-id")


@allow(ANNOTATE)
def get_assignment(access: Access, key: int) -> Work:
    """One of your articles, with your latest draft."""
    return work_of(own_assignment(access, key), comments.unread_threads(access).count())


@allow(ANNOTATE)
def save_draft(access: Access, key: int, body: saving.Save) -> Saved:
    """Save work in progress. A draft is no label. 409 if `revision` is stale."""
    saving.save_draft(assignment := own_assignment(access, key), body)
    return saved_state(assignment)


@allow(ANNOTATE)
def submit(access: Access, key: int, body: saving.Submission) -> Saved:
    """Submit your labels, or revise them. A retry changes nothing; 409 if `revision` is stale."""
    saving.submit(assignment := own_assignment(access, key), body)
    return saved_state(assignment)


@allow(ANNOTATE)
def history(access: Access, key: int) -> list[Revision]:
    """Everything that you have submitted for this article."""
    author = access.project.pseudonym(access.user.pk)
    rows = Annotation.objects.filter(article=own_assignment(access, key).article_id, author=author).order_by("revision")
    fields = saving.Decisions.__struct_fields__
    return [
        Revision(row.revision, row.created_at, saving.Decisions(**{name: getattr(made, name) for name in fields}))
        for row in rows
        for made in [row.unpacked(access.project.codebook)]
    ]


@allow(ANNOTATE)
@transaction.atomic
def skip(access: Access, key: int, body: Skip) -> None:
    """Leave the article, or the new questions about it, to others. The reviewers are told."""
    if saving.skip(own_assignment(access, key)):
        text = f"Skipped: {body.reason}" if body.reason.strip() else "Skipped without a reason."
        comments.comment(access, key, comments.NewComment(text=text, flag=True))

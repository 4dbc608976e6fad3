"""Comments and flags from annotators, and reviewers' replies."""

from datetime import datetime
from typing import Annotated

from django.db import transaction
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from msgspec import Meta, Struct

from slantlab_annotations.http import Id, Input, Page, Paging, paged
from slantlab_annotations.labelling.exposure import held_by
from slantlab_annotations.labelling.models import Comment
from slantlab_annotations.projects.access import ANNOTATE, REVIEW, Access, allow
from slantlab_annotations.workbench.work import for_annotator, own_assignment, title_for_annotator
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.masking import for_display

Words = Annotated[str, Meta(min_length=1, max_length=5000, pattern=r"\S")]


class Reply(Input):
    text: Words


class NewComment(Input):
    text: Annotated[str, Meta(max_length=5000)] = ""  # a flag can do without
    sentence: Id | None = None
    flag: bool = False  # something is wrong with the article


class Closing(Input):
    closed: bool = True


class WhichThreads(Paging):
    closed: bool | None = None
    assignment: Id | None = None


class Message(Struct):
    author: str
    text: str
    created_at: datetime


class Thread(Struct):
    id: int
    article: int
    title: str
    sentence: str | None
    flag: bool
    closed: bool
    unread: bool
    messages: list[Message]


def visible_threads(access: Access) -> QuerySet[Comment]:
    """A reviewer does not see what others say about an article that they are labelling themselves."""
    threads, own = access.project.comments.filter(thread=None), Q(author=access.user)
    return threads.filter(own | ~Q(article__in=held_by(access)) if access.reviews else own)


def unread_threads(access: Access) -> QuerySet[Comment]:
    """A closed thread is news only to its author."""
    return visible_threads(access).filter(Q(closed=False) | Q(author=access.user)).exclude(read_by=access.user)


@allow(ANNOTATE)
def list_threads(access: Access, query: WhichThreads) -> Page[Thread]:
    """Your threads or, for a reviewer, everyone's, with the latest message first. They then count as read."""
    threads = visible_threads(access)
    if query.closed is not None:
        threads = threads.filter(closed=query.closed)
    if query.assignment:
        threads = threads.filter(article=own_assignment(access, query.assignment).article_id, author=access.user)
    replies = Prefetch("replies", Comment.objects.select_related("author").order_by("id"))
    threads = threads.select_related("article", "author").prefetch_related(replies)
    threads = threads.annotate(unread=Exists(unread_threads(access).filter(pk=OuterRef("pk"))))
    page = paged(access.request, threads, query, lambda row: _thread(access, row, vars(row)["unread"]), "-active_at")
    access.user.threads_read.add(*(thread.id for thread in page.results if thread.unread))
    return page


@allow(ANNOTATE)
def comment(access: Access, key: int, body: NewComment) -> Thread:
    """Send the reviewers a comment or a flag on your article, or on one of its sentences."""
    article = own_assignment(access, key).article
    if body.sentence is not None and 2 * body.sentence >= len(article.sentence_offsets):
        raise SlantlabError("The article has no such sentence.")
    if not body.text.strip() and not body.flag:
        raise SlantlabError("Write a comment, or flag the article.")
    text = body.text if body.text.strip() else "Flagged without a comment."
    offset = None if body.sentence is None else article.sentence_offsets[2 * body.sentence]
    fields = {"article": article, "author": access.user, "offset": offset, "text": text, "flag": body.flag}
    retried = access.project.comments.filter(thread=None, closed=False, **fields).first()
    thread = retried or access.project.comments.create(**fields)
    thread.read_by.add(access.user)
    return _thread(access, thread)


@allow(ANNOTATE)
@transaction.atomic
def reply(access: Access, key: int, body: Reply) -> Thread:
    """Answer in a thread. Its author's answer opens it again."""
    thread = get_object_or_404(visible_threads(access), pk=key)
    thread.replies.create(project=access.project, article_id=thread.article_id, author=access.user, text=body.text)
    if thread.author == access.user:
        thread.closed = False
    thread.active_at = timezone.now()
    thread.save(update_fields=["closed", "active_at"])
    thread.read_by.set([access.user])
    return _thread(access, thread)


@allow(REVIEW)
def close_thread(access: Access, key: int, body: Closing) -> Thread:
    """Take a thread out of the inbox, or put it back."""
    thread = get_object_or_404(visible_threads(access), pk=key)
    thread.closed = body.closed
    thread.save(update_fields=["closed"])
    return _thread(access, thread)


def _thread(access: Access, first: Comment, unread: bool = False) -> Thread:
    document, title, sentence = first.article.document(), str(first.article), None
    if first.author_id == access.user.pk:
        title = title_for_annotator(access.project, document, title)
        document.text = for_annotator(access.project, document, document.text)
    if first.offset is not None:
        sentence = for_display(document.quote(document.sentences[document.sentence_at(first.offset)]))
    messages = [Message(row.author.username, row.text, row.created_at) for row in (first, *first.replies.all())]
    return Thread(first.pk, first.article_id, title, sentence, first.flag, first.closed, unread, messages)

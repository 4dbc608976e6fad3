"""Splitting and merging sentences, and withdrawing articles."""

from typing import Annotated

from django.db import transaction
from msgspec import Meta

from slantlab_annotations.articles.models import Article
from slantlab_annotations.http import ConflictError, Id, Input
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.labelling.exposure import open_article
from slantlab_annotations.projects.access import REVIEW, Access, allow
from slantlab_annotations.review.resegmenting import resegment
from slantlab_ml.document import Span
from slantlab_ml.errors import SlantlabError


class Sentence(Input):
    start: Id  # the offset at which it starts, which names it even if others have changed meanwhile


class Split(Sentence):
    before: Annotated[str, Meta(min_length=1, max_length=500, pattern=r"\S")]  # the words that begin the second part


class Withdrawal(Input):
    withdrawn: bool = True


@allow(REVIEW)
def split_sentence(access: Access, key: int, body: Split) -> None:
    """Make two sentences of one. Members who labelled it are asked again; rulings and imported labels carry over."""
    with changing(access.project, [open_article(access, key).pk], sentences=True):
        article = access.project.articles.get(pk=key)
        sentences, index = _find(article, body)
        whole, words = sentences[index], body.before.strip()
        if (count := article.text.count(words, whole.start + 1, whole.end)) != 1:
            raise SlantlabError(
                f"Those words occur {count} times after the sentence's start. Give some that occur once."
            )
        cut = article.text.index(words, whole.start + 1, whole.end)
        first = Span(whole.start, whole.start + (len(article.text[whole.start : cut].rstrip()) or 1))
        resegment(article, [*sentences[:index], first, Span(cut, whole.end), *sentences[index + 1 :]])


@allow(REVIEW)
def merge_sentences(access: Access, key: int, body: Sentence) -> None:
    """Join a sentence and the next. Only members who gave the two different labels are asked again."""
    with changing(access.project, [open_article(access, key).pk], sentences=True):
        article = access.project.articles.get(pk=key)
        sentences, index = _find(article, body)
        if index + 1 == len(sentences):
            raise SlantlabError("That is the last sentence.")
        resegment(article, [*sentences[:index], Span(body.start, sentences[index + 1].end), *sentences[index + 2 :]])


@allow(REVIEW)
@transaction.atomic
def withdraw(access: Access, key: int, body: Withdrawal) -> None:
    """Take an article out of the queue, training, findings and exports, or put it back. Its labels stay."""
    access.project.articles_changed()  # first, since this takes the project's lock
    Article.objects.filter(pk=open_article(access, key).pk).update(withdrawn=body.withdrawn)


def _find(article: Article, sentence: Sentence) -> tuple[list[Span], int]:
    if sentence.start not in (starts := article.sentence_offsets[::2]):
        raise ConflictError("No sentence starts there. Someone may have changed the article's sentences meanwhile.")
    return article.document().sentences, starts.index(sentence.start)

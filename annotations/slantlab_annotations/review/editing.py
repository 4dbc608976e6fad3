"""Splitting and merging sentences, and withdrawing articles."""

from typing import Annotated, Any

import msgspec
from django.db import transaction
from django.db.models import Q
from msgspec import Meta
from msgspec.structs import replace

from slantlab_annotations.articles.models import Article, Fingerprint, offsets_of
from slantlab_annotations.http import ConflictError, Id, Input
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.models import Candidate, State
from slantlab_annotations.labelling.revisions import lock_article, revise
from slantlab_annotations.labelling.saving import Draft
from slantlab_annotations.labelling.visibility import open_article
from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.predictions.packing import pack
from slantlab_annotations.projects.access import REVIEW, Access, allow
from slantlab_ml.document import Annotation, Document, Labels, Span
from slantlab_ml.errors import SlantlabError


class Sentence(Input):
    start: Id  # the offset at which it starts, which names it even if others have changed meanwhile


class Split(Sentence):
    before: Annotated[str, Meta(min_length=1, max_length=500, pattern=r"\S")]  # the words that begin the second part


class Withdrawal(Input):
    withdrawn: bool = True


@allow(REVIEW)
@transaction.atomic
def split_sentence(access: Access, key: int, body: Split) -> None:
    """Make two sentences of one. Only its label is reopened."""
    article = lock_article(open_article(access, key).pk)
    sentences, index = _find(article, body)
    whole, words = sentences[index], body.before.strip()
    if (count := article.text.count(words, whole.start + 1, whole.end)) != 1:
        raise SlantlabError(f"Those words occur {count} times after the sentence's start. Give some that occur once.")
    cut = article.text.index(words, whole.start + 1, whole.end)
    first = Span(whole.start, whole.start + (len(article.text[whole.start : cut].rstrip()) or 1))
    _resegment(article, [*sentences[:index], first, Span(cut, whole.end), *sentences[index + 1 :]])


@allow(REVIEW)
@transaction.atomic
def merge_sentences(access: Access, key: int, body: Sentence) -> None:
    """Join a sentence and the next. Only their labels are reopened."""
    article = lock_article(open_article(access, key).pk)
    sentences, index = _find(article, body)
    if index + 1 == len(sentences):
        raise SlantlabError("That is the last sentence.")
    _resegment(article, [*sentences[:index], Span(body.start, sentences[index + 1].end), *sentences[index + 2 :]])


@allow(REVIEW)
@transaction.atomic
def withdraw(access: Access, key: int, body: Withdrawal) -> None:
    """Take an article out of the queue, training, findings and exports, or put it back. Its labels stay."""
    Article.objects.filter(pk=open_article(access, key).pk).update(withdrawn=body.withdrawn)
    access.project.articles_changed()


def _find(article: Article, sentence: Sentence) -> tuple[list[Span], int]:
    if sentence.start not in (starts := article.sentence_offsets[::2]):
        raise ConflictError("No sentence starts there. Someone may have changed the article's sentences meanwhile.")
    return article.document().sentences, starts.index(sentence.start)


def _resegment(article: Article, sentences: list[Span]) -> None:
    old = article.document()
    place = {span: index for index, span in enumerate(old.sentences)}
    sources, within = [place.get(span) for span in sentences], [old.sentence_at(span.start) for span in sentences]
    changed = set(range(len(old.sentences))) - set(sources)

    def moved(labels: Labels) -> dict[str, Any]:
        return labels.moved(sources) | {"biased_spans": _outside(labels, old, changed)}

    rows = list(article.annotations.filter(current=True).select_related("user"))
    article.annotations.filter(sentence_offsets=None).update(sentence_offsets=article.sentence_offsets)
    article.sentence_offsets, article.not_content = (
        offsets_of(sentences),
        Labels(not_content=article.not_content).moved(sources)["not_content"],
    )
    article.size, article.carried = len(article.document().content_sentences), None
    article.save(update_fields=["sentence_offsets", "not_content", "size", "carried"])
    reopened = Q(pk__in=[])
    for row in rows:
        made: Annotation = row.unpacked()
        suggested = made.suggested and [made.suggested[source] for source in within]
        revise([(article, replace(made, **moved(made), suggested=suggested))], row.user, counts=row.counts)
        if row.counts and not made.adjudicated and made.bias and any(made.bias[index] is not None for index in changed):
            reopened |= Q(user=row.user_id, state=State.SUBMITTED)
    article.annotations.filter(current=True).update(sentence_offsets=None)
    article.assignments.filter(reopened).update(state=State.REOPENED)
    for assignment in article.assignments.all():
        if assignment.draft:
            draft = msgspec.convert(assignment.draft, Draft)
            fields = {name: value for name, value in moved(draft.labels()).items() if name != "untouched"}
            assignment.draft = msgspec.to_builtins(replace(draft, **fields))
        if predicted := assignment.predicted:
            assignment.prediction = pack(replace(predicted, bias=[predicted.bias[source] for source in within]))
        assignment.revision, assignment.writer = assignment.revision + 1, ""  # an open page must reload
        assignment.save(update_fields=["draft", "prediction", "revision", "writer"])
    for derived in (Prediction, Candidate, Fingerprint):
        derived.objects.filter(pk=article.pk).delete()
    article.project.articles_changed()
    request_job(article.project, Kind.GROUPING)


def _outside(labels: Labels, document: Document, sentences: set[int]) -> list[Any]:
    return [span for span in labels.biased_spans if document.sentence_at(span.start) not in sentences]

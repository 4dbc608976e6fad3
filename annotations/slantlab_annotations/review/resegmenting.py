"""Gives an article new sentences, with every annotation, draft and suggestion. The caller is `changing` it."""

import msgspec
from msgspec.structs import asdict, replace

from slantlab_annotations.articles.models import Article, Fingerprint, offsets_of, spans_of
from slantlab_annotations.assigning.rounds import annotators_of
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling import models
from slantlab_annotations.labelling.models import COUNTED, FINISHED, Assignment, State
from slantlab_annotations.labelling.outcomes import disputes_in, document_of
from slantlab_annotations.labelling.revisions import last_blind_submission, revise
from slantlab_annotations.labelling.saving import Decisions, decisions_in, draft_of
from slantlab_annotations.predictions.packing import pack
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, Document, Span
from slantlab_ml.study.disputes import overruled_answers
from slantlab_ml.study.items import Item
from slantlab_ml.study.resegmenting import (
    SentenceLabel,
    by_sentence,
    carried_over,
    overlap,
    parts_of,
)
from slantlab_ml.suggesters.answers import prediction_on_sentences


def resegment(article: Article, sentences: list[Span]) -> None:
    counted = list(article.annotations.filter(COUNTED))
    codebook = article.project.codebook
    old = document_of(article, counted, codebook)
    still_open = _disputes_carried_over(disputes_in(counted, old, codebook), old, sentences)
    article.annotations.filter(sentence_offsets=None).update(sentence_offsets=article.sentence_offsets)
    _store_sentences(article, old, sentences)

    members = set(annotators_of(article.project).values_list("pk", flat=True))
    rows = list(article.annotations.filter(current=True).select_related("user").order_by("id"))
    moved: dict[str, Annotation] = {}
    incomplete = set()  # the authors who have lost an answer
    for row in rows:
        made, as_submitted = row.unpacked(codebook), _as_submitted(row, codebook)
        asked_again = row.user_id in members and row.counts and not made.adjudicated
        moved[row.author] = carried_over(
            made, old, sentences, codebook, asked_again=asked_again, as_submitted=as_submitted
        )
        if made.blind_submission and (blind := last_blind_submission(article, row.author, codebook)):
            moved[row.author].blind_submission = blind
        if asked_again and _lacks_answers(by_sentence(moved[row.author], sentences, codebook), as_submitted, codebook):
            incomplete.add(row.author)

    overruled = overruled_answers([moved[row.author] for row in counted], article.document(), codebook, but=still_open)
    for row in rows:
        made = moved[row.author]
        seen = overruled if made.adjudicated else None
        revise([(article, made)], row.user, codebook, counts=row.counts, carried_over=True, overruled=seen)
    article.annotations.filter(current=True).update(sentence_offsets=None)

    for assignment in article.assignments.all():
        author = article.project.pseudonym(assignment.user_id)
        if assignment.state in FINISHED:
            assignment.state = State.REOPENED if author in incomplete else State.SUBMITTED
        _move_work(assignment, old, sentences, moved.get(author))
    Fingerprint.objects.filter(pk=article.pk).delete()
    request_job(article.project, Kind.GROUPING)


def _store_sentences(article: Article, old: Document, sentences: list[Span]) -> None:
    furniture = set(old.not_content)
    article.sentence_offsets = offsets_of(sentences)
    article.not_content = [index for index, span in enumerate(sentences) if furniture.issuperset(parts_of(span, old))]
    if article.carried:
        article.carried.pop("prediction", None)
    article.save(update_fields=["sentence_offsets", "not_content", "carried"])


def _as_submitted(row: models.Annotation, codebook: Codebook) -> dict[Span, SentenceLabel]:
    """The labels that its author last gave, on the sentences that there were then."""
    own = models.Annotation.objects.filter(article=row.article_id, author=row.author, carried_over=False)
    last = own.latest("revision")
    return by_sentence(last.unpacked(codebook), spans_of(last.sentence_offsets or []), codebook)


def _lacks_answers(now: dict[Span, SentenceLabel], as_submitted: dict[Span, SentenceLabel], codebook: Codebook) -> bool:
    """Whether a new sentence has no answer to a question that was answered for its words."""
    asked = {variable.name for variable in codebook.coded if not variable.retired}
    return any(
        earlier.by_variable[name].answer and not said.answer
        for sentence, label in now.items()
        if sentence not in as_submitted
        for other, earlier in as_submitted.items()
        if overlap(sentence, other)
        for name, said in label.by_variable.items()
        if name in asked
    )


def _disputes_carried_over(disputes: set[Item], old: Document, sentences: list[Span]) -> set[Item]:
    return disputes | {
        Item(item.variable, (sentence,))
        for item in disputes
        for sentence in sentences
        if item.sentence and overlap(item.sentence, sentence)
    }


def _move_work(assignment: Assignment, old: Document, sentences: list[Span], submitted: Annotation | None) -> None:
    all_submitted = assignment.revision == assignment.submitted_revision
    codebook = assignment.project.codebook
    if draft := draft_of(assignment):
        if submitted and all_submitted:
            decisions = asdict(decisions_in(submitted, codebook))
        else:
            labels = carried_over(draft.labels(), old, sentences, codebook, asked_again=True)
            decisions = {name: getattr(labels, name) for name in Decisions.__struct_fields__}
        assignment.draft = msgspec.to_builtins(replace(draft, **decisions))
    if predicted := assignment.predicted:
        assignment.prediction = pack(prediction_on_sentences(predicted, old, sentences, codebook))
    assignment.revision += 1  # so that an open page's next save is a conflict
    assignment.writer = ""
    if all_submitted:
        assignment.submitted_revision = assignment.revision
    assignment.save(update_fields=["state", "draft", "prediction", "revision", "submitted_revision", "writer"])

"""Carries labels over to an article's new sentences, after a split or a merge. Spans, events and edges need nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import msgspec

from slantlab_ml.document import Annotation, Document, Labels, Span
from slantlab_ml.study.resolution import BIASED, NOT_BIASED, NOT_CONTENT, sentence_answers

AnyLabels = TypeVar("AnyLabels", bound=Labels)

_UNSURE = "unsure"


@dataclass(frozen=True)
class SentenceLabel:
    """All that one annotation says of one sentence."""

    answer: str | None = None
    untouched: bool = False
    quoted: bool | None = None
    suggested: bool = False


def by_sentence(labels: Labels, sentences: Sequence[Span]) -> dict[Span, SentenceLabel]:
    answers = sentence_answers(labels) | dict.fromkeys(labels.unsure, _UNSURE)
    untouched = set(labels.untouched)
    suggested = labels.suggested if isinstance(labels, Annotation) else []
    return {
        sentence: SentenceLabel(
            answer=answers.get(index),
            untouched=index in untouched,
            quoted=labels.quoted[index] if labels.quoted else None,
            suggested=bool(suggested and suggested[index]),
        )
        for index, sentence in enumerate(sentences)
    }


def overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def parts_of(sentence: Span, old: Document) -> range:
    """The old sentences that a new one is made of, or is a part of."""
    return range(old.sentence_at(sentence.start), old.sentence_at(sentence.end - 1) + 1)


def carried_over(
    labels: AnyLabels,
    old: Document,
    sentences: Sequence[Span],
    *,
    asked_again: bool,
    as_submitted: Mapping[Span, SentenceLabel] | None = None,
) -> AnyLabels:
    """Where the new sentences leave doubt, someone who can be `asked_again` gets no label. Others' labels are inferred.

    A sentence that is `as_submitted` again, since a change was undone, gets its label back.
    """
    current = by_sentence(labels, old.sentences)
    known = {**(as_submitted or {}), **current}
    if isinstance(labels, Annotation) and labels.adjudicated:
        _complete_ruling(current, old, sentences)

    def label_of(sentence: Span) -> SentenceLabel:
        if sentence in known:
            return known[sentence]
        indices = parts_of(sentence, old)
        if len(indices) == 1:
            whole = old.sentences[indices[0]]
            spans = [span for span in labels.biased_spans if overlap(span, whole)]
            return _of_a_part(current[whole], sentence, spans, asked_again)
        content = [index for index in indices if index not in old.not_content] or indices
        return _merged([current[old.sentences[index]] for index in content], asked_again)

    moved = _with_sentence_labels(labels, list(map(label_of, sentences)))
    if isinstance(moved, Annotation) and moved.blind_submission:
        # Its author has seen the scores by now, and could not give a blind answer again.
        moved.blind_submission = carried_over(moved.blind_submission, old, sentences, asked_again=False)
    return moved


def _complete_ruling(ruling: dict[Span, SentenceLabel], old: Document, sentences: Sequence[Span]) -> None:
    """A ruling on one of two merged sentences is put together with what the other had come to."""
    resolved = by_sentence(old.known, old.sentences)
    for sentence in sentences:
        parts = [old.sentences[index] for index in parts_of(sentence, old)]
        if any(ruling[part].answer for part in parts):
            ruling |= {part: SentenceLabel(resolved[part].answer) for part in parts if not ruling[part].answer}


def _of_a_part(whole: SentenceLabel, part: Span, biased_spans: Sequence[Span], asked_again: bool) -> SentenceLabel:
    if whole.answer not in (BIASED, NOT_BIASED):
        return whole
    if asked_again:
        return replace(whole, answer=None, untouched=False)
    if biased_spans and not any(overlap(span, part) for span in biased_spans):
        return replace(whole, answer=NOT_BIASED)
    return whole


def _merged(parts: list[SentenceLabel], asked_again: bool) -> SentenceLabel:
    content = [part for part in parts if part.answer != NOT_CONTENT] or parts
    answers, voices = {part.answer for part in content}, {part.quoted for part in content}
    answer = content[0].answer if len(answers) == 1 else None
    if BIASED in answers and not asked_again:
        answer = BIASED
    # One biased part decides, whereas "not biased" takes a look at every part.
    untouched = [part.untouched for part in content if part.answer == answer]
    return SentenceLabel(
        answer=answer,
        untouched=all(untouched) if answer == BIASED else any(untouched),
        quoted=content[0].quoted if len(voices) == 1 else None,
        suggested=any(part.suggested for part in parts),
    )


def _with_sentence_labels(labels: AnyLabels, sentences: list[SentenceLabel]) -> AnyLabels:
    def where(answer: str) -> list[int]:
        return [index for index, label in enumerate(sentences) if label.answer == answer]

    bias = [label.answer == BIASED if label.answer in (BIASED, NOT_BIASED) else None for label in sentences]
    moved = msgspec.structs.replace(
        labels,
        bias=bias if labels.bias else [],
        untouched=[index for index, label in enumerate(sentences) if label.untouched],
        unsure=where(_UNSURE),
        not_content=where(NOT_CONTENT),
        quoted=[label.quoted for label in sentences] if labels.quoted else [],
    )
    if isinstance(moved, Annotation) and moved.suggested:
        moved.suggested = [label.suggested for label in sentences]
    return moved

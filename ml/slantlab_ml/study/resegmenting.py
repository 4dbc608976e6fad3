"""Carries answers over to an article's new sentences, after a split or a merge. Events and edges need nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import msgspec

from slantlab_ml.codebook import fields
from slantlab_ml.codebook.fields import NOT_CONTENT
from slantlab_ml.codebook.variables import BIASED, NOT_BIASED, Codebook, Variable
from slantlab_ml.document import Annotation, Document, Labels, Span

AnyLabels = TypeVar("AnyLabels", bound=Labels)

_UNSURE = "unsure"


@dataclass(frozen=True)
class Said:
    """What one annotation says of one variable on one sentence."""

    answer: str | None = None
    untouched: bool = False
    suggested: str | None = None


@dataclass(frozen=True)
class SentenceLabel:
    """All that one annotation says of one sentence."""

    by_variable: dict[str, Said] = field(default_factory=dict)
    quoted: bool | None = None

    @property
    def is_content(self) -> bool:
        return all(said.answer != NOT_CONTENT for said in self.by_variable.values())


def by_sentence(labels: Labels, sentences: Sequence[Span], codebook: Codebook) -> dict[Span, SentenceLabel]:
    rows = [SentenceLabel({}, labels.quoted[index] if labels.quoted else None) for index in range(len(sentences))]
    for variable in _sentence_variables(codebook):
        answers = fields.answers_to(variable, labels)
        if variable is codebook.bias:
            answers |= dict.fromkeys(labels.unsure, _UNSURE)
        untouched = set(fields.untouched_in(variable, labels))
        suggested = fields.suggestions_to(variable, labels) if isinstance(labels, Annotation) else {}
        for index, row in enumerate(rows):
            row.by_variable[variable.name] = Said(answers.get(index), index in untouched, suggested.get(index))
    return dict(zip(sentences, rows, strict=True))


def overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def parts_of(sentence: Span, old: Document) -> range:
    """The old sentences that a new one is made of, or is a part of."""
    return range(old.sentence_at(sentence.start), old.sentence_at(sentence.end - 1) + 1)


def carried_over(
    labels: AnyLabels,
    old: Document,
    sentences: Sequence[Span],
    codebook: Codebook,
    *,
    asked_again: bool,
    as_submitted: Mapping[Span, SentenceLabel] | None = None,
) -> AnyLabels:
    """Where the new sentences leave doubt, someone who can be `asked_again` gets no label. Others' labels are inferred.

    A sentence that is `as_submitted` again, since a change was undone, gets its label back.
    """
    current = by_sentence(labels, old.sentences, codebook)
    known = {**(as_submitted or {}), **current}
    if isinstance(labels, Annotation) and labels.adjudicated:
        current = _completed_ruling(current, old, sentences, codebook)

    def label_of(sentence: Span) -> SentenceLabel:
        if sentence in known:
            return known[sentence]
        indices = parts_of(sentence, old)
        if len(indices) == 1:
            whole = old.sentences[indices[0]]
            spans = [span for span in labels.biased_spans if overlap(span, whole)]
            return _of_a_part(current[whole], sentence, spans, codebook, asked_again)
        content = [index for index in indices if index not in old.not_content] or indices
        return _merged([current[old.sentences[index]] for index in content], codebook, asked_again)

    moved = _with_sentence_labels(labels, list(map(label_of, sentences)), codebook)
    if isinstance(moved, Annotation) and moved.blind_submission:
        # Its author has seen the scores by now, and could not give a blind answer again.
        moved.blind_submission = carried_over(moved.blind_submission, old, sentences, codebook, asked_again=False)
    return moved


def _sentence_variables(codebook: Codebook) -> list[Variable]:
    return [variable for variable in codebook.everything if variable.by_sentence]


def _completed_ruling(
    ruling: dict[Span, SentenceLabel], old: Document, sentences: Sequence[Span], codebook: Codebook
) -> dict[Span, SentenceLabel]:
    """A ruling on one of two merged sentences is put together with what the other had come to."""
    resolved = by_sentence(old.known, old.sentences, codebook)
    completed = {sentence: replace(label, by_variable=dict(label.by_variable)) for sentence, label in ruling.items()}
    for sentence in sentences:
        parts = [old.sentences[index] for index in parts_of(sentence, old)]
        for name in {name for part in parts for name, said in ruling[part].by_variable.items() if said.answer}:
            for part in (part for part in parts if not ruling[part].by_variable[name].answer):
                completed[part].by_variable[name] = Said(resolved[part].by_variable[name].answer)
    return completed


def _of_a_part(
    whole: SentenceLabel, part: Span, biased_spans: Sequence[Span], codebook: Codebook, asked_again: bool
) -> SentenceLabel:
    def of(variable: Variable, said: Said) -> Said:
        rules = variable.rules
        said = replace(said, suggested=said.suggested and (rules.within(said.suggested, part) or said.suggested))
        if said.answer in (None, NOT_CONTENT) or (variable is codebook.bias and said.answer == _UNSURE):
            return said
        if certain := rules.within(said.answer or "", part):
            return replace(said, answer=certain)
        # Nobody is asked again for free text, or for what is no longer asked at all.
        if asked_again and rules.is_coded and not variable.retired:
            return replace(said, answer=None, untouched=False)
        if variable is codebook.bias and biased_spans and not any(overlap(span, part) for span in biased_spans):
            return replace(said, answer=NOT_BIASED)
        return said

    return replace(whole, by_variable={name: of(codebook[name], said) for name, said in whole.by_variable.items()})


def _merged(parts: list[SentenceLabel], codebook: Codebook, asked_again: bool) -> SentenceLabel:
    content = [part for part in parts if part.is_content] or parts
    voices = {part.quoted for part in content}
    merged = SentenceLabel({}, content[0].quoted if len(voices) == 1 else None)
    for variable in _sentence_variables(codebook):
        said = [part.by_variable[variable.name] for part in content]
        suggested = [part.by_variable[variable.name].suggested for part in parts]
        if variable is codebook.bias:
            merged.by_variable[variable.name] = _merged_bias(said, suggested, asked_again and not variable.retired)
        else:
            answer = _together(variable, [own.answer for own in said])
            untouched = bool(answer) and any(own.untouched for own in said)
            merged.by_variable[variable.name] = Said(answer, untouched, _together(variable, suggested))
    return merged


def _together(variable: Variable, answers: list[str | None]) -> str | None:
    """A part without an answer leaves the whole unknown, unless the question is one that is often left open."""
    given = [answer for answer in answers if answer]
    may_be_left_open = variable.asked_if or not variable.rules.is_coded
    return variable.rules.merged(given) if given and (len(given) == len(answers) or may_be_left_open) else None


def _merged_bias(parts: list[Said], suggested: list[str | None], asked_again: bool) -> Said:
    answers = {part.answer for part in parts}
    answer = parts[0].answer if len(answers) == 1 else None
    if BIASED in answers and not asked_again:
        answer = BIASED
    # One biased part decides, whereas "not biased" takes a look at every part.
    untouched = [part.untouched for part in parts if part.answer == answer]
    is_untouched = all(untouched) if answer == BIASED else any(untouched)
    return Said(answer, is_untouched, BIASED if BIASED in suggested else suggested[0])


def _with_sentence_labels(labels: AnyLabels, sentences: list[SentenceLabel], codebook: Codebook) -> AnyLabels:
    moved, count = msgspec.structs.replace(labels), len(sentences)
    for variable in _sentence_variables(codebook):
        said = list(enumerate(label.by_variable[variable.name] for label in sentences))
        answers: fields.Answers = {index: own.answer for index, own in said if own.answer}
        fields.put_answers(variable, moved, answers, count, [index for index, own in said if own.untouched])
        if isinstance(moved, Annotation):
            suggested: fields.Answers = {index: own.suggested for index, own in said if own.suggested}
            fields.put_suggestions(variable, moved, suggested, count)
        if variable is codebook.bias:
            moved.unsure = [index for index, own in said if own.answer == _UNSURE]
    moved.bias = moved.bias if labels.bias else []
    moved.quoted = [label.quoted for label in sentences] if labels.quoted else []
    return moved

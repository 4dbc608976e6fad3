"""What span tools store, and what it means here."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from slantlab_annotations.formats.answer_columns import PREFIX
from slantlab_annotations.formats.peers.answers import Reply, answers_from, fits, variable_asked_as
from slantlab_annotations.formats.reading import Choices
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Annotation, BiasedSpan, Document, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.corrections import EdgeKey, indexed
from slantlab_ml.leaning.settings import DEFAULT_LABELS
from slantlab_ml.relations import FAMILIES, FAMILY_OF, NONE, TYPES, inverse

MARKS = "\0marks"  # where a record keeps them; no file's own field is called this
IGNORE, LEANING = "ignore", "leaning:"
SPAN_MEANINGS = ("biased", "not biased", "unsure", "not content", "lexical", "informational", "event", "no event")
REJECTIONS = {f"not {family}": family for family in FAMILIES}
MEANINGS = (*SPAN_MEANINGS, *TYPES, *REJECTIONS, IGNORE)
_ALSO = {"bias": "biased", "neutral": "not biased", "unbiased": "not biased", "non biased": "not biased"}
_ALSO |= {"trigger": "event", "cause": "causes", "subevent": "contains", "coref": "coreference", "equiv": "coreference"}
_ALSO |= {kind.replace("_", " "): kind for kind in TYPES}


@dataclass
class Marks:
    """One person's."""

    annotator: str
    spans: list[tuple[Hashable, Span, str]] = field(default_factory=list)  # id, place and label
    links: list[tuple[Hashable, Hashable, str]] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)  # labels of the whole article
    conditions: dict[str, Any] = field(default_factory=dict)  # fields of an `Annotation`
    unmarked_is_unknown: bool = False  # as in our own exports, whose labels are never guessed at either
    names_questions: bool = False  # each label is "question:label"
    submitted: bool = False  # the tool records that they finished the article, even if they marked nothing
    unread: list[str] = field(default_factory=list)  # what has no place here, for the report


@dataclass(frozen=True)
class Origin:
    """What a record itself does not say."""

    file_stem: str
    choices: Choices
    codebook: Codebook


def meaning_of(label: str, mapped: dict[str, str]) -> str:
    plain = " ".join(label.casefold().replace("_", " ").replace("-", " ").split())
    if label in mapped or label.startswith(LEANING):
        return mapped.get(label, label)
    return LEANING + plain if plain in DEFAULT_LABELS else _ALSO.get(plain, plain)


def span_meanings(marks: Marks, mapped: dict[str, str]) -> set[str]:
    labels = {label for *_, label in marks.spans}
    bare = {own.partition(":")[2] if marks.names_questions and own not in mapped else own for own in labels}
    return {meaning_of(label, mapped) for label in bare}


def check_meanings(labels: dict[str, str], codebook: Codebook) -> None:
    for label, meaning in labels.items():
        is_built_in = meaning in MEANINGS or (meaning.startswith(LEANING) and meaning != LEANING)
        if not is_built_in and not _own_option(meaning, codebook):
            known = f"{LEANING}NAME, VARIABLE:OPTION or one of: {', '.join(MEANINGS)}"
            raise SlantlabError(f"{label!r} cannot mean {meaning!r}. Use {known}.")


def annotation_of(
    marks: Marks, document: Document, mapped: dict[str, str], codebook: Codebook, unknown: Callable[[str], None]
) -> Annotation:
    replies: list[Reply] = []

    def left_over(label: str, span: Span | None) -> list[str]:
        """The label for the built-in variables to try, unless it answers one of the project's own."""
        question, bare = label.split(":", 1) if marks.names_questions and ":" in label else ("", label)
        key = label if label in mapped else bare
        if reply := _reply(question, bare, mapped.get(key), span, marks, document, codebook):
            replies.append(reply)
            return []
        return [label if label.startswith(LEANING) else key]

    spans = [(key, span, own) for key, span, label in marks.spans for own in left_over(label, span)]
    choices = [own for label in marks.choices for own in left_over(label, None)]
    made = _built_in_labels(replace(marks, spans=spans, choices=choices), document, mapped, unknown)
    made.answers = answers_from(replies, document, marks.unmarked_is_unknown)
    return made


def _own_option(meaning: str, codebook: Codebook) -> tuple[Variable, str] | None:
    variable = codebook.find(meaning.partition(":")[0])
    return codebook.option_named(meaning) if variable and not variable.is_built_in else None


def _reply(
    question: str,
    label: str,
    meaning: str | None,
    span: Span | None,
    marks: Marks,
    document: Document,
    codebook: Codebook,
) -> Reply | None:
    """By the user's word, or else the question's name, or else the one variable that has such an option."""
    is_ours = marks.unmarked_is_unknown
    asked = variable_asked_as(question, codebook) if question.startswith(PREFIX) or not is_ours else None
    if meaning:
        found = list(filter(None, [_own_option(meaning, codebook)]))
    elif asked:
        found = [(asked, label)]
    elif is_ours or question == LEANING.rstrip(":"):
        found = []
    else:
        found = [(variable, label) for variable in codebook.learnable if variable.option_called(label)]
    fitting = [Reply(variable, option, span) for variable, option in found if fits(variable, span, document)]
    return fitting[0] if len(fitting) == 1 else None


def _built_in_labels(
    marks: Marks, document: Document, mapped: dict[str, str], unknown: Callable[[str], None]
) -> Annotation:
    def understood(label: str, allowed: Callable[[str], object]) -> str:
        meaning = meaning_of(label, mapped)
        if not allowed(meaning) and meaning != IGNORE:
            unknown(label)
        return meaning if allowed(meaning) else IGNORE

    made = Annotation(annotator=marks.annotator, **marks.conditions)
    if made.seconds is not None and not (isinstance(made.seconds, int | float) and math.isfinite(made.seconds)):
        made.seconds = None
    spans = [(key, span, understood(label, SPAN_MEANINGS.__contains__)) for key, span, label in marks.spans]
    for _, span, meaning in spans:
        if meaning != IGNORE and not 0 <= span.start < span.end <= len(document.text):
            raise SlantlabError(f"the span from {span.start} to {span.end} is empty or outside the text")
    _label_sentences(made, document, [(span, meaning) for _, span, meaning in spans], marks.unmarked_is_unknown)
    events, edges = (
        {key: span for key, span, meaning in spans if meaning == "event"},
        dict[EdgeKey, tuple[str, float | None]](),
    )
    for source, target, label in marks.links:
        kind = understood(label, lambda meaning: meaning in TYPES or meaning in REJECTIONS)
        if kind != IGNORE and not (source in events and target in events):
            unknown(f"{label}, between spans that are not events")
        elif kind != IGNORE and (first := events[source]) != (second := events[target]):
            family, kind = (REJECTIONS[kind], NONE) if kind in REJECTIONS else (FAMILY_OF[kind], kind)
            edges[min(first, second), max(first, second), family] = (kind if first < second else inverse(kind), None)
    graph = indexed(set(events.values()), edges)
    made.events, made.relations = graph.events, graph.relations
    made.rejected_events = sorted({span for _, span, meaning in spans if meaning == "no event"} - set(made.events))
    whole = ("biased", "not biased") if len(document.sentences) == 1 else ()  # of a sentence, filed as an article
    for label in marks.choices:
        meaning = understood(label, lambda meaning: meaning.startswith(LEANING) or meaning in whole)
        if meaning in whole:
            made.bias = [meaning == "biased"]
        elif meaning != IGNORE:
            made.leaning = meaning.removeprefix(LEANING)
    return made


def _label_sentences(made: Annotation, document: Document, spans: list[tuple[Span, str]], partial: bool) -> None:
    """Someone who marked only what is biased has said that the rest is not."""
    said: dict[int, str] = {}
    for span, meaning in sorted(spans, key=lambda row: row[1] in ("biased", "lexical", "informational")):
        if meaning in ("event", "no event", IGNORE):
            continue
        for index in range(document.sentence_at(span.start), document.sentence_at(span.end - 1) + 1):
            sentence = document.sentences[index]
            if (start := max(span.start, sentence.start)) < (end := min(span.end, sentence.end)):
                kind: Any = meaning if meaning in ("lexical", "informational") else ""
                said[index] = "biased" if kind else meaning
                if said[index] == "biased" and (kind or Span(start, end) != sentence):
                    made.biased_spans.append(BiasedSpan(start, end, kind))
    if said:
        rest = "not biased" if not partial and "biased" in said.values() and "not biased" not in said.values() else ""
        answers = [said.get(index, rest) for index in range(len(document.sentences))]
        made.bias = [{"biased": True, "not biased": False}.get(answer) for answer in answers]
        made.unsure, made.not_content = (
            [i for i, a in enumerate(answers) if a == kind] for kind in ("unsure", "not content")
        )
        made.biased_spans.sort()

"""What must hold of a document before it is stored or analysed."""

from collections.abc import Iterable

from slantlab_ml.document import Document, Graph, Labels, Prediction, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.relations import FAMILIES, NONE

LONGEST_TEXT = 1_000_000
LONGEST_TIMELINE = 100  # events


def check_sentences(document: Document) -> None:
    _check_spans(document.sentences, document, "sentence")
    for earlier, later in zip(document.sentences, document.sentences[1:], strict=False):
        if later.start < earlier.end:
            raise SlantlabError(f"the sentence at {later.start} overlaps or precedes the one before it")


def check_document(document: Document) -> None:
    if not all(0 <= index < len(document.sentences) for index in document.not_content):
        raise SlantlabError("`not_content` names a sentence that is not there")
    for labels in filter(None, (document.labels, *document.annotations)):
        check_labels(labels, document)
    for earlier in (made.independent for made in document.annotations if made.blind_submission):
        if earlier.blind_submission or earlier.suggestions_shown:
            raise SlantlabError("a `blind_submission` is not blind, or holds another")
        check_labels(earlier, document)
    if prediction := document.prediction:
        _check_spans(prediction.events, document, "predicted event")
        _check_spans(prediction.reasons, document, "reason")
        _check_spans((reason.target for reason in prediction.reasons if reason.target), document, "target")
        _check_relations(prediction)
        _check_story(prediction, document)
        if prediction.tree and (
            len(prediction.tree) != len(prediction.edus) or max(prediction.tree) >= len(prediction.tree)
        ):
            raise SlantlabError("the predicted tree does not fit its units")
        if len(prediction.bias) not in (0, len(document.sentences)):
            raise SlantlabError(f"there are {len(prediction.bias)} predictions for {len(document.sentences)} sentences")


def check_labels(labels: Labels, document: Document) -> None:
    count = len(document.sentences)
    for name in ("bias", "quoted", "suggested"):
        if (values := getattr(labels, name, [])) and len(values) != count:
            raise SlantlabError(f"there are {len(values)} {name} labels for {count} sentences")
    for index in (*labels.unsure, *labels.not_content):
        if not 0 <= index < count or (labels.bias and labels.bias[index] is not None):
            raise SlantlabError("`unsure` or `not_content` names a sentence that is not there, or that has a label")
    if any(not 0 <= index < len(labels.bias) or labels.bias[index] is None for index in labels.untouched):
        raise SlantlabError("`untouched` names a sentence that has no label")
    _check_spans(labels.biased_spans, document, "biased span")
    _check_spans([*labels.events, *labels.rejected_events], document, "event")
    if len({*labels.events, *labels.rejected_events}) < len(labels.events) + len(labels.rejected_events):
        raise SlantlabError("an event is listed twice")
    _check_relations(labels)


def _check_spans(spans: Iterable[Span], document: Document, name: str) -> None:
    for span in spans:
        if not 0 <= span.start < span.end <= len(document.text):
            raise SlantlabError(
                f"the {name} from {span.start} to {span.end} is empty or outside the text, "
                f"which has {len(document.text)} characters"
            )


def _check_story(prediction: Prediction, document: Document) -> None:
    events = len(prediction.events)
    if {len(prediction.main), len(prediction.phrases)} - {0, events}:
        raise SlantlabError(f"`main` and `phrases` need an entry for each of the {events} predicted events, or none")
    if not all(0 <= score <= 1 for score in prediction.main):
        raise SlantlabError("`main` holds a score that is no probability")
    _check_spans((stretch for phrase in prediction.phrases for stretch in phrase), document, "phrase")
    if len(prediction.timeline) > LONGEST_TIMELINE:
        raise SlantlabError(f"the predicted timeline has over {LONGEST_TIMELINE} events")
    for name, count in (("timeline", events), ("key_relations", len(prediction.relations))):
        indices = getattr(prediction, name)
        if len(set(indices).intersection(range(count))) < len(indices):
            raise SlantlabError(f"`{name}` names something twice, or something that is not there")


def _check_relations(graph: Graph) -> None:
    seen = set()
    for edge in graph.relations:
        name = f"the relation from {edge.source} to {edge.target}"
        if edge.source == edge.target or not all(0 <= e < len(graph.events) for e in (edge.source, edge.target)):
            raise SlantlabError(f"{name} does not join two of the {len(graph.events)} events")
        if edge.family not in FAMILIES:
            raise SlantlabError(f"{name} has the family {edge.family!r}; use {', '.join(FAMILIES)}")
        if edge.type not in (kinds := (*FAMILIES[edge.family], NONE)):
            raise SlantlabError(f"{name} has the {edge.family} type {edge.type!r}; use {', '.join(kinds)}")
        if (key := (frozenset((edge.source, edge.target)), edge.family)) in seen:
            raise SlantlabError(f"{name} has two {edge.family} labels")
        seen.add(key)

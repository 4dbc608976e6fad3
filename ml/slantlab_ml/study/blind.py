"""The labels that owe nothing to a model, which are the only ones that findings and held-out scores rest on."""

from msgspec.structs import replace

from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, Document
from slantlab_ml.study.disputes import is_disputed, views_of
from slantlab_ml.study.items import answers_of, ruling_of
from slantlab_ml.study.resolution import resolve


def blind_annotations(document: Document, codebook: Codebook) -> list[Annotation]:
    """Each person's blind submission, and as much of any ruling as the model had no part in."""
    votes = [made.independent for made in document.annotations if not made.adjudicated]
    blind = [made for made in votes if not (made.suggestions_shown or made.untouched or made.untouched_answers)]
    if votes and not blind:
        return []
    rulings = [made for made in document.annotations if made.adjudicated]
    rulings = [_apart_from_the_model(ruling, blind, document, codebook) for ruling in rulings]
    if len(blind) < len(votes) and all(made.only_checks_edges for made in blind):
        rulings = list(map(_about_the_graph, rulings))  # whatever else they settle was answered beside the model
    return [*blind, *rulings]


def as_labelled_blind(document: Document, codebook: Codebook) -> Document:
    if not any(made.suggestions_shown for made in document.annotations):
        return document
    blind = blind_annotations(document, codebook)
    return replace(document, annotations=blind, labels=resolve(blind, document, codebook))


def _about_the_graph(ruling: Annotation) -> Annotation:
    return Annotation(annotator=ruling.annotator, adjudicated=True, events=ruling.events, relations=ruling.relations)


def _apart_from_the_model(
    ruling: Annotation, blind: list[Annotation], document: Document, codebook: Codebook
) -> Annotation:
    """A reviewer who has seen the scores still chooses between blind answers, but overturns none that all gave.

    Corrections made only where the model objects would pull the labels towards it.
    """
    if not ruling.suggestions_shown:
        return ruling
    disputed = {item for item, views in views_of(blind, document, codebook).items() if is_disputed(views)}
    answers = answers_of(ruling.blind_submission, document, codebook) if ruling.blind_submission else {}
    answers = {item: answer for item, answer in answers.items() if item not in disputed}
    answers |= {item: answer for item, answer in answers_of(ruling, document, codebook).items() if item in disputed}
    return ruling_of(answers, document, codebook, ruling.annotator)

"""The labels that owe nothing to a model, which are the only ones that findings and held-out scores rest on."""

from collections import Counter
from dataclasses import dataclass

from msgspec.structs import replace

from slantlab_ml.document import Annotation, Document
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.study import resolution as rule
from slantlab_ml.study.disputes import is_disputed, views_of
from slantlab_ml.study.items import answers_of, ruling_of


@dataclass(frozen=True)
class SentenceCounts:
    """Each of the people who answered for a sentence has an equal share of it."""

    judged: float  # neither unsure nor marked as not content
    biased: float
    biased_in_own_voice: float


def blind_annotations(document: Document) -> list[Annotation]:
    """Each person's blind submission, and as much of any ruling as the model had no part in."""
    votes = [made.independent for made in document.annotations if not made.adjudicated]
    blind = [made for made in votes if not made.suggestions_shown and not made.untouched]
    if votes and not blind:
        return []
    rulings = [made for made in document.annotations if made.adjudicated]
    return [*blind, *(_apart_from_the_model(ruling, blind, document) for ruling in rulings)]


def compared_annotations(document: Document) -> list[Annotation]:
    """What agreement is taken on: each person's own view, blind where there is one, without the page furniture."""
    furniture = document.furniture
    return [
        replace(made, bias=[None if index in furniture else label for index, label in enumerate(made.bias)])
        for made in (person.independent for person in rule.people_of(document.annotations))
    ]


def as_labelled_blind(document: Document) -> Document:
    if not any(made.suggestions_shown for made in document.annotations):
        return document
    blind = blind_annotations(document)
    return replace(document, annotations=blind, labels=rule.resolve(blind, document))


def sentence_counts(annotations: list[Annotation], document: Document) -> SentenceCounts | None:
    """By the mean vote, since a majority would mean another thing for each number of voters.

    `None` if under half of the content has an answer: someone who labels only a few sentences has picked them.
    """
    votes = rule.votes_on(annotations, rule.sentence_answers, lambda made: made.untouched)
    asked = set(range(len(document.sentences))) - document.furniture
    answers = {index: [vote.answer for vote in rule.deciding(votes[index])] for index in asked if index in votes}
    labelled = sum(set(given) != {rule.NOT_CONTENT} for given in answers.values())
    if not answers or labelled < len(asked) - len(answers):
        return None

    says_who_speaks = any(made.quoted for made in annotations)
    quoted = quoted_sentences(document, rule.resolve(annotations, document) if says_who_speaks else None)
    biased = {index: given.count(rule.BIASED) / len(given) for index, given in answers.items()}
    return SentenceCounts(
        judged=sum(1 - given.count(rule.NOT_CONTENT) / len(given) for given in answers.values()),
        biased=sum(biased.values()),
        biased_in_own_voice=sum(share for index, share in biased.items() if not quoted[index]),
    )


def leaning_shares(annotations: list[Annotation]) -> dict[str, float] | None:
    """Each label's share of the votes that decide."""
    if not (votes := rule.votes_on(annotations, rule.leaning_answers).get(None)):
        return None
    counts = Counter(vote.answer for vote in rule.deciding(votes))
    return {label: count / counts.total() for label, count in counts.items()}


def _apart_from_the_model(ruling: Annotation, blind: list[Annotation], document: Document) -> Annotation:
    """A reviewer who has seen the scores still chooses between blind answers, but overturns none that all gave.

    Corrections made only where the model objects would pull the labels towards it.
    """
    if not ruling.suggestions_shown:
        return ruling
    disputed = {item for item, views in views_of(blind, document).items() if is_disputed(views)}
    answers = answers_of(ruling.blind_submission, document) if ruling.blind_submission else {}
    answers = {item: answer for item, answer in answers.items() if item not in disputed}
    answers |= {item: answer for item, answer in answers_of(ruling, document).items() if item in disputed}
    return ruling_of(answers, document, ruling.annotator)

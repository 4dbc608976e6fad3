"""An article's mean votes on a variable, which findings add up."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from slantlab_ml.codebook.answers import not_asked
from slantlab_ml.codebook.checks import NOT_ASKED
from slantlab_ml.codebook.fields import NOT_CONTENT, Answers, answers_to, untouched_in
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Annotation, Document
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.study import resolution as rule


@dataclass(frozen=True)
class MeanVotes:
    """Each of the people who answered for a sentence, or for the article, has an equal share of it."""

    judged: float  # the sentences that the question applies to and that got an answer; for an article, 1 at most
    options: dict[str, float]
    in_own_voice: dict[str, float]  # the same without quoted sentences


def mean_votes(
    variable: Variable, annotations: list[Annotation], document: Document, codebook: Codebook
) -> MeanVotes | None:
    """By the mean vote, since a majority would mean another thing for each number of voters.

    `None` if under half of the content has an answer: someone who labels only a few sentences has picked them.
    """
    count = len(document.sentences)

    def views(made: Annotation) -> Answers:
        given = answers_to(variable, made) | dict.fromkeys(not_asked(variable, made, codebook, count), NOT_ASKED)
        return given | dict.fromkeys(made.not_content, NOT_CONTENT)

    votes = rule.votes_on(annotations, views, partial(untouched_in, variable))
    places = set(range(count)) - document.furniture if variable.by_sentence else {None}
    answers = {place: [vote.answer for vote in rule.deciding(votes[place])] for place in places if place in votes}
    labelled = sum(not set(given) <= {NOT_CONTENT, NOT_ASKED} for given in answers.values())
    if not answers or labelled < len(places) - len(answers):
        return None

    quoted = _quoted(annotations, document, codebook) if variable.by_sentence else []
    judged, options, in_own_voice = 0.0, defaultdict[str, float](float), defaultdict[str, float](float)
    for place, given in answers.items():
        for answer in (answer for answer in given if answer not in (NOT_CONTENT, NOT_ASKED)):
            judged += 1 / len(given)
            for option in variable.rules.options_in(answer):
                options[option] += 1 / len(given)
                if place is not None and not quoted[place]:
                    in_own_voice[option] += 1 / len(given)
    return MeanVotes(judged, dict(options), dict(in_own_voice))


def _quoted(annotations: list[Annotation], document: Document, codebook: Codebook) -> list[bool]:
    says_who_speaks = any(made.quoted for made in annotations)
    return quoted_sentences(document, rule.resolve(annotations, document, codebook) if says_who_speaks else None)

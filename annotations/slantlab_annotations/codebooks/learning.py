"""How far the model is with each of a project's own variables, in words."""

from dataclasses import dataclass

from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.generic.card import FEWEST_ARTICLES, Check
from slantlab_ml.languages import is_english


@dataclass(frozen=True)
class Learning:
    variable: Variable
    labelled: int  # articles
    suggests: bool
    words: str


def learning_of(project: Project) -> list[Learning]:
    codebook = project.codebook
    serving = project.versions.filter(serving=True).first()
    newest = project.versions.filter(is_starter=False, english=is_english(codebook.language)).order_by("number").last()
    found = []
    for variable in codebook.learnable if is_english(codebook.language) else codebook.answerable:
        answered = project.variable_outcomes.filter(variable=variable.name, judged__gt=0, article__withdrawn=False)
        served, latest = (_check_in(version, variable, codebook) for version in (serving, newest))
        suggests = bool(served and served.passed)
        if suggests:
            words = str(served)
        elif latest and latest.passed:
            words = f"The {newest} has learnt it, and does not serve. {latest}"
        elif latest and latest.right is not None:
            words = f"At the last training it had not learnt enough. {latest}"
        else:
            words = _before_a_first_try(answered.filter(article__part="train").count())
        found.append(Learning(variable, answered.count(), suggests, words))
    return found


def _check_in(version: ModelVersion | None, variable: Variable, codebook: Codebook) -> Check | None:
    cards = version.cards if version else []
    return next((card.check for card in cards if codebook.find(card.variable.name) is variable), None)


def _before_a_first_try(articles: int) -> str:
    if articles >= FEWEST_ARTICLES:
        return "It has enough answers for a first try, at the next training."
    return (
        f"A first try takes {FEWEST_ARTICLES} articles with a settled answer that are not held out. It has {articles}."
    )

"""The blind labels that may stand for the corpus, each with its chance of being among them."""

from collections import Counter
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, Q

from slantlab_annotations.articles.columns import article_count, in_use, value_of
from slantlab_annotations.articles.models import Stage
from slantlab_annotations.assigning.drawing import OTHERS, strata_of
from slantlab_annotations.findings.totals import LabelledArticle
from slantlab_annotations.labelling.models import Selection, VariableOutcome
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.variables import Variable
from slantlab_ml.document import HELD_OUT


@dataclass
class Sample:
    """The measuring sample if one was drawn, or else the held-out articles, which are random too."""

    measuring: bool
    strata: dict[str, int]  # each one's number of articles
    drawn: list[LabelledArticle] = field(default_factory=list)
    certain: list[LabelledArticle] = field(default_factory=list)  # chance had no part: each stands for itself alone
    probabilities: dict[str, float] = field(default_factory=dict)  # by stratum; 0 where nothing is labelled
    missing: int = 0  # articles whose turn has come, and that have no blind label

    def stratum_of(self, article: LabelledArticle) -> str:
        if not self.measuring:
            return ""
        return article.stratum if article.stratum in self.strata else OTHERS

    def cluster_of(self, article: LabelledArticle) -> int:
        """Stories are held out whole, whereas the measuring sample draws single articles."""
        return article.key if self.measuring else article.story or article.key


def sample_of(project: Project, labelled: list[LabelledArticle], variable: Variable) -> Sample:
    measuring = project.settings.goal == "measure" or project.tickets.filter(selected_by=Selection.SAMPLE).exists()
    sample = Sample(measuring, strata_of(project) if measuring else {"": article_count(project)})
    for article in (article for article in labelled if article.blind):
        if article.imported or (article.part_given and not measuring):
            sample.certain.append(article)
        elif article.sampled if measuring else article.part in HELD_OUT:
            sample.drawn.append(article)
    sample.probabilities = _probabilities(sample)
    if sample.drawn:
        sample.missing = max(0, _count_due(project, sample, variable) - len(sample.drawn))
    return sample


def _probabilities(sample: Sample) -> dict[str, float]:
    certain = Counter(map(sample.stratum_of, sample.certain))
    drawn = Counter(map(sample.stratum_of, sample.drawn))
    frames = {stratum: size - certain[stratum] for stratum, size in sample.strata.items()}
    return {stratum: min(1, drawn[stratum] / frame) for stratum, frame in frames.items() if frame > 0}


def _count_due(project: Project, sample: Sample, variable: Variable) -> int:
    """A stratum is drawn in the order of its random ranks, so all were due up to the last one that is labelled."""
    reached: dict[str, float] = {}
    for article in sample.drawn:
        stratum = sample.stratum_of(article)
        reached[stratum] = max(reached.get(stratum, 0), article.random_rank)
    # Naming every stage lets the index by stage and rank serve.
    due = in_use(project).filter(stage__in=Stage.values, lot__lte=max(reached.values()))
    imported = VariableOutcome.objects.filter(article=OuterRef("pk"), variable=variable.name, imported=True)
    due = due.filter(~Exists(imported))
    if not sample.measuring:
        return due.filter(part__in=HELD_OUT, part_given=False).count()
    in_reach = Q()
    for stratum, rank in reached.items():
        members = ~Q(value__in=list(sample.strata)) if stratum == OTHERS else Q(value=stratum)
        in_reach |= members & Q(lot__lte=rank)
    return due.alias(value=value_of(project.settings.stratify_by)).filter(in_reach).count()

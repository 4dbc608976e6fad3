"""What each group's figure can rest on, and its estimate."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from slantlab_annotations.findings.predictors import Predictor, Scores
from slantlab_annotations.findings.quantities import Quantity
from slantlab_annotations.findings.sample import Sample
from slantlab_annotations.findings.totals import ALL, LabelledArticle, Totals

if TYPE_CHECKING:
    from slantlab_ml.study.estimates import Design, Estimate

FEWEST_LABELS = 20  # articles in a group
MOST_MISSING = 0.2  # of the articles whose turn has come
MOST_OUT_OF_REACH = 0.01  # of a group: articles that the sample could not have drawn


@dataclass
class Group:
    name: str
    totals: Totals
    labelled: list[LabelledArticle] = field(default_factory=list)  # in any way
    drawn: int = 0  # of those, the ones in the random sample
    asked: int = 0  # and of those, the ones that the question applied to
    certain: int = 0
    out_of_reach: int = 0
    lacking: int = 0  # labelled articles that it needs before it can have an interval

    @property
    def blind(self) -> list[LabelledArticle]:
        return [article for article in self.labelled if article.blind]

    @property
    def is_census(self) -> bool:
        """Every article has blind labels, so that it does not matter how they were chosen."""
        return 0 < self.totals.articles <= len(self.blind)

    @property
    def is_beyond_the_sample(self) -> bool:
        return not self.is_census and self.out_of_reach > MOST_OUT_OF_REACH * self.totals.articles


def groups_of(totals: dict[str, Totals], labelled: list[LabelledArticle], sample: Sample) -> dict[str, Group]:
    groups = {name: Group(name, totals[name]) for name in [ALL, *sorted(set(totals) - {ALL})]}

    def containing(article: LabelledArticle) -> list[Group]:
        return [groups[name] for name in (ALL, article.group) if name in groups]

    if not sample.measuring:
        for group in groups.values():
            group.out_of_reach = group.totals.part_not_drawn
    for article in labelled:
        for group in containing(article):
            group.labelled.append(article)
    for article in sample.drawn:
        for group in containing(article):
            group.drawn += 1
            group.asked += bool(article.size)
    for article in sample.certain:
        for group in containing(article):
            group.certain += 1
            if not sample.measuring and (article.part_given or not article.part):
                group.out_of_reach -= 1
    return groups


def labels_lacking(group: Group, sample: Sample, *, corpus_only: bool, is_a_stratum: bool, is_conditional: bool) -> int:
    """Of a question that is asked only sometimes, only the articles where it was count."""
    if group.is_census:
        usable = sum(bool(article.size) or not is_conditional for article in group.labelled)
        return 0 if corpus_only else max(0, FEWEST_LABELS - usable)
    short = FEWEST_LABELS - (group.asked if is_conditional else group.drawn)
    if is_conditional and group.asked:
        short = math.ceil(short * group.drawn / group.asked)
    empty_strata = 0 if is_a_stratum else sum(not chance for chance in sample.probabilities.values())
    behind = sample.missing - math.floor(MOST_MISSING * (sample.missing + len(sample.drawn)))
    return max(0, short, empty_strata, behind)


def estimates_of(
    quantity: Quantity, groups: dict[str, Group], sample: Sample, predictors: Sequence[Predictor], corpus_only: bool
) -> dict[str, "Estimate"]:
    """For those of the groups that have what an interval takes."""
    ready = [group for group in groups.values() if not group.lacking and not group.is_beyond_the_sample]
    found: dict[str, Estimate] = {}
    if complete := [group for group in ready if group.is_census]:
        everything = groups[ALL].blind
        found |= _estimates(quantity, complete, everything, _design([], everything, sample, corpus_only), [])
    if sampled := [group for group in ready if not group.is_census]:
        design = _design(sample.drawn, sample.certain, sample, corpus_only)
        found |= _estimates(quantity, sampled, [*sample.drawn, *sample.certain], design, predictors)
    return found


def _design(
    drawn: Sequence[LabelledArticle], certain: Sequence[LabelledArticle], sample: Sample, corpus_only: bool
) -> "Design":
    """The drawn articles come first. The certain ones are one more stratum, and each is a cluster of its own."""
    import numpy as np  # with SciPy, which the web process otherwise does without

    from slantlab_ml.study.estimates import Design

    # Each gives the next number to a key that it has not met.
    strata: dict[str, int] = defaultdict(lambda: len(strata))
    clusters: dict[int, int] = defaultdict(lambda: len(clusters))
    stratum = [strata[sample.stratum_of(article)] for article in drawn]
    cluster = [clusters[sample.cluster_of(article)] for article in drawn]
    probability = [sample.probabilities[sample.stratum_of(article)] for article in drawn]
    return Design(
        probability=np.array([*probability, *[1.0] * len(certain)]),
        stratum=np.array([*stratum, *[len(strata)] * len(certain)]),
        cluster=np.array([*cluster, *range(len(clusters), len(clusters) + len(certain))]),
        corpus_only=corpus_only,
    )


def _estimates(
    quantity: Quantity,
    groups: list[Group],
    articles: list[LabelledArticle],
    design: "Design",
    predictors: Sequence[Predictor],
) -> dict[str, "Estimate"]:
    import numpy as np

    from slantlab_ml.study import estimates

    names = np.array([article.group for article in articles], dtype=object)
    labels, sizes = np.array([(quantity.of(article.votes), article.size) for article in articles], dtype=float).T
    scored = {}
    for predictor in predictors:
        rows = (predictor.by_article.get(article.key, Scores()) for article in articles)
        scored[predictor.name] = np.array([(quantity.of(row.options), row.size) for row in rows], dtype=float).T

    def for_the_group(predictor: Predictor, group: Group) -> estimates.Predictor:
        corpus = predictor.by_group[group.name]
        scores, scored_sizes = scored[predictor.name]
        return estimates.Predictor(predictor.name, scores, scored_sizes, quantity.of(corpus.options) / corpus.size)

    found = {}
    for group in groups:
        members = (names == group.name) | (group.name == ALL)
        if sizes[members].any():  # people may have found nothing that the question applies to
            usable = [for_the_group(own, group) for own in predictors if own.can_sharpen(group.name, group.totals)]
            found[group.name] = estimates.estimate(design, labels, sizes, members, usable)
    return found

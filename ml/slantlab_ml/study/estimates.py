"""A corpus's rates from a random sample of labelled articles, sharpened by models' scores on all of them.

This is prediction-powered inference with power tuning (Angelopoulos et al., 2023), as a ratio over clusters in a
stratified sample. An article has labels y on m sentences that people judged, and scores f on the k that the model read.
With r() the ratio of two weighted sums over the sample:

    estimate = r(y, m) + power * (the corpus's sum of f / its sum of k - r(f, k))

Whatever the model gets wrong, it gets wrong in the sample too, so the correction carries no bias. Several models
each get such a term, and their powers are fitted together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.special import stdtrit

Values = NDArray[np.float64]
_STRONGEST_POWER = 3.0
_NO_SPREAD = 1e-15
_CLUSTERS_FOR_A_PREDICTOR = 15


@dataclass(frozen=True)
class Design:
    """How each labelled article came to be labelled."""

    probability: Values  # of its inclusion, the same throughout a stratum
    stratum: NDArray[np.intp]
    cluster: NDArray[np.intp]  # articles that were drawn together, numbered from 0 and within one stratum
    corpus_only: bool = False  # about these very articles, rather than the coverage that they stand for

    @cached_property
    def _first_of_cluster(self) -> NDArray[np.intp]:
        return np.unique(self.cluster, return_index=True)[1]

    @cached_property
    def cluster_stratum(self) -> NDArray[np.intp]:
        return self.stratum[self._first_of_cluster]

    @cached_property
    def cluster_probability(self) -> Values:
        return self.probability[self._first_of_cluster]

    def centred(self, values: Values) -> Values:
        """For each cluster, how far its total lies from its stratum's mean. The squares add up to a sum's variance."""
        stratum = self.cluster_stratum
        clusters = np.bincount(stratum)[stratum]
        totals = np.bincount(self.cluster, values)
        means = np.bincount(stratum, totals)[stratum] / clusters
        scale = (1 - self.cluster_probability) * clusters / np.maximum(clusters - 1, 1)
        return np.asarray(np.sqrt(scale) * np.where(clusters > 1, totals - means, totals))

    def sampling_covariance(self, first: Values, second: Values) -> Values:
        """Of two sums over the sample, from which articles happened to be drawn. It has a term for each cluster."""
        return self.centred(first) * self.centred(second)

    def coverage_covariance(self, first: Values, second: Values) -> Values:
        """The same from which articles happen to be in the corpus, of all that its outlets might have written."""
        if self.corpus_only:
            return np.zeros_like(self.cluster_probability)
        totals = np.bincount(self.cluster, first) * np.bincount(self.cluster, second)
        return np.asarray(self.cluster_probability * totals)


@dataclass(frozen=True)
class Predictor:
    """One model's scores: each labelled article's total, and its rate over all of the group's articles."""

    name: str
    scores: Values
    sizes: Values  # the sentences that it read, where people may have judged fewer
    corpus_rate: float


@dataclass(frozen=True)
class Estimate:
    value: float
    powers: dict[str, float]  # of the predictors that helped
    design: Design
    members: NDArray[np.bool_]
    residuals: Values  # what each article adds to the error, after the model's help
    deviations: Values  # and before it
    leverage: Values | float = 0.0  # each cluster's share in fitting the powers

    @property
    def articles(self) -> int:
        return int(self.members.sum())

    def covariance(self, other: "Estimate") -> float:
        if other.design is not self.design:
            return 0.0
        sampling = self.design.sampling_covariance(self.residuals, other.residuals)
        return float(sampling.sum() + self.design.coverage_covariance(self.deviations, other.deviations).sum())

    @cached_property
    def _own_clusters(self) -> NDArray[np.bool_]:
        return np.bincount(self.design.cluster, self.members) > 0

    @cached_property
    def _drawn_clusters(self) -> NDArray[np.bool_]:
        """Not those that came labelled: they say nothing of how much the sample could have differed."""
        return self._own_clusters & (self.design.cluster_probability < 1)

    @cached_property
    def sampling_variance(self) -> float:
        # The powers were fitted on these same labels, so each residual is taken as it would be without its own cluster.
        terms = self.design.sampling_covariance(self.residuals, self.residuals)
        return float((terms / (1 - self.leverage) ** 2).sum())

    @cached_property
    def coverage_variance(self) -> float:
        return float(self.design.coverage_covariance(self.deviations, self.deviations).sum())

    @property
    def variance(self) -> float:
        return self.sampling_variance + self.coverage_variance

    @cached_property
    def degrees_of_freedom(self) -> float:
        """Those of the drawn clusters, or more as far as the variance is known from others (Satterthwaite, 1946)."""
        drawn = self._drawn_clusters
        strata = len(np.unique(self.design.cluster_stratum[drawn]))
        of_the_drawn = max(drawn.sum() - max(strata, 2), 1)
        of_the_others = max((self._own_clusters & ~drawn).sum() - 1, 1)
        if self.variance < _NO_SPREAD:
            return float(of_the_drawn if drawn.any() else of_the_others)
        # Where a few clusters make up most of the variance, it is known less well than their number suggests.
        terms = self.design.sampling_covariance(self.residuals, self.residuals)[drawn]
        if drawn.any() and terms.var() > 0:
            of_the_drawn = min(of_the_drawn, 2 * len(terms) * terms.mean() ** 2 / terms.var())
        known = self.design.coverage_covariance(self.deviations, self.deviations)[~drawn].sum() / self.variance
        return float(1 / ((1 - known) ** 2 / of_the_drawn + known**2 / of_the_others))

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at the sample size that would give this variance, so that it stays within 0 and 1."""
        if self.design.corpus_only and not self._drawn_clusters.any():
            return self.value, self.value
        spread = self.value * (1 - self.value)
        size = spread / self.variance if min(spread, self.variance) > _NO_SPREAD else self.degrees_of_freedom + 1
        pull = float(stdtrit(self.degrees_of_freedom, 0.975)) ** 2 / size
        centre = self.value + pull / 2
        margin = math.sqrt(pull * spread + pull**2 / 4)
        return max(0.0, (centre - margin) / (1 + pull)), min(1.0, (centre + margin) / (1 + pull))


def estimate(
    design: Design, labels: Values, sizes: Values, members: NDArray[np.bool_], predictors: Sequence[Predictor] = ()
) -> Estimate:
    """For the group of these `members`. `labels` are each article's totals, such as its biased sentences of `sizes`."""
    by_labels, deviations = _ratio(design, members, labels, sizes)
    alone = Estimate(min(by_labels, 1.0), {}, design, members, deviations, deviations)
    errors = design.centred(deviations)
    terms = [_term(predictor, design, members) for predictor in predictors if predictor.sizes[members].any()]
    terms = [term for term in terms if term.varies]
    if not terms:
        return alone

    # Every power costs some of the labels' evidence, so a small sample takes only the predictors that fit it best.
    clusters = int(np.count_nonzero(errors))
    terms.sort(key=lambda term: -(term.centred @ errors) / np.linalg.norm(term.centred))
    terms = terms[: max(1, clusters // _CLUSTERS_FOR_A_PREDICTOR)]
    centred = np.column_stack([term.centred for term in terms])
    powers = nnls(centred, errors)[0].clip(max=_STRONGEST_POWER)
    helped = Estimate(
        value=float(np.clip(by_labels + powers @ [term.correction for term in terms], 0, 1)),
        powers={term.name: float(power) for term, power in zip(terms, powers, strict=True) if power},
        design=design,
        members=members,
        residuals=deviations - powers @ [term.deviations for term in terms],
        deviations=deviations,
        leverage=(centred * np.linalg.pinv(centred, rtol=1e-8).T).sum(axis=1).clip(max=1 - 1e-6),
    )
    return helped if helped.variance < alone.variance else alone


@dataclass(frozen=True)
class _Term:
    name: str
    correction: float  # the predictor's rate in the corpus, less that in the sample
    deviations: Values
    centred: Values

    @property
    def varies(self) -> bool:
        """In more than one cluster."""
        squares = self.centred**2
        return bool(squares.sum() - squares.max() >= _NO_SPREAD)


def _term(predictor: Predictor, design: Design, members: NDArray[np.bool_]) -> _Term:
    in_the_sample, deviations = _ratio(design, members, predictor.scores, predictor.sizes)
    return _Term(predictor.name, predictor.corpus_rate - in_the_sample, deviations, design.centred(deviations))


def _ratio(design: Design, members: NDArray[np.bool_], totals: Values, sizes: Values) -> tuple[float, Values]:
    """The group's weighted rate, and what each article adds to its error."""
    weights = members / design.probability
    weights = weights / (weights @ sizes)
    rate = float(weights @ totals)
    return rate, weights * (totals - rate * sizes)


def difference(first: Estimate, second: Estimate) -> tuple[float, float, float]:
    """The first less the second, and its interval by combining theirs (Zou and Donner, 2008)."""
    correlation = first.covariance(second) / (math.sqrt(first.variance * second.variance) or 1)

    def margin(one: float, other: float) -> float:
        return math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    value = first.value - second.value
    below = margin(first.value - first.interval[0], second.interval[1] - second.value)
    above = margin(first.interval[1] - first.value, second.value - second.interval[0])
    return value, value - below, value + above


def labels_for(found: Estimate, margin: float) -> int | None:
    """How many labelled articles in all would give this half-width, or `None` if the corpus is too small for it."""
    low, high = found.interval
    if (present := (high - low) / 2) <= margin:
        return found.articles
    chances = found.design.probability[found.members]
    if not (drawn := int((chances < 1).sum())):
        return None
    frame = float((1 / chances[chances < 1]).sum())  # the articles that the drawn ones stand for
    if found.variance < _NO_SPREAD:
        needed = drawn * present / margin
    else:
        # The variance is a part that no label removes, plus one that falls as 1 / labels - 1 / articles.
        wanted = found.variance * (margin / present) ** 2 - found.coverage_variance
        if wanted <= 0:
            return None
        needed = 1 / (1 / frame + (1 / drawn - 1 / frame) * wanted / found.sampling_variance)
    return found.articles - drawn + math.ceil(min(needed, round(frame)))

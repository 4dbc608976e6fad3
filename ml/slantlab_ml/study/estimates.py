"""A corpus's rates from a random sample of labelled articles, sharpened by a model's scores on all of them.

This is prediction-powered inference with power tuning (Angelopoulos et al., 2023), as a ratio over clusters in a
stratified sample. With labels y, scores f and sizes m per article, and r() a weighted sample's ratio to m:

    estimate = r(y) + power * (the corpus's sum of f / its sum of m - r(f))

Whatever the model gets wrong, it gets wrong in the sample too, so the correction carries no bias.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Values = NDArray[np.float64]
_STRONGEST_POWER = 3.0


@dataclass(frozen=True)
class Design:
    """How each labelled article came to be labelled."""

    probability: Values  # of its inclusion, the same throughout a stratum
    stratum: NDArray[np.intp]
    cluster: NDArray[np.intp]  # articles that were drawn together, numbered from 0 and within one stratum
    corpus_only: bool = False  # about these very articles, rather than the coverage that they stand for

    @cached_property
    def _clusters(self) -> tuple[NDArray[np.intp], Values, Values]:
        """Each cluster's stratum, the number of clusters there, and its probability."""
        first = np.unique(self.cluster, return_index=True)[1]
        stratum = self.stratum[first]
        return stratum, np.bincount(stratum)[stratum].astype(float), self.probability[first]

    def sampling_covariance(self, first: Values, second: Values) -> float:
        """Of two sums over the sample, from which articles happened to be drawn."""
        stratum, count, probability = self._clusters

        def centred(values: Values) -> Values:
            totals = np.bincount(self.cluster, values)
            return np.asarray(totals - (count > 1) * np.bincount(stratum, totals)[stratum] / count)

        return float(((1 - probability) * count / np.maximum(count - 1, 1)) @ (centred(first) * centred(second)))


@dataclass(frozen=True)
class Group:
    """Its members among the labelled articles, and its totals over the corpus."""

    members: NDArray[np.bool_]
    size: float
    score: float | None  # None goes by the labels alone


@dataclass(frozen=True)
class Estimate:
    value: float
    power: float
    labelled: int
    design: Design
    residuals: Values  # what each article adds to the error, after the model's help
    deviations: Values  # and before it

    def covariance(self, other: "Estimate") -> float:
        corpus = 0 if self.design.corpus_only else self.design.probability @ (self.deviations * other.deviations)
        return self.design.sampling_covariance(self.residuals, other.residuals) + float(corpus)

    @cached_property
    def variance(self) -> float:
        # The power was fitted on these same labels, which flatters the residuals.
        return self.covariance(self) * (1 + 2 * bool(self.power) / max(self.labelled - 2, 1))

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at the sample size that would give this variance, so that it stays within 0 and 1."""
        if self.design.corpus_only and (self.design.probability == 1).all():
            return self.value, self.value
        p, spread = self.value, self.value * (1 - self.value)
        size = spread / self.variance if min(spread, self.variance) > 1e-12 else self.labelled
        pull = float(stdtrit(max(self.labelled - 2, 1), 0.975)) ** 2 / size
        centre, margin = p + pull / 2, math.sqrt(pull * spread + pull**2 / 4)
        return max(0.0, (centre - margin) / (1 + pull)), min(1.0, (centre + margin) / (1 + pull))


def estimate(design: Design, labels: Values, scores: Values, sizes: Values, group: Group) -> Estimate:
    """`labels` and `scores` are each labelled article's totals, such as its biased sentences out of `sizes`."""
    weights = group.members / design.probability
    weights = weights / (weights @ sizes)
    by_labels, by_scores = float(weights @ labels), float(weights @ scores)
    deviations, of_scores = weights * (labels - by_labels * sizes), weights * (scores - by_scores * sizes)
    labelled, power, correction = len(np.unique(design.cluster[group.members])), 0.0, 0.0
    if group.score is not None and (spread := design.sampling_covariance(of_scores, of_scores)) > 1e-15:
        power = float(np.clip(design.sampling_covariance(deviations, of_scores) / spread, 0, _STRONGEST_POWER))
        correction = power * (group.score / group.size - by_scores)
    value = float(np.clip(by_labels + correction, 0, 1))
    helped = Estimate(value, power, labelled, design, deviations - power * of_scores, deviations)
    alone = Estimate(float(np.clip(by_labels, 0, 1)), 0.0, labelled, design, deviations, deviations)
    return helped if helped.variance < alone.variance else alone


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
    design, (low, high) = found.design, found.interval
    if (present := (high - low) / 2) <= margin:
        return found.labelled
    inside = found.deviations != 0
    share = float(inside.sum() / (1 / design.probability[inside]).sum()) if inside.any() else 0.0
    if not found.variance or share >= 1:
        return None if share >= 1 else math.ceil(found.labelled * present / margin)
    # The variance is a part that no label removes, plus one that falls as 1 / labels - 1 / articles.
    falling = design.sampling_covariance(found.residuals, found.residuals) / found.covariance(found)
    room = (margin / present) ** 2 - (1 - falling)
    return math.ceil(found.labelled / (share + (1 - share) * room / falling)) if room > 0 else None

"""Coreference metrics over given mentions, with counts pooled across documents before dividing."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from slantlab_ml.encoder.windows import Integers
from slantlab_ml.metrics import Score


def coreference_scores(documents: Sequence[tuple[Integers, Integers]]) -> dict[str, Score]:
    """Each document is a gold and a predicted cluster id for every mention."""
    totals = np.sum([_counts(gold, predicted) for gold, predicted in documents if len(gold)], axis=0)
    muc, cubed, ceaf, linked, apart = (
        Score.of_rates(float(precise / max(predicted, 1)), float(recalled / max(gold, 1)))
        for precise, predicted, recalled, gold in totals
    )
    return {"MUC": muc, "B³": cubed, "CEAFe": ceaf, "BLANC": Score.mean([linked, apart])}


def _counts(gold: Integers, predicted: Integers) -> list[tuple[float, float, float, float]]:
    """For each metric, the numerator and denominator of precision, and those of recall."""
    rows, columns = (np.unique(ids, return_inverse=True)[1] for ids in (gold, predicted))
    shared = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(shared, (rows, columns), 1)
    keys, responses, mentions = shared.sum(axis=1), shared.sum(axis=0), len(gold)

    kept_links = mentions - int(np.count_nonzero(shared))  # MUC (Vilain et al., 1995)
    similarity = 2 * shared / (keys[:, None] + responses)  # CEAFe (Luo, 2005)
    matched = similarity[linear_sum_assignment(similarity, maximize=True)].sum()
    both, in_keys, in_responses, pairs = (
        (n * (n - 1) / 2).sum() for n in (shared, keys, responses, np.array(mentions))
    )
    neither = pairs - in_keys - in_responses + both  # BLANC (Recasens and Hovy, 2011)
    return [
        (kept_links, mentions - len(responses), kept_links, mentions - len(keys)),
        ((shared**2 / responses).sum(), mentions, (shared**2 / keys[:, None]).sum(), mentions),
        (matched, len(responses), matched, len(keys)),
        (both, in_responses, both, in_keys),
        (neither, pairs - in_responses, neither, pairs - in_keys),
    ]

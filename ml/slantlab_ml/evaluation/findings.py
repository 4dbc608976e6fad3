"""Whether the findings' intervals cover the truth, on corpora and samples drawn again and again from BASIL."""

from collections import defaultdict
from itertools import combinations, compress
from pathlib import Path

import numpy as np

from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.corpora.model_labelled.bias import basil_ratings
from slantlab_ml.document import Document
from slantlab_ml.evaluation.folds import out_of_fold
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.study.estimates import Design, Predictor, Values, difference, estimate

DRAWS = 4000
_SKEW = 1.0  # added to the logits of the first outlet's sentences
_STEPS = (0.1, 0.2, 0.3, 0.4)  # shares of biased sentences at which a scale goes up
_MOSTLY_BIASED = 0.45


def evaluate_findings(root: Path, progress: Progress) -> list[Table]:
    documents = list(read_basil(root))
    scores = [np.array(prediction.bias) for prediction in out_of_fold(documents, progress)]
    outlets, sizes = np.array([d.source for d in documents]), np.array([len(d.sentences) for d in documents], float)
    odds = np.exp(_SKEW * (outlets == min(outlets)))
    fair = np.array([d.known.bias.count(True) for d in documents], float), np.array([own.sum() for own in scores])
    skewed = fair[0], np.array([(k * own / (k * own + 1 - own)).sum() for k, own in zip(odds, scores, strict=True)])
    own_voice = (
        np.array([np.array(d.known.bias, float) @ ~np.array(quoted_sentences(d, d.known)) for d in documents]),
        np.array([own @ ~np.array(quoted_sentences(d)) for d, own in zip(documents, scores, strict=True)]),
    )
    # A scale and a rare option, from how much of an article is biased, and a rare option for sentences.
    steps = [np.digitize(totals / sizes, _STEPS) for totals in fair]
    on_a_scale = steps[0] / len(_STEPS), steps[1] / len(_STEPS)
    most_biased = (fair[0] / sizes > _MOSTLY_BIASED).astype(float), fair[1] / sizes
    flattering = np.array([_flattering(document) for document in documents], float), fair[1]
    whole = np.ones(len(documents))

    cases = [
        ("Coverage like BASIL's: 150 labelled of 6,000", fair, sizes, 6000, 50, 0),
        (f"The same with a model skewed against {min(outlets)}", skewed, sizes, 6000, 50, 0),
        ("The same without quotations", own_voice, sizes, 6000, 50, 0),
        ("BASIL's own 300 articles: 120 labelled", fair, sizes, None, 40, 0),
        ("Coverage like BASIL's: 600 of 6,000 came labelled, and 60 were drawn", fair, sizes, 6000, 20, 600),
        ("A five-step scale's mean, from 0 to 100: 150 labelled of 6,000", on_a_scale, whole, 6000, 50, 0),
        ("A rare option for articles: 150 labelled of 6,000", most_biased, whole, 6000, 50, 0),
        ("A rare option for sentences: 150 labelled of 6,000", flattering, sizes, 6000, 50, 0),
    ]
    tables = [
        Table(f"{title}, {DRAWS:,} draws", simulate(*totals, units, outlets, corpus, labelled, DRAWS, imported))
        for title, totals, units, corpus, labelled, imported in tracked(cases, "Drawing samples", progress)
    ]
    return tables + with_an_outside_source(root, documents, fair[1], progress)


def with_an_outside_source(root: Path, documents: list[Document], own: Values, progress: Progress) -> list[Table]:
    """On the articles that a language model has rated, if `root` holds its ratings. `own` are our model's totals."""
    if not (ratings := basil_ratings(root)):
        return []
    is_rated = np.array([document.id in ratings for document in documents])
    rated = list(compress(documents, is_rated))
    labels = np.array([document.known.bias.count(True) for document in rated], float)
    outlets, sizes = np.array([d.source for d in rated]), np.array([len(d.sentences) for d in rated], float)
    outside = sizes * [np.mean(ratings[document.id]) for document in rated]
    both = np.stack([own[is_rated], outside])
    useless = sizes * np.random.default_rng(0).random((8, len(rated)))
    cases = [
        ("The own model on the articles that an outside model rated: 150 labelled of 6,000", both[0], 6000, 50),
        ("The outside model alone", outside, 6000, 50),
        ("Both", both, 6000, 50),
        ("Both, and eight that answer at random", np.concatenate([both, useless]), 6000, 50),
        ("Both, with 60 labelled of 6,000", both, 6000, 20),
        (f"Both, on the {len(rated)} articles themselves: 120 labelled", both, None, 40),
    ]
    return [
        Table(f"{title}, {DRAWS:,} draws", simulate(labels, scores, sizes, outlets, corpus, labelled, DRAWS))
        for title, scores, corpus, labelled in tracked(cases, "Drawing samples with an outside model", progress)
    ]


def _flattering(document: Document) -> int:
    """Its sentences with loaded words in someone's favour."""
    spans = [span for span in document.known.biased_spans if (span.type, span.polarity) == ("lexical", "positive")]
    return len({document.sentence_at(span.start) for span in spans})


def simulate(
    labels: Values,
    scores: Values,
    sizes: Values,
    outlets: np.ndarray,
    corpus: int | None,
    per_outlet: int,
    draws: int,
    imported: int = 0,
) -> list[Row]:
    """A `corpus` of that many articles is drawn afresh each time; without one, the articles are the corpus.

    Its first `imported` articles came labelled, and the sample is drawn from the others. `scores` has a row for
    each predictor, or is one such row.
    """
    names, outlet = np.unique(outlets.astype(str), return_inverse=True)
    groups = {"All": outlet >= 0} | {str(name): outlet == index for index, name in enumerate(names)}
    truth = {name: labels[inside].sum() / sizes[inside].sum() for name, inside in groups.items()}
    truth |= {f"{a} less {b}": truth[a] - truth[b] for a, b in combinations(names, 2)}
    random, intervals = np.random.default_rng(0), defaultdict(list)
    for _ in range(draws):
        articles = random.integers(len(labels), size=corpus) if corpus else np.arange(len(labels))
        certain, frame = articles[:imported], articles[imported:]
        strata = [frame[outlet[frame] == index] for index in range(len(names))]
        drawn = np.concatenate([random.choice(stratum, per_outlet, replace=False) for stratum in strata])
        sample = np.concatenate([drawn, certain])
        stratum = np.concatenate([outlet[drawn], np.full(imported, len(names))])
        chances = np.array([*(per_outlet / len(members) for members in strata), 1])[stratum]
        design = Design(chances, stratum, np.arange(len(sample)), corpus_only=not corpus)
        for helped in (True, False):
            found = {}
            for name, inside in groups.items():
                members = articles[inside[articles]]
                predictors = [
                    Predictor(str(number), own[sample], sizes[sample], own[members].sum() / sizes[members].sum())
                    for number, own in enumerate(np.atleast_2d(scores) if helped else ())
                ]
                found[name] = estimate(design, labels[sample], sizes[sample], inside[sample], predictors)
                intervals[name, helped].append(found[name].interval)
            for a, b in combinations(names, 2):
                intervals[f"{a} less {b}", helped].append(difference(found[a], found[b])[1:])
    rows = []
    for name, true in truth.items():
        (low, high), alone = np.transpose(intervals[name, True]), np.diff(intervals[name, False]).mean()
        figures = {
            "True": 100 * true,
            "Covered": 100 * np.mean((low <= true) & (true <= high)),
            "Width": 100 * (high - low).mean(),
            "Labels alone": 100 * alone,
            "Labels saved, times": (alone / (high - low).mean()) ** 2,
        }
        rows.append(Row(name, {column: round(float(value), 2) for column, value in figures.items()}))
    return rows

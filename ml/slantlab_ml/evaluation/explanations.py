"""Table 3 of Devatine et al. (2023), by the measures of Atanasova et al. (2020), and each class's prototypes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np
import torch
from scipy.stats import spearmanr
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.preprocessing import minmax_scale

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.allsides import LABELS, read_allsides
from slantlab_ml.evaluation.bootstrap import interval, macro_f1_draws
from slantlab_ml.evaluation.folds import saved_as
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.explain.explanation import LEVELS, SAMPLES, Explanation
from slantlab_ml.explain.leaning import explain_leaning, subject_of
from slantlab_ml.explain.levels import is_content
from slantlab_ml.explain.subject import Subject
from slantlab_ml.home import written_aside
from slantlab_ml.leaning.predict import Probabilities, article_vectors
from slantlab_ml.manifest import STARTER
from slantlab_ml.progress import Progress, tracked

ARTICLES = 100
_SHARES = np.arange(0, 101, 10)
_CONTROLS = 5  # random orders
_ABSENT = 1e-7
_PROTOTYPES = {"content-words": 10, "entities": 5, "markers": 5, "edus": 1}
_PUBLISHED = {  # at 10,000 samples
    "random": (0.053, 47.45, 0.010),
    "words": (0.036, 45.78, -0.003),
    "edus": (0.029, 38.80, 0.075),
    "sentences": (0.034, 37.90, 0.014),
    "structure": (0.038, 36.00, 0.065),
    "two-level": (0.034, 36.40, 0.131),
    "content-words": (0.031, 44.80, 0.045),
    "markers": (0.032, 43.14, 0.119),
    "entities": (0.033, 35.25, 0.176),
}


@dataclass(frozen=True)
class Explained:
    subject: Subject
    explanation: Explanation

    @property
    def saliencies(self) -> Probabilities:
        """[features, labels]."""
        return np.array([list(f.saliency.values()) for f in self.explanation.features]).reshape(-1, len(LABELS))

    @property
    def predicted(self) -> int:
        return LABELS.index(self.explanation.likeliest)


def evaluate_explanations(
    root: Path, levels: Sequence[str], samples: int, progress: Progress, articles: int = ARTICLES
) -> list[Table]:
    bundle, test = Bundle.load(STARTER, progress), list(read_allsides(root, "test"))
    documents = [test[index] for index in np.random.default_rng(0).permutation(len(test))[:articles]]
    subjects = [subject_of(bundle, document) for document in tracked(documents, "Reading the articles", progress)]
    explained = {
        level: [
            Explained(s, _kept(bundle, s, level, samples)) for s in tracked(subjects, f"Explaining: {level}", progress)
        ]
        for level in levels or LEVELS
    }
    gold = np.array([LABELS.index(document.known.leaning or "") for document in documents])
    pairs, rows = _pairs(subjects, gold), []
    for level in tracked(list(explained), "Scoring", progress):
        area, control = faithfulness(explained[level], gold)
        figures = {
            "CI": confidence_indication(explained[level]),
            "AUC-TP": area[0],
            "Control": control[0],
            "Below control": control[0] - area[0],
            "DC": consistency(explained[level], pairs),
        }
        published = dict(zip(("CI", "AUC-TP", "DC"), _PUBLISHED[level], strict=True))
        measured = {name: round(float(value), 3) for name, value in figures.items()}
        rows.append(Row(level, measured, {"Below control": interval(control[1:] - area[1:])}, published))
    notes = [
        "CI: the error in guessing the model's confidence from the saliencies; lower is better.",
        "AUC-TP: the area under macro F1 as the features most salient for the predicted class are removed; lower is "
        "better. Levels remove different amounts of text, so each has a control that removes its features at random.",
        "DC: the rank correlation between distances of activations and of saliencies; higher is better.",
    ]
    tables = [Table(f"Explanations of {len(documents)} AllSides test articles, {samples:,} samples", rows, notes, 3)]
    if prototypes := [line for level in _PROTOTYPES if level in explained for line in _prototypes(explained[level])]:
        tables.append(Table("Prototypes, by summed saliency", [], prototypes))
    return [*tables, _positions(explained["edus"])] if "edus" in explained else tables


def confidence_indication(explained: Sequence[Explained]) -> float:
    predictors = []
    for item in explained:
        gaps = item.saliencies[:, [item.predicted]] - np.delete(item.saliencies, item.predicted, axis=1)
        predictors.append([gaps.max(axis=1).sum(), gaps.mean(axis=1).sum(), gaps.min(axis=1).sum()])
    confidence = [max(item.explanation.probabilities.values()) for item in explained]
    splits, scoring = ShuffleSplit(5, test_size=0.1, random_state=0), "neg_mean_absolute_error"
    return -float(
        cross_val_score(LinearRegression(), minmax_scale(predictors), confidence, cv=splits, scoring=scoring).mean()
    )


def faithfulness(explained: Sequence[Explained], gold: np.ndarray) -> tuple[Probabilities, Probabilities]:
    """The area and its control's, each for the sample itself and then for resampled articles."""
    random, predictions = np.random.default_rng(0), []
    for item in explained:
        features, subject = item.explanation.features, item.subject
        removable = subject.in_tree() if item.explanation.level == "structure" else subject.in_text(features)
        ranks = [np.argsort(np.argsort(-item.saliencies[:, item.predicted], kind="stable"))]
        ranks += [random.permutation(len(features)) for _ in range(_CONTROLS)]
        masks = np.concatenate([rank >= (_SHARES * len(features) // 100)[:, None] for rank in ranks])
        predictions.append(removable.score(masks).argmax(axis=1))
    f1 = np.array([macro_f1_draws(column, gold) for column in np.transpose(predictions)]) / 100
    areas = np.trapezoid(f1.reshape(1 + _CONTROLS, len(_SHARES), -1), _SHARES, axis=1)
    return areas[0], areas[1:].mean(axis=0)


def consistency(explained: Sequence[Explained], pairs: dict[tuple[int, int], float]) -> float:
    """A unit's or an arc's saliency stands for each of its words, and the first class for all, as in the benchmark."""
    by_word = [
        {
            form.casefold(): feature.saliency[LABELS[0]]
            for feature in item.explanation.features
            for _, form in item.subject.units.lexicon.words(
                item.subject.text[feature.spans[0].start : feature.spans[0].end]
            )
        }
        for item in explained
    ]
    distances = [
        np.mean([abs(a.get(word, _ABSENT) - b.get(word, _ABSENT)) for word in a | b] or [0])
        for first, second in pairs
        for a, b in [(by_word[first], by_word[second])]
    ]
    return float(spearmanr(list(pairs.values()), distances).statistic)


@torch.no_grad()
def _pairs(subjects: Sequence[Subject], gold: np.ndarray) -> dict[tuple[int, int], float]:
    """Like pairs and unlike pairs of articles, with the distance of their activations."""
    vocabularies = [
        {form.casefold() for _, form in s.units.lexicon.words(s.text) if is_content(form)} for s in subjects
    ]
    ranked = sorted(combinations(range(len(gold)), 2), key=lambda p: -len(vocabularies[p[0]] & vocabularies[p[1]]))
    count = max(2, len(ranked) // 12)  # the benchmark's 2,000 of each, scaled to the pairs that there are
    unlike = [pair for pair in ranked if gold[pair[0]] != gold[pair[1]]][-5 * count // 2 :]
    chosen = [pair for pair in ranked if gold[pair[0]] == gold[pair[1]]][:count]
    chosen += [unlike[index] for index in np.random.default_rng(0).permutation(len(unlike))[:count]]
    longest, layers = max(len(subject.units) for subject in subjects), []
    for subject in subjects:
        model, units = subject.model, [subject.units]
        padded_mean = model.encode_units(units)[0].mean() * len(subject.units) / longest
        layers.append(
            [float(padded_mean), float(article_vectors(model, units).mean()), model.linear.scores(units).mean()]
        )
    return {(a, b): float(np.abs(np.subtract(layers[a], layers[b])).mean()) for a, b in chosen}


def _kept(bundle: Bundle, subject: Subject, level: str, samples: int = SAMPLES) -> Explanation:
    saved = saved_as([bundle.manifest.leaning.history, subject.document, level, samples])
    if not saved.exists():
        with written_aside(saved) as draft:
            made = explain_leaning(bundle, subject.document, level, samples).quoting(subject.text)
            draft.write_bytes(msgspec.json.encode(made))
    return msgspec.json.decode(saved.read_bytes(), type=Explanation)


def _prototypes(explained: Sequence[Explained]) -> list[str]:
    level, totals = explained[0].explanation.level, defaultdict[str, Probabilities](lambda: np.zeros(len(LABELS)))
    for item in explained:
        for feature, row in zip(item.explanation.features, item.saliencies, strict=True):
            totals[" ".join(feature.text.casefold().split())] += row
    return [
        f"{level}, {label}: " + "; ".join(sorted(totals, key=lambda text: -totals[text][column])[: _PROTOTYPES[level]])
        for column, label in enumerate(LABELS)
    ]


def _positions(explained: Sequence[Explained]) -> Table:
    places = [
        (unit + 0.5) / len(item.saliencies)
        for item in explained
        for unit in np.argsort(-item.saliencies[:, item.predicted])[:5]
    ]
    shares = 100 * np.histogram(places, 5, (0, 1))[0] / len(places)
    fifths = {f"Fifth {number}": round(share, 1) for number, share in enumerate(shares.tolist(), 1)}
    return Table("Where each article's five most decisive units fall", [Row("Share, %", fifths)], [], 1)

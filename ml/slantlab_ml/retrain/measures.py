"""A new version's scores, beside those of the version that serves."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document, Labels, Prediction
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.metrics import Score, macro_f1
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import NONE
from slantlab_ml.retrain.split import Parts

Pairs = Sequence[tuple[Prediction, Labels]]
Compare = Callable[[Pairs], tuple[float, int]]

_MOST_HELD_OUT, _MOST_TRAINED_ON = 500, 30  # articles


class Measure(Struct):
    name: str
    value: float
    items: int
    before: float | None  # the serving version's, unless it learnt from these very articles or has other labels
    held_out: bool


def measure(
    new: Bundle, serving: Bundle, bias: Parts, leaning: Parts, graphs: Sequence[Document], progress: Progress
) -> list[Measure]:
    def corrected_first(documents: Sequence[Document]) -> list[Document]:
        return sorted(documents, key=lambda d: not any(made.suggestions_shown for made in d.annotations))

    old = serving.manifest
    same_labels = set(old.leaning.settings.labels) == set(new.manifest.leaning.settings.labels)
    plan: list[tuple[str, Compare, Sequence[Document], bool, bool]] = [
        ("Bias F1 on held-out sentences", _bias_f1, bias.test, True, old.bias.saw_none_of(bias.test)),
        (
            "Leaning macro F1 on held-out articles",
            _leaning_f1,
            leaning.test,
            True,
            same_labels and old.leaning.saw_none_of(leaning.test),
        ),
        ("Sentence labels learnt", _sentences_matched, corrected_first(bias.train), False, True),
        ("Edge labels learnt", _edges_matched, graphs, False, True),
        ("Leaning labels learnt", _leanings_matched, corrected_first(leaning.train), False, same_labels),
    ]
    measures = []
    for name, compare, documents, held_out, comparable in plan:
        chosen = documents[: _MOST_HELD_OUT if held_out else _MOST_TRAINED_ON]
        value, items = compare([(new.analyze(d), d.known) for d in tracked(chosen, "Scoring", progress)])
        if items:
            before = round(compare([(serving.analyze(d), d.known) for d in chosen])[0], 4) if comparable else None
            measures.append(Measure(name, round(value, 4), items, before, held_out))
    return measures


def _decided(pairs: Pairs) -> np.ndarray:
    """[2, sentences] flags and labels, for the sentences that a person decided."""
    rows = [
        (flags[index], label)
        for prediction, labels in pairs
        for flags, untouched in [(prediction.flags, set(labels.untouched))]
        for index, label in enumerate(labels.bias)
        if label is not None and index not in untouched
    ]
    return np.array(rows, dtype=np.bool_).reshape(-1, 2).T


def _bias_f1(pairs: Pairs) -> tuple[float, int]:
    flagged, gold = _decided(pairs)
    return Score.of(flagged, gold).f1, len(gold)


def _sentences_matched(pairs: Pairs) -> tuple[float, int]:
    flagged, gold = _decided(pairs)
    return _share((flagged == gold).tolist())


def _edges_matched(pairs: Pairs) -> tuple[float, int]:
    return _share(
        [
            predicted.get(key, (NONE,))[0] == kind
            for prediction, labels in pairs
            for predicted in [edges_by_span(prediction)]
            for key, (kind, _) in edges_by_span(labels).items()
        ]
    )


def _leanings(pairs: Pairs) -> list[tuple[str | None, str | None]]:
    return [(prediction.likeliest_leaning, labels.leaning) for prediction, labels in pairs if prediction.leaning]


def _leaning_f1(pairs: Pairs) -> tuple[float, int]:
    rows = np.array(_leanings(pairs))
    return (macro_f1(rows[:, 0], rows[:, 1]), len(rows)) if len(rows) else (0.0, 0)


def _leanings_matched(pairs: Pairs) -> tuple[float, int]:
    return _share([predicted == gold for predicted, gold in _leanings(pairs)])


def _share(matches: list[bool]) -> tuple[float, int]:
    return sum(matches) / max(len(matches), 1), len(matches)

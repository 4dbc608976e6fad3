"""Three linear models, on words, encoder states and layout, whose scores are blended into probabilities."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from slantlab_ml.codebook.kinds import Mark, Marks
from slantlab_ml.document import Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.generic.card import Card
from slantlab_ml.generic.features import Features, Rows

BLOCKS = ("words", "states", "layout")
Weights = dict[str, np.ndarray]
_DROPOUT = 0.3
_REST_OF_A_WORD = re.compile(r"\w*")


def inputs_of(weights: Weights, rows: Rows) -> dict[str, Any]:
    """Each block, scaled as in training so that a row has a length of about one."""
    inputs: dict[str, Any] = {"words": weighted_words(weights, rows.words)}
    for block in ("states", "layout"):
        inputs[block] = (getattr(rows, block) - weights[f"{block} centre"]) * weights[f"{block} scale"]
    return inputs


def weighted_words(weights: Weights, counts: sparse.csr_array) -> sparse.csr_array:
    """TF-IDF on the head's own vocabulary."""
    from sklearn.preprocessing import normalize  # see `features`

    kept = counts[:, weights["vocabulary"]]
    kept.data *= weights["idf"][kept.indices]
    return sparse.csr_array(normalize(kept, copy=False))


def blended(weights: Weights, scores: np.ndarray, is_exclusive: bool) -> np.ndarray:
    """[rows, options] probabilities from the blocks' scores, which are [blocks, rows, options]."""
    logits = np.tensordot(weights["blend"], scores, 1) + weights["intercept"]
    return np.asarray(softmax(logits, axis=1) if is_exclusive else expit(logits))


@dataclass(frozen=True)
class GenericHead:
    card: Card
    weights: Weights  # none unless it passed its check, since it then suggests nothing

    def probabilities(self, features: Features, dropout: np.random.Generator | None = None) -> np.ndarray:
        """[sentences or 1, options]."""
        variable = self.card.variable
        inputs = inputs_of(self.weights, features.rows(variable.by_sentence))
        if dropout:
            inputs["states"] *= (dropout.random(inputs["states"].shape[1]) > _DROPOUT) / (1 - _DROPOUT)
        scores = np.stack([inputs[block] @ self.weights[block] for block in BLOCKS])
        return blended(self.weights, scores, variable.rules.is_exclusive)

    def predict(self, features: Features) -> tuple[list[dict[str, float]], list[Any]]:
        """Each row's probabilities and, for a span variable, the marks that it suggests there."""
        rules = self.card.variable.rules
        rounded = self.probabilities(features).astype(np.float64).round(3).tolist()
        rows = [dict(zip(rules.options, row, strict=True)) for row in rounded]
        if not isinstance(rules, Marks):
            return rows, []
        passage = features.passage
        marks = [
            [self._mark(passage, index, option) for option in rules.likeliest(row)] for index, row in enumerate(rows)
        ]
        return rows, [[mark._asdict() for mark in sorted(own)] for own in marks]

    def _mark(self, passage: Passage, sentence: int, option: str) -> Mark:
        """The run of words that is likeliest to carry the option."""
        whole = passage.document.sentences[sentence]
        first, last = passage.sentence_ranges[sentence]
        if first == last:
            return Mark(whole.start, whole.end, option)
        column = self.card.variable.rules.options.index(option)
        states = passage.states()[first:last].float().numpy()
        margins = states @ self.weights["tokens"][:, column] + self.weights["tokens intercept"][column] - 0.5
        gains = np.concatenate([[0], margins.cumsum()])
        end = int(np.argmax(gains[1:] - np.minimum.accumulate(gains)[:-1]))
        start = int(np.argmin(gains[: end + 1]))
        offsets = passage.tokens.offsets[first:last]
        words = _whole_words(passage.document.text, Span(int(offsets[start, 0]), int(offsets[end, 1])), whole)
        return Mark(words.start, words.end, option)


def _whole_words(text: str, span: Span, sentence: Span) -> Span:
    start, end = max(span.start, sentence.start), min(span.end, sentence.end)
    while start < end and text[start].isspace():
        start += 1
    if start >= end:
        return sentence
    while start > sentence.start and text[start - 1 : start + 1].isalnum():
        start -= 1
    rest = _REST_OF_A_WORD.match(text, end, sentence.end) if text[end - 1].isalnum() else None
    return Span(start, rest.end() if rest else end)

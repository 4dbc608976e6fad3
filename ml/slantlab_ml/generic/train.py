"""Fits a variable's head by ridge regression. Cross-validation over stories blends, calibrates and checks it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import logit, stdtrit
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold

from slantlab_ml.bias.train import UNTOUCHED_WEIGHT
from slantlab_ml.codebook.fields import by_place, content_answers, untouched_in
from slantlab_ml.codebook.kinds import NONE_OF_THESE, SEPARATOR, Marks
from slantlab_ml.codebook.variables import BIAS, Variable
from slantlab_ml.document import Document, Span
from slantlab_ml.generic.card import FEWEST_ARTICLES, Card, Check
from slantlab_ml.generic.features import Features, Rows, stems_in
from slantlab_ml.generic.head import BLOCKS, GenericHead, Weights, blended, inputs_of, weighted_words
from slantlab_ml.manifest import seen_list
from slantlab_ml.metrics import Score, best_threshold

Article = tuple[Document, Features]  # the features are of its content
_FOLDS = 5
_PENALTIES = (0.3, 3.0)
_MOST_ROWS = 40_000  # beyond which a linear model gains little, and memory still grows
_MOST_WORDS = 6000
_TOO_COMMON = 0.6  # of the rows
_HINT_WEIGHT = 2.0
_MOST_MARKED_SENTENCES = 500  # for each option
_TOKEN_PENALTY = 3.0


@dataclass(frozen=True)
class Examples:
    rows: Rows
    chosen: np.ndarray  # [rows, options], 1 for those of the answer
    weights: np.ndarray
    decided: np.ndarray  # by a person, rather than left as suggested or taught by a machine
    article: np.ndarray
    story: np.ndarray


def train_generic(variable: Variable, articles: Sequence[Article]) -> GenericHead:
    """From the resolved answers of the articles that have any."""
    labelled = _at_most([article for article in articles if content_answers(variable, article[0])], variable)
    seen = seen_list(document for document, _ in labelled if not document.known.is_taught(variable.name))
    examples = _examples(variable, labelled) if labelled else None
    stories = len(set(examples.story[examples.decided])) if examples else 0
    checkable = len(set(examples.article[examples.decided])) if examples else 0
    if not examples or checkable < FEWEST_ARTICLES or stories < _FOLDS:
        return GenericHead(Card(variable=variable, check=Check(articles=min(checkable, FEWEST_ARTICLES - 1))), {})

    weights = _scaling(examples.rows)
    inputs = inputs_of(weights, examples.rows)
    held_out = []
    for block in BLOCKS:
        hints = _hints(variable, weights) if block == "words" else None
        weights[block], scores = _fit_block(variable, inputs[block], examples, hints)
        held_out.append(scores)
    weights |= _blend(np.stack(held_out), examples, variable.rules.is_exclusive)
    probabilities = blended(weights, np.stack(held_out), variable.rules.is_exclusive)
    if variable.name == BIAS:
        weights["threshold"] = np.array([_threshold(probabilities[:, 0], examples)])
    check = _check(variable, _said(variable, weights, probabilities), examples)
    if not check.passed:
        return GenericHead(Card(variable=variable, check=check), {})
    if isinstance(variable.rules, Marks):
        weights |= _fit_tokens(variable, labelled)
    stored = {
        name: np.ascontiguousarray(own, None if name == "vocabulary" else np.float32) for name, own in weights.items()
    }
    return GenericHead(Card(variable=variable, check=check, seen=seen), stored)


def _at_most(articles: list[Article], variable: Variable) -> list[Article]:
    """People's answers are kept before a machine's."""
    sizes = np.array([len(content_answers(variable, document)) for document, _ in articles], dtype=np.int64)
    is_taught = np.array([document.known.is_taught(variable.name) for document, _ in articles], dtype=np.bool_)
    order = np.random.default_rng(0).permutation(len(articles))
    order = order[np.argsort(is_taught[order], kind="stable")]
    return [articles[index] for index in sorted(order[sizes[order].cumsum() <= _MOST_ROWS])]


def _examples(variable: Variable, articles: Sequence[Article]) -> Examples:
    rules, parts = variable.rules, []
    chosen, weights, decided, article, story = [], [], [], [], []
    for number, (document, features) in enumerate(articles):
        answers = content_answers(variable, document)
        row_of = {None: 0} | {sentence: row for row, sentence in enumerate(document.content_sentences)}
        parts.append(features.rows(variable.by_sentence)[[row_of[place] for place in answers]])
        untouched = set(untouched_in(variable, document.known))
        chosen += [np.isin(rules.options, rules.options_in(answer)) for answer in answers.values()]
        weight, is_taught = document.known.weight_of(variable.name), document.known.is_taught(variable.name)
        weights += [UNTOUCHED_WEIGHT if place in untouched else weight for place in answers]
        decided += [place not in untouched and not is_taught for place in answers]
        article += [number] * len(answers)
        story += [document.story or document.wording_digest] * len(answers)
    return Examples(
        Rows.joined(parts), np.array(chosen, np.float32), *map(np.array, (weights, decided, article, story))
    )


def _scaling(rows: Rows) -> Weights:
    count = len(rows.states)
    frequency = np.bincount(rows.words.indices, minlength=rows.words.shape[1])
    telling = np.where(frequency <= _TOO_COMMON * count, frequency, 0)
    vocabulary = np.sort(np.argsort(-telling, kind="stable")[: np.clip(np.count_nonzero(telling), 1, _MOST_WORDS)])
    weights: Weights = {
        "vocabulary": vocabulary,
        "idf": (1 + np.log((1 + count) / (1 + frequency[vocabulary]))).astype(np.float32),
    }
    for block in ("states", "layout"):
        values = getattr(rows, block).astype(np.float32)
        weights[f"{block} centre"] = values.mean(axis=0)
        weights[f"{block} scale"] = 1 / (values.std(axis=0).clip(1e-2) * values.shape[1] ** 0.5)
    return weights


def _hints(variable: Variable, weights: Weights) -> tuple[sparse.csr_array, np.ndarray]:
    """Each option's name and examples count as labelled texts. A definition often says what the option is not."""
    texts = [(text, place) for place, option in enumerate(variable.options) for text in (option.name, *option.examples)]
    words = weighted_words(weights, stems_in([text.replace("_", " ") for text, _ in texts]))
    return words, np.eye(len(variable.options), dtype=np.float32)[[place for _, place in texts]]


def _targets(variable: Variable, chosen: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """How an answer departs from the usual one. On a scale it is one number, of which each step takes a share."""
    if not variable.rules.is_ordered:
        return np.asarray(chosen - usual)
    steps = np.linspace(-1, 1, chosen.shape[1], dtype=np.float32)
    return np.outer((chosen - usual) @ steps, steps)


def _fit_block(
    variable: Variable, inputs: Any, examples: Examples, hints: tuple[sparse.csr_array, np.ndarray] | None
) -> tuple[np.ndarray, np.ndarray]:
    """The weights at the best penalty, and each row's scores from a fit that left its story out."""

    def fitted(rows: np.ndarray, penalty: float) -> np.ndarray:
        given, chosen, weights = inputs[rows], examples.chosen[rows], examples.weights[rows]
        usual = np.average(chosen, axis=0, weights=weights).astype(np.float32)
        if hints:
            given, chosen = sparse.vstack([given, hints[0]]).tocsr(), np.concatenate([chosen, hints[1]])
            weights = np.concatenate([weights, np.full(len(hints[1]), _HINT_WEIGHT)])
        ridge = Ridge(penalty, fit_intercept=False, copy_X=False, tol=1e-3)
        ridge.fit(given, _targets(variable, chosen, usual), weights.astype(np.float32))
        return np.asarray(ridge.coef_).reshape(chosen.shape[1], -1).T

    wanted = _targets(variable, examples.chosen, examples.chosen.mean(axis=0))
    scores = {penalty: np.zeros_like(wanted) for penalty in _PENALTIES}
    for train, test in GroupKFold(_FOLDS).split(wanted, groups=examples.story):
        for penalty, own in scores.items():
            own[test] = inputs[test] @ fitted(train, penalty)

    def fit_with_answers(penalty: float) -> float:
        """Whatever the scores' scale, which the blend sets."""
        return float((scores[penalty] * wanted).sum() / (np.linalg.norm(scores[penalty]) or 1))

    best = max(_PENALTIES, key=fit_with_answers)
    return fitted(np.arange(len(wanted)), best), scores[best]


def _blend(scores: np.ndarray, examples: Examples, is_exclusive: bool) -> Weights:
    """By maximum likelihood, with a slight pull towards no say for any block and towards each option's plain rate."""
    chosen, weights = examples.chosen, examples.weights[:, None]
    rates = (chosen.sum(axis=0) + 0.5) / (len(chosen) + 1)
    start = np.concatenate([np.zeros(len(BLOCKS)), np.log(rates) if is_exclusive else logit(rates)])
    pull = np.concatenate([np.full(len(BLOCKS), 0.02), np.ones(len(rates))])

    def named(values: np.ndarray) -> Weights:
        return {"blend": values[: len(BLOCKS)], "intercept": values[len(BLOCKS) :]}

    def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
        predicted = blended(named(values), scores, is_exclusive).clip(1e-9, 1 - 1e-9)
        surprise = -chosen * np.log(predicted) - (0 if is_exclusive else (1 - chosen) * np.log1p(-predicted))
        errors = weights * (predicted - chosen)
        gradient = np.concatenate([np.tensordot(scores, errors, 2), errors.sum(axis=0)])
        away = values - start
        return float((weights * surprise).sum() + pull @ away**2 / 2), gradient + pull * away

    bounds = [(0, None)] * len(BLOCKS) + [(None, None)] * len(rates)
    return named(minimize(cost, start, jac=True, bounds=bounds).x)


def _threshold(scores: np.ndarray, examples: Examples) -> float:
    """Half the best F1, as for the papers' bias model."""
    scores, gold = scores[examples.decided], examples.chosen[examples.decided, 0] > 0
    best = Score.of(scores > best_threshold(scores, gold, gold.sum()), gold).f1 if gold.any() else 0
    return min(best / 2, 0.5) or 0.5


def _said(variable: Variable, weights: Weights, probabilities: np.ndarray) -> np.ndarray:
    """[rows, options], true for those that would be suggested."""
    if variable.name == BIAS:
        flagged = probabilities[:, 0] > weights["threshold"]
        return np.column_stack([flagged, ~flagged])
    if variable.rules.is_exclusive:
        return np.asarray(np.eye(probabilities.shape[1], dtype=np.bool_)[probabilities.argmax(axis=1)])
    return probabilities > 0.5


def _check(variable: Variable, said: np.ndarray, examples: Examples) -> Check:
    """An answer is right if it has just the options that people chose. Only people's own decisions prove anything."""
    decided = examples.decided
    chosen, said = examples.chosen[decided] > 0, said[decided]
    [(commonest, _)] = Counter(map(tuple, chosen.tolist())).most_common(1)
    right, guessed = (said == chosen).all(axis=1), (chosen == commonest).all(axis=1)
    # Biased sentences are few, and flags that find them are worth having even if "not biased" is right more often.
    balanced = variable.name == BIAS
    importance = 1 / np.bincount(guessed)[guessed.astype(np.intp)] if balanced else np.ones(len(right))
    importance /= importance.mean()
    right, guessed = importance * right, importance * guessed
    lead = right.mean() - guessed.mean()
    story = np.unique(examples.story[decided], return_inverse=True)[1]
    by_story = np.bincount(story, right - guessed - lead * importance)
    error = np.sqrt(len(by_story) * by_story.var(ddof=1)) / len(story)
    margin = stdtrit(len(by_story) - 1, 0.975) * error
    names = [option for option, is_chosen in zip(variable.rules.options, commonest, strict=True) if is_chosen]
    return Check(
        articles=len(set(examples.article[decided])),
        right=round(float(right.mean()), 4),
        commonest=SEPARATOR.join(names) or NONE_OF_THESE,
        commonest_right=round(float(guessed.mean()), 4),
        lead=(round(float(lead - margin), 4), round(float(lead + margin), 4)),
        balanced=balanced,
    )


def _fit_tokens(variable: Variable, articles: Sequence[Article]) -> Weights:
    """For each option, which tokens are marked in a sentence that has it."""
    states: dict[str, list[np.ndarray]] = {option: [] for option in variable.rules.options}
    marked: dict[str, list[np.ndarray]] = {option: [] for option in variable.rules.options}
    for document, features in articles:
        passage = features.passage
        values = by_place(variable, document.known.answers[variable.name])
        for (first, last), sentence in zip(passage.sentence_ranges, document.content_sentences, strict=True):
            marks = values.get(sentence, [])
            for option in variable.rules.named_in(marks):
                if len(states[option]) < _MOST_MARKED_SENTENCES:
                    spans = [Span(mark["start"], mark["end"]) for mark in marks if mark["value"] == option]
                    ranges, tokens = passage.token_ranges(spans), np.arange(first, last)[:, None]
                    states[option].append(passage.states()[first:last].numpy().copy())
                    is_inside = (ranges[:, 0] <= tokens) & (tokens < ranges[:, 1])
                    marked[option].append(np.asarray(is_inside.any(axis=1)))
    width = articles[0][1].passage.encoder.width
    slopes, intercepts = np.zeros((width, len(states))), np.ones(len(states))
    for column, option in enumerate(states):
        if sum(map(len, states[option])):
            given = np.concatenate(states[option]).astype(np.float32)
            scale = 1 / (given.std(axis=0).clip(1e-2) * width**0.5)
            ridge = Ridge(_TOKEN_PENALTY).fit(given * scale, np.concatenate(marked[option]).astype(np.float32))
            slopes[:, column], intercepts[column] = ridge.coef_ * scale, ridge.intercept_
    return {"tokens": slopes, "tokens intercept": intercepts}

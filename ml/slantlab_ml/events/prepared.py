"""Labelled examples as arrays, and what an extractor makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from slantlab_ml.document import Span
from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import Mentions, words
from slantlab_ml.events.decode import link_scores
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import Probabilities, soft_graph, trigger_probabilities
from slantlab_ml.events.settings import ROLES, TRIGGER
from slantlab_ml.metrics import Score, average_precision, best_threshold
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import COLUMNS


@dataclass(frozen=True)
class Prepared:
    passage: Passage
    corpus: str
    words: list[Span]  # those known to be a trigger, or known not to be one
    word_tokens: Integers
    is_trigger: NDArray[np.bool_]
    mentions: Mentions
    pairs: Integers
    allowed: NDArray[np.bool_]  # [pairs, classes]
    roles: NDArray[np.bool_] | None  # [events, roles], where they are marked

    @classmethod
    def of(cls, encoder: SharedEncoder, example: EventExample, *, implied: bool = False) -> "Prepared":
        document, events = example.document, example.mentions
        passage = encoder.read(document)
        known = np.full(len(document.text), -1)
        for value, spans in enumerate((example.rejected_events, example.events)):
            for span in spans:
                known[span.start : span.end] = value
        if example.corpus:
            # Where a corpus marks only some events, learning from them would teach its topics instead.
            marks, known = known.clip(min=0), np.full_like(known, -1)
            for span in map(document.sentences.__getitem__, example.complete_sentences):
                known[span.start : span.end] = marks[span.start : span.end]
        candidates = words(document, document.sentences) if known.max(initial=-1) >= 0 else []
        marked = [(word, known[word.start : word.end].max()) for word in candidates]
        labelled = [word for word, value in marked if value >= 0]
        is_trigger = np.array([value for _, value in marked if value >= 0], dtype=np.bool_)
        return cls(
            passage,
            example.corpus,
            labelled,
            passage.token_ranges(labelled),
            is_trigger,
            Mentions.of(passage, events),
            *example.allowed(implied=implied),
            np.array([[event in example.roles[role] for role in ROLES] for event in events]) if example.roles else None,
        )


def prepare_all(
    encoder: SharedEncoder, examples: Sequence[EventExample], progress: Progress, *, implied: bool = False
) -> list[Prepared]:
    """Also fills the feature cache, so that the slow part of a first run shows its progress."""
    prepared = []
    for example in tracked(examples, f"Encoding {len(examples):,} documents", progress):
        prepared.append(Prepared.of(encoder, example, implied=implied))
        prepared[-1].passage.states()
    return prepared


@dataclass(frozen=True)
class Decisions:
    """One task's labelled items: the score of the likeliest positive answer, and whether that answer is right."""

    scores: Probabilities
    right: NDArray[np.bool_]
    positive: NDArray[np.bool_]

    @classmethod
    def of(cls, outputs: Sequence["Output"], task: str) -> "Decisions":
        return cls(*map(np.concatenate, zip(*(output.decisions(task) for output in outputs), strict=True)))

    def score(self, threshold: float) -> Score:
        accepted = self.scores > threshold
        return Score.of_counts((accepted & self.right).sum(), accepted.sum(), self.positive.sum())

    def average_precision(self) -> float:
        return average_precision(self.scores, self.right, int(self.positive.sum()))

    def best_threshold(self, least_precision: float = 0.0) -> float:
        return best_threshold(self.scores, self.right, int(self.positive.sum()), least_precision)


@dataclass(frozen=True)
class Output:
    """An extractor's probabilities for the labelled words and pairs of an example."""

    example: Prepared
    triggers: Probabilities
    relations: Probabilities

    @classmethod
    @torch.no_grad()
    def of(cls, extractor: Extractor, example: Prepared) -> "Output":
        passage, states = example.passage, extractor.read([example.passage])
        return cls(
            example,
            trigger_probabilities(extractor, states, passage, example.words, example.corpus),
            soft_graph(extractor, states, passage, example.mentions, example.pairs, example.corpus).relations,
        )

    def decisions(self, task: str) -> tuple[Probabilities, NDArray[np.bool_], NDArray[np.bool_]]:
        if task == TRIGGER:
            return self.triggers, self.example.is_trigger, self.example.is_trigger
        scores, kinds, allowed = self.links(task)
        return scores, allowed[np.arange(len(kinds)), kinds + 1], ~allowed[:, 0]

    def links(self, family: str) -> tuple[Probabilities, Integers, NDArray[np.bool_]]:
        """For the pairs labelled in this family: `link_scores`, and the classes that their labels allow."""
        allowed = self.example.allowed[:, COLUMNS[family]]
        known = ~allowed.all(axis=1)
        return *link_scores(self.relations[known], family), allowed[known]

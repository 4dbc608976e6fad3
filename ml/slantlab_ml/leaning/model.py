"""The leaning model's network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence

from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.leaning.inputs import Grouped, Units
from slantlab_ml.leaning.linear import LinearPart
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.leaning.tree import tree_marginals
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.training.head import Head, Projection

_LEAST_FOR_STATISTICS = 8


@dataclass(frozen=True)
class Structure:
    vector: Tensor  # [articles, semantic_width]
    units: Tensor  # [articles, units, semantic_width], each in the context of the tree
    arcs: Tensor  # [articles, head, dependent] marginals
    roots: Tensor  # [articles, units]


class LeaningModel(Head):
    calibration: Tensor

    def __init__(self, encoder: SharedEncoder, settings: LeaningSettings) -> None:
        super().__init__(encoder, token_lstm=False)
        self.settings, self.encoder = settings, encoder
        semantic, structure = settings.semantic_width, settings.structure_width
        unit_width, vector_width = semantic + structure, self.lexicon().width
        if settings.unit_lstm:
            self.lstm = nn.LSTM(vector_width, unit_width // 2, bidirectional=True, batch_first=True)
        else:
            self.word = nn.Sequential(Projection(vector_width, settings.word_width, settings.dropout), nn.GELU())
            self.unit = nn.Linear(settings.word_width, unit_width)
        self.from_context = Projection(encoder.width, unit_width, 2 * settings.dropout)
        nn.init.zeros_(self.from_context.weight)  # a model trained without context can then be given it
        nn.init.zeros_(self.from_context.bias)

        self.scorer = TreeScorer(structure, settings.locality).requires_grad_(settings.tree == "learnt")
        self.above_root = nn.Parameter(torch.zeros(semantic))
        self.update = nn.Sequential(nn.Linear((3 if settings.direct else 2) * semantic, semantic), nn.LeakyReLU())
        self.percolate = nn.Sequential(nn.Linear(2 * semantic, semantic), nn.LeakyReLU())
        self.classifier = (
            nn.Sequential(Standardise(semantic), nn.Linear(semantic, len(settings.labels)))
            if settings.direct
            else _classifier(semantic, semantic, len(settings.labels), settings.dropout)
        )
        if settings.unit_labels:
            self.unit_classifier = nn.Sequential(nn.GELU(), nn.Linear(semantic, len(settings.labels)))
        self.adversary = _classifier(unit_width, semantic, max(len(settings.outlets), 1), 0.0)
        self.linear = LinearPart(len(settings.labels))
        if settings.own_terms:
            self.linear.own = LinearPart(len(settings.labels))
        # Slopes on the network's and the linear part's logits, then an offset for each label.
        slopes = [0.25, 1.0] if settings.linear else [1.0, 0.0]
        self.register_buffer("calibration", torch.tensor(slopes + [0.0] * len(settings.labels)))

    def lexicon(self) -> Lexicon:
        return Lexicon(self.encoder, self.settings)

    def encode_units(self, articles: Sequence[Units]) -> tuple[Tensor, Tensor]:
        """[articles, units, width] vectors, padded, and which units are present. The articles share a lexicon."""
        numbers, starts = self._joined([article.words for article in articles], [0] * len(articles))
        distinct, words = numbers.unique(return_inverse=True)
        vectors = articles[0].lexicon.vectors(distinct.cpu()).to(self.device)
        if self.settings.unit_lstm:
            units = self._by_lstm(vectors[words], starts.diff(append=starts.new_tensor([len(words)])))
        else:
            units = self.unit(nn.functional.embedding_bag(words, self.word(vectors).float(), starts))
        if self.settings.contextual:
            units = units + self._in_context(articles)
        counts = list(map(len, articles))
        present = torch.arange(max(counts), device=self.device) < torch.tensor(counts, device=self.device)[:, None]
        return pad_sequence(list(units.float().split(counts)), batch_first=True), present

    def structure(self, units: Tensor, present: Tensor) -> Structure:
        if self.settings.tree == "none":
            roots = present / present.sum(1, keepdim=True)
            arcs = units.new_zeros(*present.shape, present.shape[1])
        else:
            arc_scores, root_scores = self.scorer(units[..., self.settings.semantic_width :])
            arcs, roots = tree_marginals(arc_scores, root_scores, present)
        hidden = self._in_tree(units, arcs, roots)
        return Structure(self._pool(hidden, roots, present), hidden, arcs, roots)

    def pooled(self, units: Tensor, arcs: Tensor, roots: Tensor) -> Tensor:
        """[articles, semantic_width], given the marginals of articles without padding."""
        return self._pool(self._in_tree(units, arcs, roots), roots, torch.ones_like(roots))

    def _pool(self, hidden: Tensor, roots: Tensor, present: Tensor) -> Tensor:
        """The root marginals rest on a few units, so alone they swing with every change in where units are cut."""
        share = self.settings.root_share
        weights = share * roots + (1 - share) * present / present.sum(1, keepdim=True)
        return torch.sum(weights[..., None] * hidden, dim=1)

    def _in_tree(self, units: Tensor, arcs: Tensor, roots: Tensor) -> Tensor:
        semantic = units[..., : self.settings.semantic_width]
        parents = arcs.mT @ semantic + roots[..., None] * self.above_root
        own = [semantic] if self.settings.direct else []
        hidden: Tensor = self.update(torch.cat([*own, parents, arcs @ semantic], dim=2))
        for _ in range(self.settings.percolation):
            hidden = self.percolate(torch.cat([hidden, arcs @ hidden], dim=2))
        if self.settings.direct:
            hidden = semantic + hidden / 4  # the tree refines a unit's own vector, which learns faster
        return hidden

    def outlet_logits(self, units: Tensor, present: Tensor) -> Tensor:
        """The adversary's guess. Its gradient reaches the units reversed (Ganin and Lempitsky, 2015)."""
        mean = (units * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        logits: Tensor = self.adversary(mean.detach() - self.settings.adversary * (mean - mean.detach()))
        return logits.float()

    def _by_lstm(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        sequences = [
            part if len(part) else vectors.new_zeros(1, part.shape[1]) for part in vectors.split(lengths.tolist())
        ]
        states, counts = pad_packed_sequence(self.lstm(pack_sequence(sequences, False))[0], batch_first=True)
        means: Tensor = states.sum(1) / counts.to(self.device)[:, None]
        # Alternate columns of the two directions, so that the semantic and the structural part each get both.
        return means.view(len(means), 2, -1).mT.flatten(1)

    def _in_context(self, articles: Sequence[Units]) -> Tensor:
        """Parts of one article share its passage, which is read once."""
        passages = {article.passage.key: article.passage for article in articles if article.passage}
        first_row = dict(zip(passages, np.cumsum([0, *map(len, passages.values())]).tolist(), strict=False))
        tokens, starts = self._joined(
            [article.tokens for article in articles if article.tokens],
            [first_row[article.passage.key] for article in articles if article.passage],
        )
        return nn.functional.embedding_bag(
            tokens, self.from_context(self.read(list(passages.values()))).float(), starts
        )

    def _joined(self, groups: Sequence[Grouped], shifts: Sequence[int]) -> tuple[Tensor, Tensor]:
        """All items, each article's shifted, and where each unit starts among them."""
        items = self.tensor([group.items + shift for group, shift in zip(groups, shifts, strict=True)]).long()
        return items, self.shifted([group.bounds[:-1] for group in groups], [len(group.items) for group in groups])


class Standardise(nn.BatchNorm1d):
    """An average over many units varies little between articles, and is learnt from far faster once rescaled."""

    def forward(self, input: Tensor) -> Tensor:
        learning = self.training and len(input) >= _LEAST_FOR_STATISTICS
        return nn.functional.batch_norm(input, self.running_mean, self.running_var, self.weight, self.bias, learning)


class TreeScorer(nn.Module):
    def __init__(self, width: int, locality: float) -> None:
        super().__init__()
        self.locality = locality
        self.as_head = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, width, bias=False))
        self.as_dependent = nn.Sequential(nn.Linear(width, width), nn.Tanh())
        self.root = nn.Linear(width, 1, bias=False)

    def forward(self, units: Tensor) -> tuple[Tensor, Tensor]:
        place = torch.arange(units.shape[1], device=units.device)
        nearness = -self.locality * (place[:, None] - place).abs().log1p()
        return (self.as_head(units) @ self.as_dependent(units).mT).float() + nearness, self.root(units)[..., 0].float()


def _classifier(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Dropout(dropout), nn.Linear(hidden, outputs))

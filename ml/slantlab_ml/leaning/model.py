"""The leaning model's network."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence

from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.leaning.inputs import Units
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.leaning.tree import tree_marginals
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.training.head import Head, Projection, pool

_PHRASE_WIDTH = 8
_LEAST_FOR_STATISTICS = 8


@dataclass(frozen=True)
class Structure:
    vector: Tensor  # [articles, semantic_width]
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
        if settings.phrase_buckets:
            self.phrases = nn.Parameter(torch.zeros(settings.phrase_buckets, _PHRASE_WIDTH))
            self.from_phrases = nn.Linear(_PHRASE_WIDTH, unit_width, bias=False)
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
        self.adversary = _classifier(unit_width, semantic, max(len(settings.outlets), 1), 0.0)
        # A slope on the logits, then an offset for each label.
        self.register_buffer("calibration", torch.tensor([1.0] + [0.0] * len(settings.labels)))

    def lexicon(self) -> Lexicon:
        return Lexicon(self.encoder, self.settings.glove)

    def encode_units(self, articles: Sequence[Units]) -> tuple[Tensor, Tensor]:
        """[articles, units, width] vectors, padded, and which units are present. The articles share a lexicon."""
        distinct, words = torch.cat([torch.from_numpy(a.words) for a in articles]).unique(return_inverse=True)
        lexicon = articles[0].lexicon
        vectors, hashes = lexicon.vectors(distinct).to(self.device), lexicon.hashes(distinct).to(self.device)
        words, sizes = words.to(self.device), [len(article.words) for article in articles]
        starts, ends = (self.shifted([a.bounds[side] for a in articles], sizes) for side in (slice(-1), slice(1, None)))
        if self.settings.unit_lstm:
            units = self._by_lstm(vectors[words], ends - starts)
        else:
            units = self.unit(nn.functional.embedding_bag(words, self.word(vectors).float(), starts))
        if self.settings.phrase_buckets:
            units = units + self.from_phrases(self._phrases(hashes[words], starts))
        if self.settings.contextual:
            passages = [article.passage for article in articles if article.passage]
            tokens = self.shifted([a.tokens for a in articles if a.tokens is not None], list(map(len, passages)))
            units = units + self.from_context(pool(self.read(passages), tokens))
        counts = list(map(len, articles))
        present = torch.arange(max(counts), device=self.device) < torch.tensor(counts, device=self.device)[:, None]
        return pad_sequence(list(units.float().split(counts)), batch_first=True), present

    def structure(self, units: Tensor, present: Tensor) -> Structure:
        semantic, structural = units.split([self.settings.semantic_width, self.settings.structure_width], dim=2)
        if self.settings.tree == "none":
            roots = present / present.sum(1, keepdim=True)
            arcs = units.new_zeros(*present.shape, present.shape[1])
        else:
            arc_scores, root_scores = self.scorer(structural)
            arcs, roots = tree_marginals(arc_scores, root_scores, present)
        parents = arcs.mT @ semantic + roots[..., None] * self.above_root
        own = [semantic] if self.settings.direct else []
        hidden = self.update(torch.cat([*own, parents, arcs @ semantic], dim=2))
        for _ in range(self.settings.percolation):
            hidden = self.percolate(torch.cat([hidden, arcs @ hidden], dim=2))
        if self.settings.direct:
            hidden = semantic + hidden / 4  # the tree refines a unit's own vector, which learns faster
        return Structure((roots[..., None] * hidden).sum(1), arcs, roots)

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

    def _phrases(self, hashes: Tensor, starts: Tensor) -> Tensor:
        """[units, width] for each unit's words and its pairs of neighbouring words."""
        previous = hashes.roll(1)
        previous[starts[starts < len(hashes)]] = 0
        rows = torch.stack([hashes, hashes + 1_000_003 * (previous + 1)], dim=1) % len(self.phrases)
        return nn.functional.embedding_bag(rows.flatten(), self.phrases, 2 * starts, mode="sum")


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

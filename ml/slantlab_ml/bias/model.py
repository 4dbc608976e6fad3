"""The bias model's network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from slantlab_ml.bias.attention import RelationAttention, SentenceAttention
from slantlab_ml.bias.inputs import APPENDED_FEATURES, SURFACE_FEATURES, BiasInput, Floats
from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.events.model import family_log_softmax
from slantlab_ml.relations import CLASSES
from slantlab_ml.training.head import Head, Projection, pool


@dataclass(frozen=True)
class Batch:
    """Articles end to end, with every index shifted to match."""

    states: Tensor  # [tokens, width]
    quoted: Tensor  # [tokens]
    sentence_tokens: Tensor  # [sentences, 2]
    sentence_means: Tensor  # [sentences, width]
    sentence_counts: list[int]
    surface: Tensor
    event_tokens: Tensor
    event_sentence: Tensor
    links: Tensor
    channels: Tensor


@dataclass(frozen=True)
class Reading:
    sentence_logits: Tensor  # [sentences]
    token_logits: Tensor | None  # [tokens] for being inside a biased span
    words: Tensor  # [tokens, word_width]


class BiasModel(Head):
    calibration: Tensor
    threshold: Tensor

    def __init__(self, width: int, settings: BiasSettings) -> None:
        super().__init__(width, token_lstm=settings.token_lstm)
        self.settings = settings
        self.members = nn.ModuleList(Member(width, settings) for _ in range(settings.members))
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))  # slope and intercept on the logit
        self.register_buffer("threshold", torch.tensor(0.5))

    def forward(self, inputs: Sequence[BiasInput]) -> list[Reading]:
        passages = [item.passage for item in inputs]
        lengths, counts = list(map(len, passages)), [len(item.surface) for item in inputs]
        states = self.read(passages)
        sentence_tokens = self.shifted([passage.sentence_ranges for passage in passages], lengths)
        batch = Batch(
            states,
            self.tensor([item.quoted for item in inputs]),
            sentence_tokens,
            pool(states, sentence_tokens),
            counts,
            self.tensor([item.surface for item in inputs]),
            self.shifted([item.event_tokens for item in inputs], lengths),
            self.shifted([item.event_sentence for item in inputs], counts),
            self.shifted([item.links for item in inputs], [len(item.event_tokens) for item in inputs]),
            self.tensor([item.channels for item in inputs]),
        )
        return [member(batch) for member in self.members]

    @torch.no_grad()
    def logits(self, inputs: Sequence[BiasInput]) -> Floats:
        """[sentences] before calibration."""
        parts = [torch.stack([r.sentence_logits for r in self([item])]).mean(0) for item in inputs]
        return torch.cat(parts).float().cpu().numpy()

    def probabilities(self, inputs: Sequence[BiasInput]) -> Floats:
        slope, intercept = self.calibration.tolist()
        return torch.from_numpy(slope * self.logits(inputs) + intercept).sigmoid().numpy()


class Member(nn.Module):
    def __init__(self, width: int, settings: BiasSettings) -> None:
        super().__init__()
        self.settings = settings
        words, sentences, graph = settings.word_width, settings.sentence_width, settings.graph_width
        given = SURFACE_FEATURES * bool(words) + APPENDED_FEATURES * settings.appended_probabilities
        if words:
            self.word = Projection(width, words, settings.dropout)
            self.quoted = nn.Parameter(torch.zeros(words))
            self.span = nn.Linear(words, 1)
            self.sentence = nn.Sequential(
                nn.Dropout(settings.dropout), nn.Linear(2 * words, sentences), 
            )
            self.mean = Projection(width, sentences, settings.dropout)
            self.surface = nn.Linear(SURFACE_FEATURES, sentences)
        self.context = nn.LSTM(sentences, sentences // 2, bidirectional=True)
        self.event = nn.Linear(words, graph) if words else nn.Identity()
        if settings.graph:
            self.as_node = nn.Linear(sentences, graph) if sentences != graph else nn.Identity()
            self.relation_attention = RelationAttention(graph)
            self.sentence_attention = SentenceAttention(graph)
        if settings.soft_labels:
            self.soft_event = _two_layers(graph, graph, 1)
            self.soft_relation = _two_layers(4 * graph, graph, len(CLASSES))
        self.classifier = _two_layers(sentences + graph * settings.graph + given, sentences, 1)

    def forward(self, batch: Batch) -> Reading:
        x = self.settings.x
        if self.settings.word_width:
            words = nn.functional.gelu(self.word(batch.states) + batch.quoted[:, None] * self.quoted).float()
            token_logits = self.span(words)[:, 0]
            pooled = [pool(words, batch.sentence_tokens, mode) for mode in ("mean", "mean" if "nomax" in x else "max")]
            sentences = self.sentence(torch.cat(pooled, dim=1)) + self.surface(batch.surface[:, :SURFACE_FEATURES])
            if "nomean" not in x:
                sentences = sentences + self.mean(batch.sentence_means)
            if "nolstm" not in x:
                sentences = sentences + self._in_context(sentences, batch.sentence_counts)
            parts = [sentences, batch.surface]
        else:
            words, token_logits = batch.states, None
            sentences = self._in_context(words[batch.sentence_tokens[:, 0]], batch.sentence_counts)
            parts = [sentences, batch.surface[:, SURFACE_FEATURES:]]
        if self.settings.graph:
            events = self.event(pool(words, batch.event_tokens))
            informed = self.relation_attention(events, batch.links, batch.channels)
            parts.append(self.sentence_attention(self.as_node(sentences), informed, batch.event_sentence))
        return Reading(self.classifier(torch.cat(parts, dim=1))[:, 0], token_logits, words)

    def soft_predictions(self, words: Tensor, event_tokens: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """[events] trigger logits and [pairs, classes] log-probabilities, to imitate the extractor's."""
        events = self.event(pool(words, event_tokens))
        a, b = events[pairs[:, 0]], events[pairs[:, 1]]
        relations = self.soft_relation(torch.cat([a, b, a - b, a * b], dim=1))
        return self.soft_event(events)[:, 0].float(), family_log_softmax(relations.float())

    def _in_context(self, sentences: Tensor, counts: list[int]) -> Tensor:
        return torch.cat([self.context(article)[0] for article in sentences.split(counts)])


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))

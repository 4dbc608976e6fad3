"""The bias model's network."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from slantlab_ml.bias.attention import RelationAttention, SentenceAttention
from slantlab_ml.bias.inputs import APPENDED_FEATURES, CENTRAL_FEATURES, SURFACE_FEATURES, BiasInput, Floats
from slantlab_ml.bias.reasons.model import Describer
from slantlab_ml.bias.reasons.targets import TargetFinder
from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.events.model import family_log_softmax
from slantlab_ml.relations import CLASSES
from slantlab_ml.training.head import Head, Projection, pool


@dataclass(frozen=True)
class Reading:
    """Of several articles, end to end."""

    sentence_logits: Tensor  # [sentences]
    token_logits: Tensor | None  # [tokens], for lying in a biased span
    words: Tensor  # [tokens, word_width]


class BiasModel(Head):
    calibration: Tensor
    threshold: Tensor

    def __init__(self, encoder: SharedEncoder, settings: BiasSettings) -> None:
        super().__init__(encoder, token_lstm=settings.token_lstm)
        self.settings = settings
        words, sentences, graph = settings.word_width, settings.sentence_width, settings.graph_width
        if words:
            self.word = Projection(encoder.width, words, settings.dropout)
            self.quoted = nn.Parameter(torch.zeros(words))
            self.span = nn.Linear(words, 1)
            self.sentence = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(2 * words, sentences))
            self.surface = nn.Linear(SURFACE_FEATURES, sentences)
        self.context = nn.LSTM(sentences if words else encoder.width, sentences // 2, bidirectional=True)
        self.event = _resize(words or encoder.width, graph)
        self.as_node = _resize(sentences, graph)
        self.relation_attention = RelationAttention(graph)
        self.sentence_attention = SentenceAttention(graph)
        self.soft_event = _two_layers(graph, graph, 1)
        self.soft_relation = _two_layers(4 * graph, graph, len(CLASSES))
        given = SURFACE_FEATURES * bool(words) + APPENDED_FEATURES * settings.appended_probabilities
        self.classifier = _two_layers(sentences + given + graph * settings.graph, sentences, 1)
        if settings.central_events:
            self.central = nn.Linear(CENTRAL_FEATURES, sentences, bias=False)
            nn.init.zeros_(self.central.weight)  # a model trained without them can then be given them
        if settings.reasons:
            self.describer = Describer(encoder.width)
            self.target_finder = TargetFinder(encoder.width)
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))  # slope and intercept on the logit
        self.register_buffer("threshold", torch.tensor(0.5))

    def varied(self, encoder: SharedEncoder, settings: BiasSettings) -> "BiasModel":
        """A copy with other switches. Its classifier ignores any new input until it is trained."""
        model, weights = BiasModel(encoder, settings), self.state_dict()
        old, new = weights["classifier.0.weight"], torch.zeros_like(model.get_parameter("classifier.0.weight"))
        sentence_inputs = settings.sentence_width + SURFACE_FEATURES
        new[:, :sentence_inputs] = old[:, :sentence_inputs]
        if settings.graph and self.settings.graph:
            new[:, -settings.graph_width :] = old[:, -settings.graph_width :]
        model.load_state_dict(weights | {"classifier.0.weight": new}, strict=False)
        return model.to(self.device).eval()

    def read_articles(self, inputs: Sequence[BiasInput]) -> Reading:
        passages = [item.passage for item in inputs]
        lengths, counts = list(map(len, passages)), [len(item.surface) for item in inputs]
        words, token_logits = self.read(passages), None
        ranges = self.shifted([passage.sentence_ranges for passage in passages], lengths)
        given = self.tensor([item.surface for item in inputs])
        if self.settings.word_width:
            quoted = self.tensor([item.passage.quoted for item in inputs])[:, None] * self.quoted
            words = nn.functional.gelu(self.word(words) + quoted).float()
            token_logits = self.span(words)[:, 0]
            pooled = torch.cat([pool(words, ranges, "mean"), pool(words, ranges, "max")], dim=1)
            sentences = self.sentence(pooled) + self.surface(given[:, :SURFACE_FEATURES])
            if self.settings.central_events:
                central = [item.central for item in inputs if item.central is not None]
                sentences = sentences + self.central(self.tensor(central))
            sentences = sentences + self._in_context(sentences, counts)
        else:
            sentences, given = self._in_context(words[ranges[:, 0]], counts), given[:, SURFACE_FEATURES:]

        parts = [sentences, given]
        if self.settings.graph:
            events = self.relation_attention(
                self.event(pool(words, self.shifted([item.event_tokens for item in inputs], lengths))),
                self.shifted([item.links for item in inputs], [len(item.event_tokens) for item in inputs]),
                self.tensor([item.channels for item in inputs]),
            )
            sentence_of = self.shifted([item.event_sentence for item in inputs], counts)
            parts.append(self.sentence_attention(self.as_node(sentences), events, sentence_of))
        return Reading(self.classifier(torch.cat(parts, dim=1))[:, 0], token_logits, words)

    @torch.no_grad()
    def logits(self, inputs: Sequence[BiasInput]) -> Floats:
        """[sentences] before calibration."""
        return torch.cat([self.read_articles([item]).sentence_logits for item in inputs]).float().cpu().numpy()

    def probabilities(self, inputs: Sequence[BiasInput]) -> Floats:
        slope, intercept = self.calibration.tolist()
        return torch.from_numpy(slope * self.logits(inputs) + intercept).sigmoid().numpy()

    def soft_predictions(self, words: Tensor, event_tokens: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """[events] trigger logits and [pairs, classes] log-probabilities, which imitate the extractor's."""
        events = self.event(pool(words, event_tokens))
        a, b = events[pairs[:, 0]], events[pairs[:, 1]]
        relations = self.soft_relation(torch.cat([a, b, a - b, a * b], dim=1))
        return self.soft_event(events)[:, 0].float(), family_log_softmax(relations.float())

    def _in_context(self, sentences: Tensor, counts: list[int]) -> Tensor:
        return torch.cat([self.context(article)[0] for article in sentences.split(counts)])


def _resize(inputs: int, outputs: int) -> nn.Module:
    return nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs)


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))

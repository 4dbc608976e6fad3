"""A vector for each event: its word, what stands around it, and the article's other events."""

import torch
from torch import Tensor, nn

from slantlab_ml.events.model import running_sums, surroundings
from slantlab_ml.events.settings import StorySettings
from slantlab_ml.events.story.sections import EVENT_FEATURES
from slantlab_ml.training.head import Projection

_HEADS = 4
_ARGUMENT_REACH = 16  # tokens on each side of an event
_EVENT_REACH, _SENTENCE_REACH = 8, 4  # attention tells distances apart up to these


class EventReader(nn.Module):
    """Reads each event in its sentence. Attention over the words nearby finds who does it, and to whom."""

    def __init__(self, width: int, settings: StorySettings) -> None:
        super().__init__()
        tokens, events = settings.token_width, settings.event_width
        self.token = nn.Sequential(Projection(width, tokens, settings.dropout), nn.GELU())
        self.trigger = Projection(width, events, settings.dropout)
        self.query = nn.Linear(events, tokens * _HEADS)
        self.by_distance = nn.Parameter(torch.zeros(2 * _ARGUMENT_REACH + 1, _HEADS))
        self.context = nn.Linear(tokens * (3 + _HEADS), events)

    def forward(self, states: Tensor, triggers: Tensor, tokens: Tensor, sentences: Tensor) -> tuple[Tensor, Tensor]:
        """[events, event_width] vectors, and the running sums of the article's tokens."""
        words, events = self.token(states).float(), self.trigger(triggers)
        running = running_sums(words)
        window = tokens[:, :1] + torch.arange(-_ARGUMENT_REACH, _ARGUMENT_REACH + 1, device=tokens.device)
        outside = (window < sentences[:, :1]) | (window >= sentences[:, 1:])
        nearby = words.index_select(0, window.clamp(0, len(words) - 1).flatten()).unflatten(0, window.shape)
        scores = nearby @ self.query(events).unflatten(1, (-1, _HEADS)) / 8 + 4 * self.by_distance
        attention = scores.masked_fill(outside[..., None], -torch.inf).softmax(1)
        arguments = (attention.transpose(1, 2) @ nearby).flatten(1)
        context = self.context(torch.cat([*surroundings(running, tokens, sentences), arguments], dim=1))
        return (events + context).float(), running


class EventAttention(nn.Module):
    """A transformer layer over a section's events, which knows their distance and whether they share a stem."""

    def __init__(self, settings: StorySettings) -> None:
        super().__init__()
        width = settings.event_width
        self.features = nn.Linear(EVENT_FEATURES, width)
        nn.init.normal_(self.features.weight, std=0.03)
        self.layer = nn.TransformerEncoderLayer(width, _HEADS, width, 0.0, "gelu", norm_first=True)
        self.layer.dropout1.p = self.layer.dropout2.p = settings.inner_dropout
        self.by_events = nn.Embedding(2 * _EVENT_REACH + 1, _HEADS)
        self.by_sentences = nn.Embedding(2 * _SENTENCE_REACH + 1, _HEADS)
        self.by_stem = nn.Embedding(2, _HEADS)

    def forward(self, events: Tensor, features: Tensor, place: Tensor, sentence: Tensor, stem: Tensor) -> Tensor:
        """`place` numbers the events within the article."""
        bias = self.by_events(_distances(place, _EVENT_REACH))
        bias = bias + self.by_sentences(_distances(sentence, _SENTENCE_REACH))
        bias = bias + self.by_stem((stem[None] == stem[:, None]).long())
        heard: Tensor = self.layer(events + self.features(features), bias.permute(2, 0, 1))
        return heard


def _distances(places: Tensor, reach: int) -> Tensor:
    """[events, events] rows of an embedding table."""
    return (places[None] - places[:, None]).clamp(-reach, reach) + reach

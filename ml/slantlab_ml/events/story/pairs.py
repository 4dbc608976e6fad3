"""Three readings of a section's pairs: a draft of them all, a close one of the likeliest, and one beside the others."""

import torch
from torch import Tensor, nn

from slantlab_ml.events.candidates import PLACE_FEATURES
from slantlab_ml.events.model import family_log_softmax
from slantlab_ml.events.settings import StorySettings
from slantlab_ml.events.story.sections import PAIR_FEATURES
from slantlab_ml.relations import CLASSES, FAMILY_OF, NONE, inverse
from slantlab_ml.training.head import Projection

COSINES = 3  # between the two events' states, their sentences' and their words' embeddings
_FORMS, _DRAFT_WIDTH = 8, 24  # the number of learnt products of two events, and their width
_EVIDENCE = _FORMS + COSINES + PAIR_FEATURES
_MESSAGE_WIDTH = 32

# Time holds between nearly any two events, so it is no link that one pair could tell another about.
_LINKS = ("coreference", "causes", "caused_by", "contains", "contained_by")
_LINK_COLUMNS = [CLASSES.index((FAMILY_OF[kind], kind)) for kind in _LINKS]
_NO_LINK_COLUMNS = [CLASSES.index((FAMILY_OF[kind], NONE)) for kind in _LINKS]
_REVERSED = [_LINKS.index(inverse(kind)) for kind in _LINKS]


def at_pairs(squares: Tensor, pairs: Tensor) -> Tensor:
    """[pairs, channels], from [channels, events, events]."""
    return squares.flatten(1).index_select(1, pairs[:, 0] * squares.shape[2] + pairs[:, 1]).T


def _place_table(width: int) -> nn.EmbeddingBag:
    table = nn.EmbeddingBag(PLACE_FEATURES, width, mode="sum")
    nn.init.normal_(table.weight, std=0.2)
    return table


class _Ends(nn.Module):
    """A linear layer on two events side by side, computed once for each event."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 2 * outputs)

    def forward(self, events: Tensor, pairs: Tensor) -> Tensor:
        as_first, as_second = self.linear(events).chunk(2, dim=1)
        both: Tensor = as_first.index_select(0, pairs[:, 0]) + as_second.index_select(0, pairs[:, 1])
        return both


def _product(events: Tensor, pairs: Tensor) -> Tensor:
    return events.index_select(0, pairs[:, 0]) * events.index_select(0, pairs[:, 1])


class Draft(nn.Module):
    """Scores every pair with a very narrow network. Over nine in ten plainly have no link."""

    def __init__(self, settings: StorySettings) -> None:
        super().__init__()
        self.forms = nn.Linear(settings.event_width, 2 * _FORMS * _DRAFT_WIDTH)
        self.ends = _Ends(settings.event_width, _DRAFT_WIDTH)
        self.evidence = nn.Linear(_EVIDENCE, _DRAFT_WIDTH)
        self.place = _place_table(_DRAFT_WIDTH)
        self.output = nn.Linear(_DRAFT_WIDTH, len(CLASSES))
        with torch.no_grad():
            self.output.bias[_NO_LINK_COLUMNS] = 4.0

    def forward(self, events: Tensor, pairs: Tensor, places: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """[pairs, classes] logits, and the evidence for them."""
        queries, keys = self.forms(events).unflatten(1, (2, _FORMS, -1)).permute(1, 2, 0, 3)
        evidence = torch.cat([at_pairs(queries @ keys.transpose(1, 2), pairs) / 4, features], dim=1)
        hidden = self.evidence(evidence) + self.ends(events, pairs) + self.place(places)
        return self.output(hidden.relu()).float(), evidence


def shortlist(drafts: Tensor, pairs: Tensor, count: int) -> Tensor:
    """The rows of the pairs likeliest to have a link. Neighbours are among them, for the words that order them."""
    odds = (drafts[:, _LINK_COLUMNS] - drafts[:, _NO_LINK_COLUMNS]).detach().amax(1)
    odds = odds.masked_fill(pairs[:, 1] - pairs[:, 0] == 1, torch.inf)
    return odds.topk(min(count, len(odds))).indices


class CloseReading(nn.Module):
    def __init__(self, width: int, settings: StorySettings) -> None:
        super().__init__()
        hidden = settings.pair_width
        self.ends = _Ends(settings.event_width, hidden)
        self.event = nn.Linear(settings.event_width, hidden)
        self.trigger = Projection(width, hidden, settings.dropout)
        self.product = nn.Linear(hidden, hidden, bias=False)
        self.evidence = nn.Linear(settings.token_width + _EVIDENCE, hidden, bias=False)
        self.place = _place_table(hidden)
        self.mix = nn.Linear(hidden, hidden)

    def forward(self, events: Tensor, triggers: Tensor, pairs: Tensor, places: Tensor, evidence: Tensor) -> Tensor:
        """[pairs, pair_width]. The wide inputs are scaled down, or they would outlearn the few features."""
        product = self.product(_product(self.event(events) + self.trigger(triggers), pairs))
        hidden = self.ends(events, pairs) / 2 + product / 4 + self.evidence(evidence) + self.place(places)
        mixed: Tensor = self.mix(hidden.relu())
        return mixed


class Messages(nn.Module):
    """Reads each pair again beside the links that the close reading believes in.

    A mention takes in the others of its event, and hears from its causes, effects, wholes and parts. A pair learns
    whether a third event joins its ends, and whether either end has a better partner.
    """

    def __init__(self, settings: StorySettings) -> None:
        super().__init__()
        width, hidden, links = settings.event_width, settings.pair_width, len(_LINKS)
        self.first_verdict = nn.Linear(hidden, len(CLASSES))
        self.norm = nn.LayerNorm(width)
        self.message = nn.Linear(width, (links - 1) * _MESSAGE_WIDTH)
        self.update = nn.Sequential(
            nn.Linear(2 * width + (links - 1) * _MESSAGE_WIDTH + 2 * links, width),
            nn.GELU(),
            nn.Linear(width, width),
            nn.Dropout(settings.inner_dropout),
        )
        self.ends = _Ends(width, hidden)
        self.event = nn.Linear(width, hidden // 2)
        self.product = nn.Linear(hidden // 2, hidden, bias=False)
        self.paths = nn.Linear(2 * links * (links + 2) + 2 * links, hidden)
        self.mix = nn.Linear(hidden, hidden)
        self.verdict = nn.Linear(hidden, len(CLASSES))

    def forward(self, events: Tensor, pairs: Tensor, hidden: Tensor, drafts: Tensor) -> tuple[Tensor, Tensor]:
        """The events as they now stand, and [pairs, classes] logits."""
        logits = drafts + self.first_verdict(hidden.relu())
        links = _link_matrices(logits, pairs, len(events))
        events = events + self._heard(self.norm(events), links)
        normal = self.norm(events)
        again = (self.ends(normal, pairs) + self.product(_product(self.event(normal), pairs))) / 2
        again = hidden + again + self.paths(_paths(links, pairs))
        return events, logits + self.verdict((hidden + self.mix(again.relu())).relu())

    def _heard(self, events: Tensor, links: Tensor) -> Tensor:
        degrees = links.sum(2)
        merged = (events + links[0] @ events) / (1 + degrees[0, :, None])
        sent = self.message(events).unflatten(1, (-1, _MESSAGE_WIDTH)).transpose(0, 1)
        received = (links[1:] @ sent / (1 + degrees[1:, :, None])).transpose(0, 1).flatten(1)
        counts = [2 * degrees.T.log1p(), 2 * links.amax(2).T]
        heard: Tensor = self.update(torch.cat([events, merged, received, *counts], dim=1))
        return heard


def _link_matrices(logits: Tensor, pairs: Tensor, events: int) -> Tensor:
    """[links, events, events]: the probability of each link, read from the row's event to the column's."""
    probabilities = family_log_softmax(logits)[:, _LINK_COLUMNS].exp()
    forward = probabilities.new_zeros(len(_LINKS), events * events)
    forward = forward.index_copy(1, pairs[:, 0] * events + pairs[:, 1], probabilities.T).unflatten(1, (events, events))
    return torch.add(forward, forward[_REVERSED].transpose(1, 2))


def _paths(links: Tensor, pairs: Tensor) -> Tensor:
    """[pairs, features]: the ways from one end to the other, and each link beside the best of its kind at each end."""
    direct = at_pairs(links, pairs)
    two_steps = at_pairs(torch.einsum("pik,qkj->pqij", links, links).flatten(0, 1), pairs)
    between_other_mentions = at_pairs(links[0] @ links @ links[0], pairs)
    ways = torch.cat([direct, two_steps, between_other_mentions], dim=1)
    best = links.amax(2).T
    rivals = torch.cat([best.index_select(0, pairs[:, 0]), best[:, _REVERSED].index_select(0, pairs[:, 1])], dim=1)
    # On two scales, since both a faint way and a sure one are telling.
    return torch.cat([2 * (2 * ways).log1p(), (30 * ways).log1p(), 2 * direct.repeat(1, 2) / (rivals + 0.05)], dim=1)

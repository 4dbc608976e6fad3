"""Joins the readings of an article's sections into logits for any of its pairs."""

import numpy as np
import torch
from torch import Tensor, nn

from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import Mentions
from slantlab_ml.events.model import Extractor, Logits, mean_between
from slantlab_ml.events.settings import ROLES, ExtractorSettings, StorySettings
from slantlab_ml.events.story.events import EventAttention, EventReader
from slantlab_ml.events.story.pairs import CloseReading, Draft, Messages, at_pairs, shortlist
from slantlab_ml.events.story.sections import LONGEST, Section, all_pairs, read_sections, sections_of
from slantlab_ml.events.syntax import Parser
from slantlab_ml.relations import CLASSES, NONE
from slantlab_ml.training.head import pool


class StoryExtractor(Extractor):
    timeline_threshold: Tensor
    unrelated: Tensor
    later: Tensor

    def __init__(self, encoder: SharedEncoder, settings: ExtractorSettings, story: StorySettings) -> None:
        super().__init__(encoder, settings)
        self.story, width = story, story.event_width
        self.reader = EventReader(encoder.width, story)
        self.attention = EventAttention(story)
        self.norm = nn.LayerNorm(width)
        self.draft = Draft(story)
        self.close_reading = CloseReading(encoder.width, story)
        self.messages = Messages(story)
        # An event's roles, and then its time on one scale for the whole article.
        self.standing = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 64), nn.GELU(), nn.Linear(64, len(ROLES) + 1)
        )
        self.parser = Parser(encoder.width)
        self.register_buffer("timeline_threshold", torch.tensor(0.5))
        self.register_buffer("unrelated", torch.tensor([10.0 * (kind == NONE) for _, kind in CLASSES]), False)
        later = [(kind == "before") - (kind == "after") for _, kind in CLASSES]
        self.register_buffer("later", torch.tensor(later, dtype=torch.float32), False)

    def candidate_pairs(self, mentions: Mentions) -> Integers:
        if (count := len(mentions)) <= LONGEST:
            return all_pairs(count)
        keys = [_keys(events[all_pairs(len(events))], count) for events in sections_of(count)]
        return np.stack(np.divmod(np.unique(np.concatenate(keys)), count), axis=1)

    def relate(self, states: Tensor, passage: Passage, mentions: Mentions, pairs: Integers, corpus: str = "") -> Logits:
        """Sections that overlap are averaged. Two events that share no section are unrelated."""
        tokens = self.tensor([mentions.tokens])
        sentence = self.tensor([mentions.sentence])
        sentence_ranges = self.tensor([passage.sentence_ranges])
        triggers = pool(states, tokens)
        events, running = self.reader(states, triggers, tokens, sentence_ranges[sentence])
        embeddings = passage.encoder.embeddings[passage.tokens.ids[mentions.tokens[:, 0]]].to(self.device).float()
        likeness = torch.stack([triggers, pool(states, sentence_ranges)[sentence], embeddings]).detach()
        likeness = nn.functional.normalize(likeness, dim=2)

        relations = _Mean(_keys(pairs, len(mentions)), self.unrelated)
        drafts = _Mean(_keys(pairs, len(mentions)), self.unrelated) if self.training else None
        roles = _Mean(np.arange(len(mentions)), self.unrelated.new_zeros(len(ROLES)))
        shift = self.conventions.relation_shift(corpus)
        for section in read_sections(passage, mentions):
            own, keys = self.tensor([section.events]), _keys(section.events[section.pairs], len(mentions))
            final, draft, standing = self._read_section(section, events[own], triggers[own], likeness[:, own], running)
            relations.add(keys, final + shift)
            roles.add(section.events, standing)
            if drafts:
                drafts.add(keys, draft + shift)
        return Logits(relations.mean(), drafts.mean() if drafts else None, roles.mean())

    def _read_section(
        self, section: Section, events: Tensor, triggers: Tensor, likeness: Tensor, running: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """[pairs, classes] final logits, the same for the draft, and [events, roles] logits."""
        mentions, pairs, places = section.mentions, self.tensor([section.pairs]), self.tensor([section.places])
        known = (section.event_features, section.events, mentions.sentence, mentions.stem)
        events = self.attention(events, *(self.tensor([part]) for part in known))
        normal = self.norm(events)
        cosines = 8 * at_pairs(likeness @ likeness.transpose(1, 2), pairs)
        features = torch.cat([cosines, self.tensor([section.pair_features])], dim=1)
        drafts, evidence = self.draft(normal, pairs, places, features)

        rows = shortlist(drafts, pairs, self.story.shortlist * len(events))
        chosen, tokens = pairs[rows], self.tensor([mentions.tokens])
        between = mean_between(running, tokens[chosen[:, 0], 1], tokens[chosen[:, 1], 0])
        evidence = torch.cat([between, evidence.index_select(0, rows)], dim=1)
        hidden = self.close_reading(normal, triggers, chosen, places[rows], evidence)
        events, closer = self.messages(events, chosen, hidden, drafts.index_select(0, rows))

        roles, time = self.standing(events).float().split(len(ROLES), dim=1)
        elapsed = (time.index_select(0, pairs[:, 1]) - time.index_select(0, pairs[:, 0])) * self.later
        return drafts.index_copy(0, rows, closer) + elapsed, drafts + elapsed, roles


def _keys(pairs: Integers, events: int) -> Integers:
    return pairs[:, 0] * events + pairs[:, 1]


class _Mean:
    """For each wanted key, the mean of the rows that were added for it, or else `default`."""

    def __init__(self, wanted: Integers, default: Tensor) -> None:
        self.order, self.default = np.argsort(wanted), default
        self.sorted = np.append(wanted[self.order], -1)  # the last entry stands for a key past all wanted ones
        self.totals = default.new_zeros(len(wanted), len(default))
        self.counts = default.new_zeros(len(wanted), 1)

    def add(self, keys: Integers, rows: Tensor) -> None:
        found = np.searchsorted(self.sorted[:-1], keys)
        wanted = np.flatnonzero(self.sorted[found] == keys)
        places = torch.from_numpy(self.order[found[wanted]]).to(rows.device)
        self.totals.index_add_(0, places, rows.index_select(0, torch.from_numpy(wanted).to(rows.device)))
        self.counts[places] += 1

    def mean(self) -> Tensor:
        self.totals[self.counts[:, 0] == 0] = self.default
        return self.totals.div_(self.counts.clamp_min(1))

"""The events that are read together, and what can be said of them by counting words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.candidates import Mentions

Floats = NDArray[np.float32]

LONGEST = 256  # events, which about 1,700 words hold
LEAD = 32  # the first events name the story, so every section has them
OVERLAP = 96  # two events that are no further apart than this share a section
EVENT_FEATURES, PAIR_FEATURES = 9, 4
_NEARBY = 6  # tokens on each side of an event


def sections_of(events: int) -> list[Integers]:
    """The indices of each section's events. Most articles are one section."""
    if events <= LONGEST:
        return [np.arange(events)] if events else []
    length = LONGEST - LEAD
    count = 1 + int(np.ceil((events - LONGEST) / (length - OVERLAP)))
    starts = np.linspace(LEAD, events - length, count).round().astype(np.int64)
    return [np.concatenate([np.arange(LEAD), np.arange(start, start + length)]) for start in starts]


def all_pairs(events: int) -> Integers:
    """[pairs, 2], the earlier event first."""
    return np.stack(np.triu_indices(events, 1), axis=1)


@dataclass(frozen=True)
class Section:
    events: Integers  # indices into the article's
    mentions: Mentions
    pairs: Integers  # [pairs, 2] indices into its own events
    places: Integers  # [pairs, features], see `Mentions.place_features`
    event_features: Floats  # [events, EVENT_FEATURES], each scaled to about one
    pair_features: Floats  # [pairs, PAIR_FEATURES]


def read_sections(passage: Passage, mentions: Mentions) -> Iterator[Section]:
    ids = passage.tokens.ids
    for events in sections_of(len(mentions)):
        own, pairs = mentions.only(events), all_pairs(len(events))
        wording = _Wording.of(passage, ids, own)
        first_token = own.tokens[:, 0]
        event_features = [
            np.log1p(own.sentence.clip(max=100)) - 2.2,
            own.sentence == 0,
            2 * own.sentence / len(passage.sentence_ranges) - 1,
            np.log(np.bincount(own.stem)[own.stem]),
            passage.quoted[first_token],
            2 * np.isin(ids[first_token], passage.tokens.title),
            4 * wording.sentence @ wording.title,
            4 * wording.nearby @ wording.title,
            np.full(len(own), 2 * np.log(max(len(own), 16) / 70)),
        ]
        yield Section(
            events,
            own,
            pairs,
            own.place_features(pairs),
            np.stack(event_features, axis=1).astype(np.float32),
            _shared_words(wording, own, pairs),
        )


@dataclass(frozen=True)
class _Wording:
    """Unit vectors over the section's vocabulary, in which a rare word weighs more."""

    sentence: Floats  # [events, vocabulary]
    nearby: Floats
    title: Floats  # [vocabulary]

    @classmethod
    def of(cls, passage: Passage, ids: Integers, mentions: Mentions) -> "_Wording":
        sentences, sentence_of = np.unique(mentions.sentence, return_inverse=True)
        ranges = passage.sentence_ranges[sentences]
        tokens = np.concatenate([np.arange(*bounds) for bounds in ranges])
        vocabulary, word = np.unique(ids[tokens], return_inverse=True)
        in_sentence = np.zeros((len(sentences), len(vocabulary)), dtype=np.float32)
        in_sentence[np.repeat(np.arange(len(sentences)), np.diff(ranges)[:, 0]), word] = 1

        start, end = mentions.tokens[:, :1], mentions.tokens[:, 1:]
        window = np.concatenate([start - 1 - np.arange(_NEARBY), end + np.arange(_NEARBY)], axis=1)
        inside = (window >= ranges[sentence_of, :1]) & (window < ranges[sentence_of, 1:])
        nearby = np.zeros((len(mentions), len(vocabulary)), dtype=np.float32)
        nearby[np.nonzero(inside)[0], np.searchsorted(vocabulary, ids[window[inside]])] = 1

        rare_here = np.log((len(sentences) + 1) / in_sentence.sum(axis=0))
        rare_anywhere = np.log1p(vocabulary / 200).clip(max=4)  # a tokenizer numbers its commonest words first
        weights = (rare_here * rare_anywhere).astype(np.float32)
        in_title = np.isin(vocabulary, passage.tokens.title)
        return cls(_unit(in_sentence * weights)[sentence_of], _unit(nearby * weights), _unit(in_title * weights))


def _shared_words(wording: _Wording, mentions: Mentions, pairs: Integers) -> Floats:
    """Two mentions of one event tend to name the same people and things. Within a sentence that says nothing."""
    a, b = pairs.T
    across = wording.nearby @ wording.sentence.T
    cosines = [
        (wording.sentence @ wording.sentence.T)[a, b],
        (wording.nearby @ wording.nearby.T)[a, b],
        across[a, b],
        across[b, a],
    ]
    apart = mentions.sentence[a] != mentions.sentence[b]
    return np.asarray(6 * np.stack(cosines, axis=1) * apart[:, None], dtype=np.float32)


def _unit(vectors: np.ndarray) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6), dtype=np.float32)

"""From an article to its event graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from slantlab_ml.document import Document, Graph, Prediction, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.encoder.windows import Integers
from slantlab_ml.events.boilerplate import story_sentences
from slantlab_ml.events.candidates import Mentions, words
from slantlab_ml.events.decode import Decoder
from slantlab_ml.events.key_relations import key_relations
from slantlab_ml.events.model import Extractor, family_log_softmax
from slantlab_ml.events.phrases import phrases
from slantlab_ml.events.saying import is_saying
from slantlab_ml.events.story.decode import Outline, decode_story
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.events.trees import RELATIONS, Trees, written_words
from slantlab_ml.relations import FAMILIES
from slantlab_ml.training.head import pool

Probabilities = NDArray[np.float32]


@dataclass(frozen=True)
class SoftGraph:
    mentions: Mentions
    pairs: Integers  # [pairs, 2]
    relations: Probabilities  # [pairs, classes]
    roles: Probabilities | None  # [events, roles], from an extractor that reads the story


@dataclass(frozen=True)
class Extraction:
    """The decoded graph (hard labels), and the distributions behind it (soft labels)."""

    graph: Graph
    outline: Outline
    triggers: Probabilities  # [events]
    soft: SoftGraph


@torch.no_grad()
def predict_graph(extractor: Extractor, passage: Passage) -> tuple[Prediction, Extraction]:
    """The graph with all that a reader is told about it."""
    states = extractor.read([passage])
    extraction = _extract(extractor, states, passage)
    made = outlined(passage.document, extraction)
    if isinstance(extractor, StoryExtractor):
        made.phrases = phrases(passage.document, parse(extractor, states, passage), made.events)
    return made, extraction


def outlined(document: Document, extraction: Extraction) -> Prediction:
    """The graph with its main events, its timeline and its key edges."""
    graph, outline = extraction.graph, extraction.outline
    made = Prediction(events=graph.events, relations=graph.relations, main=outline.main, timeline=outline.timeline)
    made.key_relations = key_relations(document, made, extraction.triggers.tolist())
    return made


@torch.no_grad()
def extract(extractor: Extractor, passage: Passage) -> Extraction:
    return _extract(extractor, extractor.read([passage]), passage)


def _extract(extractor: Extractor, states: Tensor, passage: Passage) -> Extraction:
    candidates = words(passage.document, story_sentences(passage.document))
    triggers = trigger_probabilities(extractor, states, passage, candidates)
    chosen = np.flatnonzero(triggers > float(extractor.trigger_threshold))
    mentions = Mentions.of(passage, [candidates[index] for index in chosen])
    soft = soft_graph(extractor, states, passage, mentions, extractor.candidate_pairs(mentions))
    return Extraction(*decode(extractor, passage, soft), triggers[chosen], soft)


def decode(extractor: Extractor, passage: Passage, soft: SoftGraph) -> tuple[Graph, Outline]:
    thresholds = dict(zip(FAMILIES, extractor.link_thresholds.tolist(), strict=True))
    events = list(soft.mentions.spans)
    decoder = Decoder(len(events), soft.pairs, soft.relations, thresholds.pop("coreference"))
    if isinstance(extractor, StoryExtractor) and soft.roles is not None:
        saying = np.array([is_saying(passage.document, event) for event in events], dtype=np.bool_)
        outline = decode_story(decoder, soft.roles, saying, thresholds, float(extractor.timeline_threshold))
    else:
        outline, edges = Outline([], []), []
        for family, threshold in thresholds.items():
            edges += decoder.edges_at(decoder.nearest(decoder.likely(family, threshold)), family)
        decoder.add(edges, once=False)
    return Graph(events=events, relations=decoder.relations), outline


def trigger_probabilities(
    extractor: Extractor, states: Tensor, passage: Passage, candidates: Sequence[Span], corpus: str = ""
) -> Probabilities:
    return extractor.trigger_logits(states, passage.token_ranges(candidates), corpus).sigmoid().cpu().numpy()


def soft_graph(
    extractor: Extractor, states: Tensor, passage: Passage, mentions: Mentions, pairs: Integers, corpus: str = ""
) -> SoftGraph:
    logits = extractor.relate(states, passage, mentions, pairs, corpus)
    roles = None if logits.roles is None else logits.roles.sigmoid().cpu().numpy()
    return SoftGraph(mentions, pairs, family_log_softmax(logits.relations).exp().cpu().numpy(), roles)


@torch.no_grad()
def parse(extractor: StoryExtractor, states: Tensor, passage: Passage) -> Trees:
    written = written_words(passage.document, passage.document.sentences)
    heads, relations = extractor.parser.parse(*word_inputs(extractor, states, passage, written))
    return Trees(written, heads.tolist(), [RELATIONS[relation] for relation in relations.tolist()])


def word_inputs(
    extractor: Extractor, states: Tensor, passage: Passage, written: Sequence[Span]
) -> tuple[Tensor, Tensor]:
    """Each word's states, and the number of its sentence."""
    tokens = passage.token_ranges(written)
    return pool(states, extractor.tensor([tokens])), extractor.tensor([passage.tokens.sentence[tokens[:, 0]]])

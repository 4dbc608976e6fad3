"""Chooses an extractor's thresholds on validation articles."""

from collections.abc import Sequence

import numpy as np

from slantlab_ml.corpora.model_labelled.relations import CORPUS, LINKS, Story
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.evaluation.stories import Scored, graph_score, pooled
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import decode, extract
from slantlab_ml.events.prepared import Decisions, Output, Prepared
from slantlab_ml.events.settings import ON_TIMELINE, TRIGGER
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import FAMILIES

_GRID = np.arange(0.15, 0.61, 0.05).tolist()
_TEMPORAL_PRECISION = 0.95  # time holds between most pairs, so only the surest are worth an edge


def choose_thresholds(
    extractor: StoryExtractor,
    encoder: SharedEncoder,
    validation: Sequence[Prepared],
    stories: Sequence[Story],
    progress: Progress,
) -> dict[str, float]:
    """Sets them, and returns the validation scores that they give."""

    def decisions(corpus: str, task: str) -> Decisions:
        return Decisions.of([Output.of(extractor, example) for example in validation if example.corpus == corpus], task)

    triggers = decisions("emona", TRIGGER)
    extractor.trigger_threshold.fill_(max(0.5, triggers.best_threshold()))
    scores = {"trigger F1 on emona validation": triggers.score(float(extractor.trigger_threshold)).f1}
    by_family = dict(zip(FAMILIES, extractor.link_thresholds, strict=True))
    by_family["temporal"].fill_(decisions(CORPUS, "temporal").best_threshold(_TEMPORAL_PRECISION))
    on_timeline = pooled([Scored.of(extractor, encoder, story) for story in stories], ON_TIMELINE)
    extractor.timeline_threshold.fill_(on_timeline.best_threshold())
    scores |= choose_link_thresholds(extractor, encoder, stories, progress)
    return {name: round(score, 3) for name, score in scores.items()}


def choose_link_thresholds(
    extractor: Extractor, encoder: SharedEncoder, stories: Sequence[Story], progress: Progress
) -> dict[str, float]:
    """Clusters and contradictions change what a threshold does, so these are chosen on whole graphs."""
    by_family, scores = dict(zip(FAMILIES, extractor.link_thresholds, strict=True)), {}
    passages = [encoder.read(story.document) for story in stories]
    softs = [extract(extractor, passage).soft for passage in passages]
    for family, kind in ({"coreference": "coreference"} | LINKS).items():
        f1 = {}
        for threshold in tracked(_GRID, f"Choosing the {family} threshold", progress):
            by_family[family].fill_(threshold)
            graphs = [decode(extractor, *pair)[0] for pair in zip(passages, softs, strict=True)]
            f1[threshold] = graph_score(stories, graphs, kind).f1
        by_family[family].fill_(max(f1, key=f1.__getitem__))
        scores[f"{family} F1 on {CORPUS} validation"] = max(f1.values())
    return scores

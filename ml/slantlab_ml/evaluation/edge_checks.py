"""What answers to edge checks teach, with the model-labelled relations standing in for people."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from slantlab_ml.corpora.model_labelled.relations import Story, read_stories
from slantlab_ml.document import EDGE_CHECK, Annotation, Document, Graph, Labels, Relation
from slantlab_ml.encoder.shared import SharedEncoder, shared_encoder
from slantlab_ml.evaluation.folds import resumable
from slantlab_ml.evaluation.stories import KINDS, Judge, graph_score
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.evaluation.thresholds import choose_link_thresholds
from slantlab_ml.events.corrections import EdgeKey, edges_by_span, indexed
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.predict import extract
from slantlab_ml.events.prepared import prepare_all
from slantlab_ml.events.train import train_extractor
from slantlab_ml.presets import QUICK
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.relations import FAMILY_OF, NONE, inverse
from slantlab_ml.retrain.heads import fit_extractor
from slantlab_ml.select.edge_questions import FOR_AN_ARTICLE, EdgeQuestion, candidates, to_teach
from slantlab_ml.training.loop import Run

ANSWERS = (200, 500, 1000)
FIRST_ARTICLES, VALIDATION_ARTICLES = 40, 20

Choose = Callable[[list[EdgeQuestion]], list[EdgeQuestion]]


def _at_random(pairs: list[EdgeQuestion]) -> list[EdgeQuestion]:
    return [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))[:FOR_AN_ARTICLE]]


CHOICES: dict[str, Choose] = {"Chosen": to_teach, "Random pairs": _at_random}


def evaluate_edge_checks(root: Path, progress: Progress) -> list[Table]:
    parts: dict[str, list[Story]] = {"train": [], "validation": [], "test": []}
    for part, story in read_stories(root):
        parts[part].append(story)
    train = [parts["train"][index] for index in np.random.default_rng(0).permutation(len(parts["train"]))]
    encoder = shared_encoder(QUICK.encoder)  # without the starter's adapters, which have seen these labels
    first = _first_extractor(encoder, train[:FIRST_ARTICLES], parts["validation"][:VALIDATION_ARTICLES], progress)

    def after(choose: Choose, answers: int) -> dict[str, float]:
        stories = train[FIRST_ARTICLES : FIRST_ARTICLES + answers // FOR_AN_ARTICLE]
        documents = [_answered(story, choose, first, encoder) for story in stories]
        fit_extractor(retrained := deepcopy(first), encoder, documents, Run(progress))
        return _scores(retrained, encoder, parts["test"])

    rows = [Row("No answers", _scores(first, encoder, parts["test"]))]
    for answers in tracked(ANSWERS, "Answering edge checks", progress):
        for name, choose in CHOICES.items():
            inputs = [QUICK, rows[0].measured, name, answers]
            rows.append(
                Row(f"{name}, {answers:,}", resumable(inputs, dict[str, float], partial(after, choose, answers)))
            )
    note = (
        f"F1 of whole graphs from plain text, on {len(parts['test'])} model-labelled test articles. The extractor had "
        f"learnt from {FIRST_ARTICLES} other articles, and each of the answered ones has {FOR_AN_ARTICLE} questions."
    )
    return [Table("Edge checks, answered from the model-labelled relations", rows, [note], 1)]


def _first_extractor(
    encoder: SharedEncoder, train: Sequence[Story], validation: Sequence[Story], progress: Progress
) -> Extractor:
    examples, held_out = (
        prepare_all(encoder, list(map(_with_triggers, part)), progress) for part in (train, validation)
    )
    schedule = replace(QUICK.extractor_schedule, epochs=12, batch=2)
    extractor, _ = train_extractor(QUICK.extractor, examples, held_out, schedule, Run(progress))
    choose_link_thresholds(extractor, encoder, validation, progress)
    return extractor


def _with_triggers(story: Story) -> EventExample:
    example = story.example()
    example.complete_sentences = range(len(story.document.sentences))
    return example


def _answered(story: Story, choose: Choose, extractor: Extractor, encoder: SharedEncoder) -> Document:
    judge, extraction = Judge(story), extract(extractor, encoder.read(story.document))
    edges: dict[EdgeKey, tuple[str, float | None]] = {}
    for question in choose(candidates(extractor, extraction, least=0)):
        pair, family = Graph(events=[question.source, question.target]), FAMILY_OF[question.type]
        either_way = (Relation(0, 1, family, kind) for kind in (question.type, inverse(question.type)))
        pair.relations = [
            next((edge for edge in either_way if judge.verdict(pair, edge)), Relation(0, 1, family, NONE))
        ]
        edges |= edges_by_span(pair)
    graph = indexed({event for key in edges for event in key[:2]}, edges)
    checker = Annotation(annotator="simulated", selected_by=EDGE_CHECK)
    return replace(story.document, annotations=[checker], labels=Labels(events=graph.events, relations=graph.relations))


def _scores(extractor: Extractor, encoder: SharedEncoder, test: Sequence[Story]) -> dict[str, float]:
    graphs = [extract(extractor, encoder.read(story.document)).graph for story in test]
    scores = {name.capitalize(): 100 * graph_score(test, graphs, kind).f1 for name, kind in KINDS.items()}
    return scores | {"Mean": float(np.mean(list(scores.values())))}

"""The extractor's scores on gold events, counted as Lei and Huang count them and over the positive classes."""

import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.events import read_event_corpora
from slantlab_ml.corpora.files import MissingCorpusError, find
from slantlab_ml.corpora.maven import read_official
from slantlab_ml.corpora.model_labelled.relations import read_stories
from slantlab_ml.evaluation.coreference import coreference_scores
from slantlab_ml.evaluation.folds import saved_as
from slantlab_ml.evaluation.stories import evaluate_stories
from slantlab_ml.evaluation.table import Row, Table, percent, prf
from slantlab_ml.events.decode import clusters, link_scores
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.prepared import Decisions, Output, prepare_all
from slantlab_ml.events.settings import TRIGGER
from slantlab_ml.events.train import train_extractor
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import Score
from slantlab_ml.presets import Preset
from slantlab_ml.progress import Progress
from slantlab_ml.relations import COLUMNS, FAMILIES, NONE
from slantlab_ml.training.loop import Run
from slantlab_ml.tuning.loop import Lesson, tune_encoder
from slantlab_ml.tuning.objectives import learn_relations

View = Callable[[Sequence[EventExample]], list[EventExample]]

# Lei and Huang (2024), on MAVEN-ERE.
_PUBLISHED = {
    "trigger, macro": prf(87.31, 91.81, 89.40),
    "coreference, MUC": prf(76.34, 83.10, 79.57),
    "coreference, B³": prf(97.07, 98.32, 97.69),
    "coreference, CEAFe": prf(97.79, 97.00, 97.39),
    "coreference, BLANC": prf(83.69, 92.43, 87.54),
    "temporal, macro": prf(48.45, 46.43, 47.04),
    "causal, macro": prf(58.48, 54.02, 56.01),
    "subevent, macro": prf(53.37, 42.90, 46.21),
}
_NOTES = [
    "Macro figures average over classes, `none` included; positive figures pool the other classes.",
    "Each threshold is the one with the best F1 on the same corpus's validation part.",
    "Published figures are Lei and Huang's on MAVEN-ERE, with a fine-tuned Longformer.",
]


def evaluate_starter(root: Path, progress: Progress) -> list[Table]:
    corpora, starter = read_event_corpora(root), Bundle.load(STARTER, progress)

    def outputs(examples: Sequence[EventExample], corpus: str) -> list[Output]:
        own = [example for example in examples if example.corpus == corpus]
        return [Output.of(starter.extractor, example) for example in prepare_all(starter.encoder, own, progress)]

    def rows(title: str, corpus: str, *tasks: str, view: View = list, keep: View = list) -> list[Row]:
        validation, test = (outputs(view(part), corpus) for part in (corpora["validation"], keep(corpora["test"])))
        return [
            replace(row, name=f"{title}: {row.name}") for task in tasks for row in task_rows(task, validation, test)
        ]

    trained_on = {example.document.id for example in corpora["train"]}

    def unseen(examples: Sequence[EventExample]) -> list[EventExample]:
        return [example for example in examples if example.document.id not in trained_on]

    table = [
        *rows("EMONA, BASIL part", "emona", TRIGGER),
        *rows("MATRES", "matres", "temporal"),
        *rows("MATRES without vague", "matres", "temporal", view=_without_vague)[:1],
        *rows("HiEve", "hieve", "subevent", "coreference"),
        *rows("ECB+ within documents", "ecb", "coreference"),
        *rows("MECI, all pairs", "meci", "causal"),
        *rows("MECI, listed pairs", "meci", "causal", view=_listed_pairs)[:1],
        *rows("MECI, listed pairs, unseen articles", "meci", "causal", view=_listed_pairs, keep=unseen)[:1],
        *rows("MAVEN-ERE extract, undirected", "maven", "causal")[:1],
    ]
    title = "The starter's extractor on the test parts of its corpora"
    try:
        stories = list(read_stories(root))
    except MissingCorpusError as error:
        return [Table(title, table, [*_NOTES, f"The model-labelled articles are left out. {error}"])]
    validation, test = ([story for split, story in stories if split == part] for part in ("validation", "test"))
    return [
        Table(title, table, _NOTES),
        evaluate_stories(starter.extractor, starter.encoder, validation, test, progress),
    ]


def evaluate_maven(root: Path, preset: Preset, progress: Progress) -> list[Table]:
    """Train on the official training file, choose on a tenth of it, and score on the validation file."""
    files = [find(root, name, "MAVEN-ERE")[0] for name in ("train.jsonl", "valid.jsonl")]
    encoder = Bundle.load(STARTER, progress).encoder_for(preset.encoder, progress)
    examples, test = (prepare_all(encoder, list(read_official(file)), progress) for file in files)
    validation = examples[::10]
    train = [example for index, example in enumerate(examples) if index % 10]
    run = Run(progress, saved_as([hashlib.sha256(files[0].read_bytes()).hexdigest(), preset]))
    extractor, _ = train_extractor(preset.extractor, train, validation, preset.extractor_schedule, run)
    if preset.tuning:
        lessons = [Lesson(example.passage, [learn_relations(extractor, example)]) for example in train]
        tuned, _ = tune_encoder(encoder, [extractor], lessons, preset.tuning, run)
        validation, test = (
            [dataclasses.replace(example, passage=tuned.read(example.passage.document)) for example in part]
            for part in (validation, test)
        )
    parts = [[Output.of(extractor, example) for example in part] for part in (validation, test)]
    return [
        Table(
            "MAVEN-ERE, validation file",
            [row for task in (TRIGGER, *FAMILIES) for row in task_rows(task, *parts)],
            _NOTES,
        )
    ]


def task_rows(task: str, validation: Sequence[Output], test: Sequence[Output]) -> list[Row]:
    threshold = Decisions.of(validation, task).best_threshold()
    scores = {"positive": Decisions.of(test, task).score(threshold)}
    if task == "coreference":
        scores |= coreference_scores([_gold_and_predicted_clusters(output, threshold) for output in test])
    else:
        predicted, gold = map(np.concatenate, zip(*(_classes(output, task, threshold) for output in test), strict=True))
        kinds = range(2 if task == TRIGGER else 1 + len(FAMILIES[task]))
        scores["macro"] = Score.mean([Score.of(predicted == kind, gold == kind) for kind in kinds])
    return [
        Row(f"{task}, {name}", percent(score), published=_PUBLISHED.get(f"{task}, {name}", {}))
        for name, score in scores.items()
    ]


def _classes(output: Output, task: str, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Predicted and gold class of each labelled item, 0 being none."""
    if task == TRIGGER:
        return output.triggers > threshold, output.example.is_trigger
    scores, kinds, allowed = output.links(task)
    return (kinds + 1) * (scores > threshold), allowed.argmax(axis=1)


def _gold_and_predicted_clusters(output: Output, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    example = output.example
    gold = (~example.allowed[:, COLUMNS["coreference"].start]).astype(np.float32)
    events = len(example.mentions)
    predicted, _ = link_scores(output.relations, "coreference")
    return clusters(events, example.pairs, gold, 0.0), clusters(events, example.pairs, predicted, threshold)


def _without_vague(examples: Sequence[EventExample]) -> list[EventExample]:
    return [
        dataclasses.replace(
            e, pairs={pair: known for pair, known in e.pairs.items() if known.get("temporal") != (NONE,)}
        )
        for e in examples
    ]


def _listed_pairs(examples: Sequence[EventExample]) -> list[EventExample]:
    """MECI's files list the causal pairs and a sample of the others, and its makers score on those."""
    return [dataclasses.replace(example, closed=()) for example in examples]

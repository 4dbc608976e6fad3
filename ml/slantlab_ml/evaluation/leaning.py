"""Devatine et al.'s accuracy table, with our figures beside theirs."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora import allsides, hyperpartisan
from slantlab_ml.corpora.model_labelled.bias import read_rated
from slantlab_ml.document import Document
from slantlab_ml.encoder.shared import SharedEncoder, shared_encoder
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.evaluation.bootstrap import accuracy_row
from slantlab_ml.evaluation.folds import saved_as
from slantlab_ml.evaluation.leaning_behaviour import masthead_table, restyling_table, shape_table
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.leaning.baseline import train_baseline
from slantlab_ml.leaning.corpus import ByOutlet, allsides_for_training
from slantlab_ml.leaning.examples import LeaningExample, leaning_examples
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import probabilities
from slantlab_ml.leaning.settings import LeaningSettings, is_clear
from slantlab_ml.leaning.train import new_leaning_model, train_leaning
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.manifest import STARTER
from slantlab_ml.outlets import outlet_of
from slantlab_ml.presets import QUICK, Preset
from slantlab_ml.progress import Progress
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule

OURS, NO_ADVERSARY = "Structured attention, EDUs", "No adversary"
BY_OUTLET = "Trained on the outlets' labels alone"

# Accuracy in Devatine et al. (2023), on AllSides and on Hyperpartisan.
_PUBLISHED = {
    "Baly et al. (2020)": (51.41, None),
    "Jiang et al. (2019)": (None, 82.2),
    "RoBERTa": (52.63, 80.41),
    "Longformer": (56.11, 85.23),
    "POLITICS": (60.44, 85.82),
    "Structured attention, sentences": (48.76, 75.63),
    OURS: (54.39, 78.73),
}


def ablations(full: LeaningSettings) -> dict[str, LeaningSettings]:
    return {
        "No linear part": replace(full, linear=False),
        "Sentences for EDUs": replace(full, units="sentences"),
        NO_ADVERSARY: replace(full, adversary=0.0),
        "Frozen tree scorer": replace(full, tree="frozen"),
        "Mean pooling for the tree": replace(full, tree="none"),
        "No labels on units": replace(full, unit_labels=0.0),
    }


class Benchmark:
    """One corpus, read once, on which models are trained and scored."""

    def __init__(self, corpus: str, root: Path, preset: Preset, progress: Progress) -> None:
        self.is_allsides, self.progress = corpus == "allsides", progress
        if self.is_allsides:
            self.train, self.test = allsides_for_training(root), list(allsides.read_allsides(root, "test"))
        else:
            self.train, self.test = (list(hyperpartisan.read_hyperpartisan(root, s)) for s in ("training", "test"))
        self.labels = allsides.LABELS if self.is_allsides else hyperpartisan.LABELS
        self.starter = Bundle.load(STARTER, progress)
        self.encoder = self.starter.encoder_for(preset.encoder, progress)
        self.rated = (
            {a.document.id: a for part in ("train", "test") for a in read_rated(root, part)} if self.is_allsides else {}
        )
        self.settings, self.schedule = preset.leaning_for(len(self.train), self.labels)
        self._examples: dict[tuple[str, bool], ByOutlet] = {}
        self._tests: dict[tuple[int, str], list[LeaningExample]] = {}

    def gold(self, documents: Sequence[Document]) -> NDArray[np.int64]:
        return np.array([self.labels.index(document.known.leaning or "") for document in documents])

    def trained(self, settings: LeaningSettings, *, slants: bool) -> LeaningModel:
        """With `slants`, the model-labelled ones replace the outlets' labels, as in the starter."""
        if (key := (settings.units, slants)) not in self._examples:
            self._examples[key] = (
                ByOutlet.of(self.train, self.rated if slants else {}, self.encoder, settings, self.progress)
                if self.is_allsides
                else ByOutlet(self._read(self.train, settings))
            )
        corpus, run = self._examples[key], self._run(self.encoder, settings, self.schedule, slants)
        if self.is_allsides:
            return corpus.train(settings, self.schedule, run)[0]
        model = new_leaning_model(settings, corpus.examples, self.schedule)
        train_leaning(model, corpus.examples, [], self.schedule, run)  # too small to spare any; the schedule is fixed
        return model

    def test_examples(self, documents: list[Document], settings: LeaningSettings) -> list[LeaningExample]:
        if (key := (id(documents), settings.units)) not in self._tests:
            self._tests[key] = self._read(documents, settings)
        return self._tests[key]

    def probabilities(self, model: LeaningModel, documents: list[Document]) -> NDArray[np.float64]:
        return probabilities(model, [example.units for example in self.test_examples(documents, model.settings)])

    def tfidf(self) -> NDArray[np.int64]:
        model = make_pipeline(
            TfidfVectorizer(min_df=3, sublinear_tf=True), LinearSVC(class_weight="balanced", random_state=0)
        )
        model.fit([document.text for document in self.train], self.gold(self.train))
        return np.asarray(model.predict([document.text for document in self.test]))

    def transformer(self, name: str, schedule: Schedule) -> NDArray[np.int64]:
        encoder = shared_encoder(EncoderSpec(name, layers=None, averaged_layers=1, int8=False), self.progress)
        examples = list(zip(map(encoder.read, self.train), self.gold(self.train).tolist(), strict=True))
        model = train_baseline(examples, len(self.labels), schedule, self._run(encoder, "baseline", schedule))
        return model.predict(list(map(encoder.read, self.test)))

    def _read(self, documents: Sequence[Document], settings: LeaningSettings) -> list[LeaningExample]:
        lexicon = Lexicon(self.encoder, settings)
        return leaning_examples(documents, lexicon, settings, self.starter.segment, self.progress)

    def _run(self, encoder: SharedEncoder, *settings: object) -> Run:
        digest = hashlib.sha256(msgspec.json.encode(self.train)).hexdigest()
        return Run(self.progress, saved_as([digest, encoder.spec, encoder.fingerprint, *settings]))


def evaluate_leaning(
    corpus: str,
    root: Path,
    preset: Preset,
    with_ablations: bool,
    baseline: tuple[str, Schedule] | None,
    progress: Progress,
) -> list[Table]:
    bench = Benchmark(corpus, root, preset, progress)
    gold = bench.gold(bench.test)
    # The starter is this very training run, and has never seen the test part.
    as_starter = bench.is_allsides and preset.leaning == QUICK.leaning and preset.encoder == QUICK.encoder
    models = {OURS: bench.starter.leaning if as_starter else bench.trained(bench.settings, slants=False)}
    if with_ablations:
        variants = {
            name: settings for name, settings in ablations(bench.settings).items() if settings != bench.settings
        }
        models |= {name: bench.trained(settings, slants=as_starter) for name, settings in variants.items()}
    if as_starter:
        models[BY_OUTLET] = bench.trained(replace(bench.settings, unit_labels=0.0), slants=False)
    rows = [accuracy_row("TF-IDF, linear SVM", bench.tfidf(), gold)]
    if baseline:
        name = f"Sliding windows, {baseline[0]}, {baseline[1].epochs} epoch(s)"
        rows.append(accuracy_row(name, bench.transformer(*baseline), gold))
    rows += [_scored(name, bench.probabilities(model, bench.test), gold) for name, model in models.items()]
    notes = [
        "Intervals resample articles. Calibration error is the mean gap between confidence and accuracy, in ten bins."
    ]
    if bench.is_allsides:
        others = np.array([outlet_of(document) != "cnn" for document in bench.test])
        processed = list(allsides.read_allsides(root, "test", "content"))
        rows.append(
            _scored(f"{OURS}, without CNN", bench.probabilities(models[OURS], bench.test)[others], gold[others])
        )
        by_rule = leaning_examples(processed, models[OURS].lexicon(), models[OURS].settings, None, progress)
        chances = probabilities(models[OURS], [example.units for example in by_rule])
        rows.append(_scored(f"{OURS}, processed text cut by rules", chances, gold))
        notes.append(
            "Rows are on the raw text unless they say otherwise; the published ones are on the processed text."
        )
    rows += [
        Row(f"{name} (quoted)", published={"accuracy": figure})
        for name, figures in _PUBLISHED.items()
        if (figure := figures[0 if bench.is_allsides else 1])
    ]
    tables = [Table("AllSides, media split" if bench.is_allsides else "Hyperpartisan, by article", rows, notes)]
    tables.append(shape_table(models[OURS], bench.test_examples(bench.test, bench.settings)))
    if bench.is_allsides:
        tables.append(_content_table(bench, models))
        tables.append(restyling_table(models[OURS], bench.starter.segment, bench.test))
        tables.append(masthead_table({n: models[n] for n in (OURS, NO_ADVERSARY) if n in models}, bench.test))
    return tables


def _content_table(bench: Benchmark, models: dict[str, LeaningModel]) -> Table:
    places = [place for place, document in enumerate(bench.test) if document.id in bench.rated]
    slants = np.array([bench.rated[bench.test[place].id].rating.slant for place in places])
    sided, gold, rows = slants != 0, np.sign(slants) + 1, []
    for name, model in models.items():
        chances = bench.probabilities(model, bench.test)[places]
        clear, right = np.array(list(map(is_clear, chances))), chances.argmax(axis=1) == gold
        figures = {
            "AUC, left against right": roc_auc_score(slants[sided] > 0, (chances[:, 2] - chances[:, 0])[sided]),
            "Accuracy": right.mean(),
            "Called clear": clear.mean(),
            "Accuracy where clear": right[clear].sum() / max(clear.sum(), 1),
        }
        rows.append(Row(name, {column: round(100 * float(value), 1) for column, value in figures.items()}))
    note = f"A language model read these articles of unseen outlets, and found that {sided.sum()} take a side."
    return Table(f"Model-labelled slant of {len(places)} test articles", rows, [note], 1)


def _scored(name: str, chances: NDArray[np.float64], gold: NDArray[np.int64]) -> Row:
    predicted, confidence = chances.argmax(axis=1), chances.max(axis=1)
    gaps = np.bincount((confidence * 10).astype(int), weights=confidence - (predicted == gold))
    row = accuracy_row(name, predicted, gold)
    row.measured["Calibration error"] = round(float(100 * np.abs(gaps).sum() / len(gold)), 2)
    return row

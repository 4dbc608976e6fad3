"""Lei and Huang's sentence-bias table, with our figures beside theirs."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.stats import spearmanr

from slantlab_ml.bias.before_basil import before_basil
from slantlab_ml.bias.reasons.train import spans_by_sentence
from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora import basil, biasedsents
from slantlab_ml.corpora.files import MissingCorpusError
from slantlab_ml.corpora.model_labelled.bias import SEEN_STORIES
from slantlab_ml.document import Document, Prediction
from slantlab_ml.evaluation.bootstrap import f1_row
from slantlab_ml.evaluation.folds import CrossValidation, story_folds
from slantlab_ml.evaluation.reasons import reasons_table
from slantlab_ml.evaluation.table import Row, Table, prf
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import average_precision
from slantlab_ml.presets import Preset
from slantlab_ml.progress import Progress
from slantlab_ml.relations import FAMILIES

CORPORA = {
    "basil": ("BASIL", basil.read_basil, basil.paper_folds),
    "biasedsents": ("BiasedSents", biasedsents.read_biasedsents, biasedsents.paper_folds),
}
Runs = list[list[Prediction]]  # for each seed, a prediction for each article
FULL, ALL_POSITIVE = "Full model", "All positive"

# Lei and Huang (2024), on their own folds.
PUBLISHED = {
    "basil": {
        ALL_POSITIVE: prf(20.34, 100, 33.81),
        "GPT-3.5": prf(32.22, 42.39, 36.61),
        "GPT-3.5, five examples": prf(33.57, 43.07, 37.73),
        "GPT-3.5, with the article": prf(37.58, 44.45, 40.73),
        "GPT-3.5, event reasoning": prf(32.34, 52.86, 40.13),
        "Lei et al. (2022)": prf(49.41, 48.80, 49.10),
        "Encoder alone": prf(46.81, 45.65, 46.22),
        "Appended probabilities": prf(47.02, 46.33, 46.67),
        "Soft labels only": prf(50.97, 48.61, 49.76),
        "Graph only": prf(47.28, 53.11, 50.03),
        "No coreference": prf(48.36, 53.48, 50.79),
        "No temporal": prf(48.56, 52.98, 50.68),
        "No causal": prf(49.91, 50.71, 50.30),
        "No subevent": prf(48.65, 52.37, 50.45),
        FULL: prf(50.06, 54.10, 52.00),
    },
    "biasedsents": {
        ALL_POSITIVE: prf(34.44, 100, 51.23),
        "GPT-3.5": prf(42.22, 30.25, 35.25),
        "GPT-3.5, five examples": prf(42.08, 32.16, 36.46),
        "GPT-3.5, with the article": prf(40.15, 34.39, 37.05),
        "GPT-3.5, event reasoning": prf(40.93, 48.06, 44.21),
        "Lei et al. (2022)": prf(42.81, 83.44, 56.59),
        "Encoder alone": prf(39.78, 79.30, 52.98),
        "Appended probabilities": prf(40.27, 79.65, 53.49),
        "Soft labels only": prf(46.47, 79.62, 58.68),
        "Graph only": prf(49.72, 84.39, 62.57),
        FULL: prf(54.10, 84.08, 65.84),
    },
}


def ablations(full: BiasSettings) -> dict[str, BiasSettings]:
    alone = replace(full, graph=False, soft_labels=False)
    return {
        "Encoder alone": alone,
        "Appended probabilities": replace(alone, appended_probabilities=True),
        "Soft labels only": replace(full, graph=False),
        "Graph only": replace(full, soft_labels=False),
        "With central events": replace(full, central_events=True),
    } | {f"No {gone}": replace(full, families=tuple(f for f in FAMILIES if f != gone)) for gone in FAMILIES}


def evaluate_bias(
    corpus: str, root: Path, preset: Preset, seeds: int, with_ablations: bool, progress: Progress
) -> list[Table]:
    name, read, paper_folds = CORPORA[corpus]
    documents = list(read(root))
    starter = Bundle.load(STARTER, progress)
    validation = CrossValidation.of(documents, starter, preset.encoder, progress)

    def row(system: str, settings: BiasSettings, folds: list[int], scheme: str, runs: int) -> Row:
        return _row(system, documents, predictions(system, settings, folds, scheme, runs))

    def predictions(system: str, settings: BiasSettings, folds: list[int], scheme: str, runs: int) -> Runs:
        variant = replace(preset, bias=settings)
        return [validation.predictions(variant, n, folds, f"{system}, {scheme}, seed {n + 1}") for n in range(runs)]

    everything = scored(ALL_POSITIVE, documents, [[[True] * len(d.sentences) for d in documents]])
    method = f"The full model's figures are the mean of {seeds} seed(s). Intervals resample whole articles."
    folds = story_folds(documents)
    by_story = Table(f"{name}, {max(folds) + 1} folds grouped by story", [everything], [method])
    if with_ablations:
        by_story.rows += [row(system, s, folds, "by story", 1) for system, s in ablations(preset.bias).items()]
        by_story.rows.append(row(f"{FULL}, one seed", preset.bias, folds, "by story", 1))
    runs = predictions(FULL, preset.bias, folds, "by story", seeds)
    by_story.rows.append(_row(FULL, documents, runs))
    unseen = [not document.id.startswith(SEEN_STORIES) for document in documents]
    if not all(unseen):
        system = f"{FULL}, without the stories that the labelling model had seen"
        by_story.rows.append(
            _row(system, list(compress(documents, unseen)), [list(compress(run, unseen)) for run in runs])
        )
    if starter.manifest.bias.saw_none_of(documents):
        flags = [starter.graph_and_bias(starter.encoder.read(document)).flags for document in documents]
        by_story.rows.append(scored("Starter, never trained on this corpus", documents, [flags]))

    quoted = {system: Row(f"{system} (quoted)", published=score) for system, score in PUBLISHED[corpus].items()}
    notes = ["On these folds every test article shares its story with a training article."]
    try:
        for ours in (
            everything,
            row(FULL, preset.bias, paper_folds(root, documents), "paper's folds", seeds),
        ):
            quoted[ours.name] = replace(ours, published=quoted[ours.name].published)
    except MissingCorpusError as error:
        notes = [f"Not measured, since their copy defines the folds. {error}"]
    tables = [by_story, Table(f"{name}, Lei and Huang's folds", list(quoted.values()), notes)]
    if any(map(spans_by_sentence, documents)) and (start := before_basil(validation.encoder)):
        tables.append(reasons_table(start, list(map(validation.encoder.read, documents)), progress))
    if corpus == "biasedsents" and any(root.rglob(biasedsents.RATINGS)):
        tables.append(_against_ratings(starter, root))
    return tables


def _row(system: str, documents: Sequence[Document], runs: Runs) -> Row:
    row = scored(system, documents, [[prediction.flags for prediction in run] for run in runs])
    gold = np.concatenate([np.array(document.known.bias, dtype=np.bool_) for document in documents])
    scores = [np.concatenate([prediction.bias for prediction in run]) for run in runs]
    precision = np.mean([average_precision(own, gold, gold.sum()) for own in scores])
    row.measured["Average precision"] = round(100 * float(precision), 2)
    return row


def _against_ratings(starter: Bundle, root: Path) -> Table:
    """A mean rating does not depend on how many people rated, as the labels do."""
    scores, ratings = [], []
    for document, means in biasedsents.read_mean_ratings(root):
        scores += starter.graph_and_bias(starter.encoder.read(document)).bias
        ratings += means
    row = Row("Starter", {"Rank correlation": round(float(spearmanr(scores, ratings).statistic), 3)})
    return Table(f"BiasedSents: scores beside the mean ratings of {len(scores)} sentences", [row], digits=3)


def scored(name: str, documents: Sequence[Document], runs: Sequence[list[list[bool]]]) -> Row:
    gold = [np.array(d.known.bias, dtype=np.bool_) for d in documents]
    counts = np.array(  # [runs, articles, 3]
        [[((g & f).sum(), sum(f), g.sum()) for g, f in zip(gold, flags, strict=True)] for flags in runs]
    )
    return f1_row(name, counts)

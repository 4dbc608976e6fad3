"""Replays a labelled corpus through selection and retraining, with its labels standing in for people."""

import dataclasses
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from slantlab_ml.bias.before_basil import before_basil
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import BiasExample, judged_logits
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.document import Labels
from slantlab_ml.evaluation.folds import CrossValidation, resumable, story_folds
from slantlab_ml.evaluation.retraining import RULES
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import average_precision
from slantlab_ml.presets import QUICK
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.retrain.heads import fit_bias
from slantlab_ml.select.doubt import doubtful_sentences
from slantlab_ml.select.signals import signals_of
from slantlab_ml.select.strategies import MIXED, RANDOM, STRATEGIES, one_of_each
from slantlab_ml.training.loop import Run

Point = tuple[int, int, float]  # sentences read, corrections made, and average precision on held-out stories
SEEDS = 3
BUDGETS = (0, 300, 600, 1200, 2400)  # sentences read at each retraining
PROJECTS = ("All bias", "Lexical bias alone", "Holds a digit")


@dataclass(frozen=True)
class Plan:
    strategy: str
    doubtful_only: bool = False  # the annotator labels the doubtful sentences, and leaves the others unknown

    def __str__(self) -> str:
        return f"{self.strategy}, doubtful sentences only" if self.doubtful_only else self.strategy

    def read(self, scores: list[float], threshold: float) -> list[int]:
        return doubtful_sentences(scores, threshold, least=0) if self.doubtful_only else list(range(len(scores)))


COMPARED = (Plan(MIXED, doubtful_only=True), Plan(MIXED), Plan(RANDOM))
ALL_PLANS = (Plan(MIXED, doubtful_only=True), *map(Plan, STRATEGIES))


@dataclass(frozen=True)
class Replay:
    corpus: CrossValidation
    starter: BiasModel

    def curve(self, plan: Plan, seed: int) -> list[Point]:
        inputs = [self.corpus.digest, BUDGETS, str(plan), seed]
        return resumable(inputs, list[Point], lambda: self._play(plan, seed))

    def _play(self, plan: Plan, seed: int) -> list[Point]:
        """Each seed holds out another third of the stories."""
        examples, random = self.corpus.examples(QUICK.bias), np.random.default_rng(seed)
        held_out = np.array(story_folds(self.corpus.documents, SEEDS)) == seed
        test = [examples[index] for index in np.flatnonzero(held_out)]
        pool = {int(index): examples[index] for index in random.permutation(np.flatnonzero(~held_out))}
        model = self.starter
        labelled: list[BiasExample] = []
        points: list[Point] = []
        read = corrected = 0
        for budget in BUDGETS:
            before = read
            for index in _in_order(plan.strategy, model, pool, random):
                if read >= budget:
                    break
                example, mistakes = _labelled(pool.pop(index), model, plan)
                labelled.append(example)
                read += int(np.count_nonzero(example.weights))
                corrected += mistakes
            if read > before:
                model = fit_bias(deepcopy(self.starter), labelled, [], Run(), afresh=False, seed=seed)[0]
            logits, truth = judged_logits(model, test)
            points.append((read, corrected, 100 * average_precision(logits, truth, truth.sum())))
        return points


def _in_order(strategy: str, model: BiasModel, pool: dict[int, BiasExample], random: np.random.Generator) -> list[int]:
    """The pool's keys, best first. The pool itself is in random order."""
    indices = list(pool)
    if strategy == RANDOM or not pool:
        return indices
    signals = [signals_of(model, example.input) for example in pool.values()]
    stories = [example.input.passage.document.story for example in pool.values()]
    return [indices[place] for place, _ in one_of_each(STRATEGIES[strategy](signals, random), stories)]


def _labelled(gold: BiasExample, model: BiasModel, plan: Plan) -> tuple[BiasExample, int]:
    """What an annotator makes of the article, and how many suggestions they correct."""
    scores, threshold = model.probabilities([gold.input]), float(model.threshold)
    is_read = np.isin(np.arange(len(scores)), plan.read(scores.tolist(), threshold))
    is_mistake = (scores > threshold) != gold.biased
    return dataclasses.replace(gold, weights=gold.weights * is_read), int(is_mistake[is_read].sum())


def evaluate_active_learning(root: Path, all_strategies: bool, plot: Path | None, progress: Progress) -> list[Table]:
    starter = Bundle.load(STARTER, progress)
    corpus = CrossValidation.of(list(read_basil(root)), starter, QUICK.encoder, progress)
    start = before_basil(starter.encoder)
    assert start
    curves: dict[str, dict[str, np.ndarray]] = {project: {} for project in PROJECTS}
    for project in PROJECTS:
        documents = [replace(d, labels=Labels(bias=RULES[project](d))) for d in corpus.documents]
        replay = Replay(CrossValidation(documents, corpus.extractions, corpus.encoder, progress), start)
        for plan in ALL_PLANS if all_strategies else COMPARED:
            seeds = tracked(range(SEEDS), f"{project}: {plan}", progress)
            curves[project][str(plan)] = np.array([replay.curve(plan, seed) for seed in seeds])
    if plot:
        _draw(curves, plot)
    return [_table(project, runs) for project, runs in curves.items()]


def _table(project: str, curves: dict[str, np.ndarray]) -> Table:
    """`curves` are [seeds, points, 3]."""
    goal, rows = curves[RANDOM][:, -1, 2].mean(), []
    for strategy, runs in curves.items():
        read, corrected, score = runs.mean(axis=0).T
        figures = {f"{budget:,}": value for budget, value in zip(BUDGETS, score.round(1).tolist(), strict=True)}
        if (reached := np.flatnonzero(score >= goal - 1e-9)).size:
            last = slice(max(reached[0] - 1, 0), reached[0] + 1)
            figures["Read"] = round(np.interp(goal, score[last], read[last]))
            figures["Corrected"] = round(np.interp(goal, score[last], corrected[last]))
        rows.append(Row(strategy, figures))
    note = (
        f"Average precision on held-out stories after so many sentences, as the mean of {SEEDS} seeds, from the "
        "starter as it was before BASIL. Read and Corrected are the sentences that it took to reach random order's "
        "last score, where that was reached."
    )
    return Table(f"Active learning on BASIL's articles: {project.lower()}", rows, [note], 1)


def _draw(curves: dict[str, dict[str, np.ndarray]], file: Path) -> None:
    from matplotlib.figure import Figure  # takes a second, and only a plot needs it

    figure = Figure((11, 4 * len(curves)), layout="constrained")
    for row, (project, strategies) in zip(figure.subplots(len(curves), 2, squeeze=False), curves.items(), strict=True):
        for column, (axes, label) in enumerate(zip(row, ("Sentences read", "Corrections made"), strict=True)):
            for (name, runs), marker in zip(strategies.items(), "os^vD", strict=False):
                axes.plot(runs.mean(axis=0)[:, column], runs.mean(axis=0)[:, 2], marker=marker, label=name)
            axes.set(title=project, xlabel=label, ylabel="Average precision")
        row[0].legend()
    figure.savefig(file)

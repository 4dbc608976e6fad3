"""Replays a labelled corpus through selection and retraining, with its labels standing in for people."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import BiasExample, judged
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora import basil, biasedsents
from slantlab_ml.document import Labels
from slantlab_ml.errors import SlantlabError
from slantlab_ml.evaluation.folds import CrossValidation, saved_as, story_folds
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.home import written_aside
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import average_precision
from slantlab_ml.presets import QUICK
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.retrain import fit_bias
from slantlab_ml.select.doubt import doubtful_sentences
from slantlab_ml.select.signals import signals_of
from slantlab_ml.select.strategies import MIXED, RANDOM, STRATEGIES, one_of_each
from slantlab_ml.training.loop import Run

Point = tuple[int, int, float]  # sentences read, corrections made, and average precision on held-out stories
SEEDS = 5


@dataclass(frozen=True)
class Plan:
    strategy: str
    doubtful_only: bool = False  # the annotator checks the doubtful sentences, and leaves the others unknown
    from_starter: bool = False

    def __str__(self) -> str:
        return (
            self.strategy + ", doubtful sentences only" * self.doubtful_only + ", from the starter" * self.from_starter
        )


_CORPORA = {  # the files that show it is there, its reader, the sentences read at each retraining, and the plans
    "BASIL": (
        basil.ANNOTATION_FILES,
        basil.read_basil,
        (300, 600, 1200, 1800, 2400),
        [*map(Plan, STRATEGIES), Plan(MIXED, doubtful_only=True)],
    ),
    "BiasedSents": (
        biasedsents.RATINGS,
        biasedsents.read_biasedsents,
        (0, 100, 200, 400, 600),
        [Plan(RANDOM), Plan(MIXED), Plan(MIXED, from_starter=True)],
    ),
}


class Replay:
    def __init__(self, corpus: CrossValidation, starter: Bundle, budgets: Sequence[int]) -> None:
        self.corpus, self.starter, self.budgets = corpus, starter, budgets
        self.gold = corpus.examples(QUICK.bias)

    def curve(self, plan: Plan, seed: int) -> list[Point]:
        saved = saved_as([self.corpus.digest, self.budgets, str(plan), seed])
        if not saved.exists():
            with written_aside(saved) as draft:
                draft.write_bytes(msgspec.json.encode(self._play(plan, seed)))
        return msgspec.json.decode(saved.read_bytes(), type=list[Point])

    def _play(self, plan: Plan, seed: int) -> list[Point]:
        """Each seed holds out other stories. Until there is a model, articles come whole and at random."""
        documents, random = self.corpus.documents, np.random.default_rng(seed)
        folds = story_folds(documents, SEEDS)
        held_out = [fold == seed % (max(folds) + 1) for fold in folds]
        test = [example for example, held in zip(self.gold, held_out, strict=True) if held]
        pool = [index for index in random.permutation(len(documents)).tolist() if not held_out[index]]
        model, labelled, read, corrected, points = self.starter.bias if plan.from_starter else None, [], 0, 0, []
        for budget in self.budgets:
            for index in self._order(plan, model, pool, random):
                if read >= budget:
                    break
                example, sentences, changes = self._label(index, model, plan.doubtful_only, budget - read)
                labelled.append(example)
                pool.remove(index)
                read, corrected = read + sentences, corrected + changes
            if labelled:
                start = deepcopy(self.starter.bias)
                model, *_ = fit_bias(start, labelled, [], "quick", Run(), afresh=not plan.from_starter, seed=seed)
            scores = model.logits([e.input for e in test]) if model else random.random(sum(len(e.biased) for e in test))
            scores, truth = judged(test, scores.astype(np.float32))
            points.append((read, corrected, 100 * average_precision(scores, truth, truth.sum())))
        return points

    def _order(self, plan: Plan, model: BiasModel | None, pool: list[int], random: np.random.Generator) -> list[int]:
        if not model or plan.strategy == RANDOM:
            return list(pool)
        signals = [signals_of(model, self.gold[i].input) for i in pool]
        order = one_of_each(STRATEGIES[plan.strategy](signals, random), [self.corpus.documents[i].story for i in pool])
        return [pool[place] for place, _ in order]

    def _label(
        self, index: int, model: BiasModel | None, doubtful_only: bool, most: int
    ) -> tuple[BiasExample, int, int]:
        truth, given = self.corpus.documents[index].known.bias, self.gold[index].input
        scores = model.probabilities([given]).tolist() if model else [0.0] * len(truth)
        threshold = float(model.threshold) if model else 0.5
        read = (doubtful_sentences(scores, threshold, 0) if model and doubtful_only else range(len(truth)))[:most]
        labels = Labels(bias=[label if place in read else None for place, label in enumerate(truth)])
        example = BiasExample.of(given.passage, labels, self.corpus.extractions[index], QUICK.bias)
        return example, len(read), sum((scores[place] > threshold) != truth[place] for place in read)


def evaluate_active_learning(root: Path, plot: Path | None, progress: Progress) -> list[Table]:
    starter, curves = Bundle.load(STARTER, progress), {}
    for name, (telltale, read, budgets, plans) in _CORPORA.items():
        if any(root.rglob(telltale)):
            documents = [replace(d, labels=Labels(bias=d.known.bias)) for d in read(root)]  # annotators mark no spans
            replay = Replay(CrossValidation.of(documents, starter, QUICK.encoder, progress), starter, budgets)
            curves[name] = {
                str(plan): np.array([replay.curve(plan, s) for s in tracked(range(SEEDS), f"{name}: {plan}", progress)])
                for plan in plans
            }
    if not curves:
        raise SlantlabError(f"{root} holds neither BASIL nor BiasedSents.")
    if plot:
        _draw(curves, plot)
    return [_table(name, _CORPORA[name][2], runs) for name, runs in curves.items()]


def _table(corpus: str, budgets: Sequence[int], curves: dict[str, np.ndarray]) -> Table:
    """`curves` are [seeds, points, 3]."""
    goal, rows = curves[RANDOM][:, -1, 2].mean(), []
    for name, runs in curves.items():
        read, corrected, score = runs.mean(axis=0).T
        points = zip(budgets, read, score.round(1).tolist(), strict=True)
        figures = {f"{budget:,}": value for budget, sentences, value in points if sentences >= budget}
        if (reached := np.flatnonzero(score >= goal - 1e-9)).size:
            last = slice(max(reached[0] - 1, 0), reached[0] + 1)
            figures["Read"], figures["Corrected"] = (
                round(np.interp(goal, score[last], x[last])) for x in (read, corrected)
            )
        rows.append(Row(name, figures))
    note = (
        f"Average precision on held-out stories after so many sentences, as the mean of {SEEDS} seeds. Read and "
        "Corrected are the sentences that it took to reach random order's last score, where that was reached. A plan "
        "that reads only some sentences can run out of articles."
    )
    return Table(f"Active learning on {corpus}", rows, [note], 1)


def _draw(curves: dict[str, dict[str, np.ndarray]], file: Path) -> None:
    from matplotlib.figure import Figure  # takes a second, and only a plot needs it

    figure = Figure((11, 4 * len(curves)), layout="constrained")
    for row, (corpus, plans) in zip(figure.subplots(len(curves), 2, squeeze=False), curves.items(), strict=True):
        for column, (axes, label) in enumerate(zip(row, ("Sentences read", "Corrections made"), strict=True)):
            for (name, runs), marker in zip(plans.items(), "os^vD", strict=False):
                axes.plot(runs.mean(axis=0)[:, column], runs.mean(axis=0)[:, 2], marker=marker, label=name)
            axes.set(title=corpus, xlabel=label, ylabel="Average precision")
        row[0].legend()
    figure.savefig(file)

"""How the extractor, the bias model and the leaning model each learn a project's labels."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from slantlab_ml.bias import departure as bias_departure
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.train import BiasExample, anchored, new_bias_model, train_bias
from slantlab_ml.document import Document, Span
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.events import departure as extractor_departure
from slantlab_ml.events.correct import Anchored, anchor, correct_extractor
from slantlab_ml.events.model import Extractor
from slantlab_ml.leaning import departure as leaning_departure
from slantlab_ml.leaning.examples import leaning_examples, without_furniture
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.train import new_leaning_model, train_leaning
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.presets import CORRECT_BIAS, CORRECT_EXTRACTOR, CORRECT_LEANING, FOLLOW_EDGES, FRESH_BIAS, QUICK
from slantlab_ml.progress import tracked
from slantlab_ml.retrain.split import Parts
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Epoch, Schedule


def fit_extractor(
    starter: Extractor, encoder: SharedEncoder, documents: Sequence[Document], run: Run
) -> tuple[Schedule, list[Epoch]]:
    """Goes on training `starter` in place."""

    def held_as_now() -> list[Anchored]:
        random = np.random.default_rng(CORRECT_EXTRACTOR.seed)
        articles = tracked(documents, "Noting what the extractor says now", run.progress)
        return [anchor(starter, encoder, document, random) for document in articles]

    examples = held_as_now()
    if extractor_departure.depart(starter, examples, FOLLOW_EDGES, run.progress):
        examples = held_as_now()
    return CORRECT_EXTRACTOR, correct_extractor(starter, examples, CORRECT_EXTRACTOR, run)


def fit_bias(
    starter: BiasModel,
    train: Sequence[BiasExample],
    validation: Sequence[BiasExample],
    run: Run,
    *,
    afresh: bool,
    seed: int = 0,
) -> tuple[BiasModel, Schedule, list[Epoch]]:
    """Goes on training `starter` in place, or else trains a new model of its shape."""
    schedule, model = replace(FRESH_BIAS if afresh else CORRECT_BIAS, seed=seed), starter
    if afresh:
        model = new_bias_model(replace(starter.settings, reasons=False), train, schedule)
        model.threshold.copy_(starter.threshold)  # until validation articles give a better one
    else:
        bias_departure.depart(starter, train, replace(FRESH_BIAS, seed=seed), run.progress)
        train = [anchored(example, starter) for example in train]
    return model, schedule, train_bias(model, train, validation, schedule, run)


def fit_leaning(
    starter: LeaningModel,
    segment: Callable[[Document], list[Span]],
    parts: Parts,
    labels: tuple[str, ...] | None,
    run: Run,
) -> tuple[LeaningModel, Schedule, list[Epoch]]:
    """With `labels`, a new model is trained for them; without, `starter` goes on learning in place."""
    documents = [*parts.train, *parts.validation]
    if labels:
        settings, schedule = QUICK.leaning_for(len(documents), labels)
    else:
        # One label an article is little evidence: a handful would otherwise shift every other article too.
        trust = len(parts.train) / (len(parts.train) + 5)
        settings, schedule = starter.settings, replace(CORRECT_LEANING, rate=trust * CORRECT_LEANING.rate)
    # With context the encoder reads every article anyway, and then it reads them whole, as it will later.
    read = documents if settings.contextual else without_furniture(documents)
    lexicon = Lexicon(starter.encoder, settings)
    examples = leaning_examples(read, lexicon, settings, segment if settings.contextual else None, run.progress)
    train, validation = examples[: len(parts.train)], examples[len(parts.train) :]
    if labels:
        model = new_leaning_model(settings, train, schedule)
    else:
        model = starter
        leaning_departure.depart(model, train)
    return model, schedule, train_leaning(model, train, validation, schedule, run)

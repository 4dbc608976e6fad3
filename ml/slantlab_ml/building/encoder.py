"""The starter's adapters, trained with all heads together. BASIL has no part in them, so it can score them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from torch import Tensor, stack

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.model import TYPES
from slantlab_ml.bias.reasons.train import ReasonLabels, reason_loss
from slantlab_ml.bias.train import BiasExample, bias_loss, new_bias_model
from slantlab_ml.building.events import EventData
from slantlab_ml.corpora.model_labelled.bias import RatedArticle, read_rated
from slantlab_ml.discourse.segmenter import Segmenter
from slantlab_ml.document import Labels, Span
from slantlab_ml.encoder.shared import Passage, SharedEncoder
from slantlab_ml.events.correct import anchor
from slantlab_ml.events.predict import extract
from slantlab_ml.events.prepared import Prepared, prepare_all
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.presets import QUICK, RATED_BIAS, STARTER_TUNING
from slantlab_ml.progress import tracked
from slantlab_ml.training.loop import Run, fit
from slantlab_ml.training.schedule import Epoch
from slantlab_ml.tuning import objectives
from slantlab_ml.tuning.loop import Lesson, tune_encoder

_RATED_ARTICLES = 4100  # the first ones of the file; each costs over half a second of a core
_THRESHOLD = 0.3  # about half the labelling model's F1, until people's labels give a better one
_POLARITY = {"+": 1.0, "-": 0.0, ".": np.nan}


def rated_articles(root: Path) -> list[RatedArticle]:
    return list(islice(read_rated(root, "train"), _RATED_ARTICLES))


def tune_starter(
    rated: Sequence[RatedArticle],
    data: EventData,
    pretrained: SharedEncoder,
    extractor: StoryExtractor,
    segmenter: Segmenter,
    run: Run,
) -> tuple[SharedEncoder, BiasModel, list[Epoch]]:
    """The extractor goes on learning, in place. The bias model is a new one, and knows model-labelled articles only."""
    examples = [
        _example(article, pretrained, extractor)
        for article in tracked(rated, "Building the event graphs", run.progress)
    ]
    bias = _first_bias_model(examples, run)
    stories = {story.document.id: story for story in data.stories}
    random = np.random.default_rng(STARTER_TUNING.seed)

    lessons = []
    for example, reasons in tracked(examples, "Noting what the heads say now", run.progress):
        passage = example.input.passage
        wanted = [objectives.learn_bias(bias, example), objectives.learn_reasons(bias, reasons)]
        wanted += [objectives.hold_units(segmenter, passage), objectives.hold_syntax(extractor, passage)]
        story = stories.get(passage.document.id)
        if story and story.document.sentences == passage.document.sentences:
            wanted.append(objectives.learn_relations(extractor, Prepared.of(pretrained, story.example())))
        else:
            wanted.append(objectives.hold_graph(extractor, anchor(extractor, pretrained, passage.document, random)))
        lessons.append(Lesson(passage, wanted))
    others = prepare_all(pretrained, data.by_people, run.progress, implied=True)
    lessons += [Lesson(other.passage, [objectives.learn_relations(extractor, other)]) for other in others]

    encoder, history = tune_encoder(pretrained, [bias, extractor], lessons, STARTER_TUNING, run)
    bias.threshold.fill_(_THRESHOLD)
    return encoder, bias, history


def _example(
    article: RatedArticle, encoder: SharedEncoder, extractor: StoryExtractor
) -> tuple[BiasExample, ReasonLabels]:
    passage = encoder.read(article.document)
    example = BiasExample.of(passage, Labels(), extract(extractor, passage), QUICK.bias)
    chances = np.array(article.chances, dtype=np.float32)
    return replace(example, biased=chances, weights=np.ones_like(chances)), _reasons(article, passage)


def _reasons(article: RatedArticle, passage: Passage) -> ReasonLabels:
    labels, rating = ReasonLabels.unknown(passage), article.rating
    if rating.polarity:
        labels.positive[:] = [_POLARITY[mark] for mark in rating.polarity]
        loaded = labels.in_span[:, TYPES.index("lexical")]
        loaded[:] = 0
        for first, last in passage.token_ranges([Span(*span) for span in rating.loaded]):
            loaded[first:last] = 1
    return labels


def _first_bias_model(examples: Sequence[tuple[BiasExample, ReasonLabels]], run: Run) -> BiasModel:
    """A head that began at random would send the adapters noise."""
    model = new_bias_model(QUICK.bias, [example for example, _ in examples], RATED_BIAS)

    def loss(batch: list[tuple[BiasExample, ReasonLabels]], random: np.random.Generator) -> Tensor:
        reasons = [reason_loss(model, example.input.passage, labels) for example, labels in batch]
        return bias_loss(model, [example for example, _ in batch], random) + stack(reasons).mean()

    fit(model, examples, loss, None, RATED_BIAS, run, "bias model")
    return model

"""`full` retraining: the encoder's adapters learn a project's labels too."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from slantlab_ml.bias.train import BiasExample, anchored
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document, Labels
from slantlab_ml.events.correct import anchor
from slantlab_ml.events.predict import extract
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.manifest import Tuning
from slantlab_ml.presets import TUNING
from slantlab_ml.progress import tracked
from slantlab_ml.training.head import Head
from slantlab_ml.training.loop import Run
from slantlab_ml.tuning import objectives
from slantlab_ml.tuning.loop import Lesson, tune_encoder


def tuned(bundle: Bundle, judged: Sequence[Document], graphs: Sequence[Document], run: Run) -> Bundle:
    """Learns the bias labels of `judged` and the corrected edges of `graphs`, and holds every other output.

    A leaning is one label for a whole article, which is too little to shape an encoder.
    """
    with_bias = {id(document) for document in judged}
    documents = [*judged, *(document for document in graphs if id(document) not in with_bias)]
    random = np.random.default_rng(TUNING.seed)
    lessons = [
        _lesson(bundle, document, document.known if id(document) in with_bias else Labels(), random)
        for document in tracked(documents, "Noting what the heads say now", run.progress)
    ]
    learners: list[Head] = []
    if judged:
        learners.append(bundle.bias)
    if graphs:
        learners.append(bundle.extractor)
    encoder, history = tune_encoder(bundle.encoder, learners, lessons, TUNING, run)
    bundle.manifest = replace(
        bundle.manifest, adapters=Tuning(schedule=TUNING, data=bundle.manifest.name, history=history)
    )
    return bundle.on_encoder(encoder)


def _lesson(bundle: Bundle, document: Document, bias_labels: Labels, random: np.random.Generator) -> Lesson:
    passage = bundle.encoder.read(document)
    example = BiasExample.of(passage, bias_labels, extract(bundle.extractor, passage), bundle.bias.settings)
    wanted = [
        objectives.learn_bias(bundle.bias, anchored(example, bundle.bias)),
        objectives.hold_graph(bundle.extractor, anchor(bundle.extractor, bundle.encoder, document, random)),
        objectives.hold_units(bundle.segmenter, passage),
    ]
    if isinstance(bundle.extractor, StoryExtractor):
        wanted.append(objectives.hold_syntax(bundle.extractor, passage))
    if bundle.bias.settings.reasons:
        wanted.append(objectives.hold_reasons(bundle.bias, passage))
    return Lesson(passage, wanted)

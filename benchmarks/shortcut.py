"""How well explanations rank an article's units, beside reading every perturbed text from scratch.

They keep the article's division into units, which the segmenter might make otherwise once some are gone.
"""

import random
from itertools import compress

from scipy.stats import spearmanr

from benchmarks.explanations import document_of, from_scratch
from slantlab_ml.bundle import Bundle
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.corpora.hyperpartisan import read_hyperpartisan
from slantlab_ml.explain.leaning import draw_masks, regress, subject_of
from slantlab_ml.explain.levels import REMOVABLE
from slantlab_ml.manifest import STARTER
from slantlab_ml.retrain import retrain
from slantlab_ml.training.loop import Run

TRAINED_ON, EXPLAINED, SAMPLES = 200, 4, 250


def measure(options):
    documents, starter = list(read_hyperpartisan(options.data)), Bundle.load(STARTER)
    random.Random(0).shuffle(documents)
    labels = sorted({document.known.leaning for document in documents})
    own, _ = retrain(documents[:TRAINED_ON], starter, Codebook(leaning_labels=labels), "quick", "benchmark", Run())
    assert own.leaning.settings.contextual
    starter.encoder.cache = None
    unseen = [document_of(d.text) for d in documents[TRAINED_ON:] if 250 < len(d.text.split()) < 500][:EXPLAINED]
    for name, bundle in (("the starter", starter), ("a model on the encoder's states", own)):
        agreements = []
        for document in unseen:
            subject = subject_of(bundle, document)
            masks, units = draw_masks(len(subject.edus), SAMPLES, 0), list(map(document.quote, subject.edus))
            exact = from_scratch(bundle, [" ".join(compress(units, mask)) for mask in masks])
            ranked = (regress(masks, scores)[0] for scores in (REMOVABLE["edus"](subject).score(masks), exact))
            agreements.append(spearmanr(*(weights[:, exact[0].argmax()] for weights in ranked)).statistic)
        yield f"{name}: Spearman's ρ {', '.join(f'{value:.3f}' for value in agreements)}"

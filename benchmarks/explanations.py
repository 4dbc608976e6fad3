"""Every level beside stock LIME, which calls our model on each perturbed text."""

import numpy as np
import psutil
from lime.lime_text import LimeTextExplainer

from benchmarks.corpus import articles
from benchmarks.meters import metered
from slantlab_ml.bundle import Bundle
from slantlab_ml.document import Document
from slantlab_ml.explain.bias import explain_bias
from slantlab_ml.explain.explanation import MOST_SAMPLES, SAMPLES
from slantlab_ml.explain.leaning import explain_leaning, subject_of
from slantlab_ml.leaning.predict import probabilities
from slantlab_ml.manifest import STARTER
from slantlab_ml.sentences import split_sentences

# Stock LIME has neither two levels nor a tree, so those stand beside the nearest thing that it has.
STOCK_LEVEL = {"edus": "edus", "sentences": "sentences", "structure": "edus", "two-level": "words", "words": "words"}


def document_of(text):
    return Document(text=text, sentences=split_sentences(text))


def from_scratch(bundle, texts):
    documents = [document_of(text if text.strip() else ".") for text in texts]
    return np.concatenate([probabilities(bundle.leaning, [subject_of(bundle, each).units]) for each in documents])


def measure(options):
    bundle, process = Bundle.load(STARTER), psutil.Process()
    bundle.encoder.cache = None
    texts = sorted((article["text"] for article in articles(options.data, 101)), key=len)
    short, usual, long = (document_of(texts[place]) for place in (5, 50, 99))
    explain_leaning(bundle, short, "edus")  # warms up
    for name, document, samples in (("short", short, SAMPLES), ("long", long, SAMPLES), ("usual", usual, MOST_SAMPLES)):
        for level in STOCK_LEVEL:
            with metered(process) as cost:
                explain_leaning(bundle, document, level, samples)
            yield f"{level}, a {name} article of {len(document.text.split())} words, {samples:,} samples: {cost}"
    with metered(process) as cost:
        explain_bias(bundle, usual, len(usual.sentences) // 2)
    yield f"a sentence's bias: {cost}"

    def cut(spans):
        return {"split_expression": lambda _: list(map(usual.quote, spans)), "bow": False, "mask_string": ""}

    stock = {}
    for level, features in (("edus", cut(bundle.segment(usual))), ("sentences", cut(usual.sentences)), ("words", {})):
        with metered() as stock[level]:
            LimeTextExplainer(random_state=0, feature_selection="none", **features).explain_instance(
                usual.text, lambda texts: from_scratch(bundle, texts), top_labels=3, num_samples=SAMPLES
            )
    for level, peer in STOCK_LEVEL.items():
        with metered() as ours:
            explain_leaning(bundle, usual, level)
        theirs = stock[peer].seconds
        yield f"{level}: {ours.seconds:.2f} s against {theirs:.0f} s, {theirs / ours.seconds:.0f} times as fast"

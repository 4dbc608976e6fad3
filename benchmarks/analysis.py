"""Slantlab's analysis, with its feature cache off, beside the paper's two Longformer-base passes."""

import random
import time
from collections import Counter

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.document import Document
from slantlab_ml.manifest import STARTER
from slantlab_ml.sentences import split_sentences

import torch  # isort: skip  # after slantlab_ml, which sets how its threads wait
from benchmarks.corpus import articles  # isort: skip
from benchmarks.paper import BIAS_TOKENS, GRAPH_TOKENS, Longformer  # isort: skip


def measure(options):
    bundle, longformer = Bundle.load(STARTER), Longformer()
    bundle.encoder.cache = None
    raw = [Document(text=a["text"], sentences=split_sentences(a["text"])) for a in articles(options.data, 9)]
    for name, documents in (("BASIL", random.Random(0).sample(list(read_basil(options.data)), 21)), ("AllSides", raw)):
        seconds, count = Counter(), len(documents) - 1
        for turn, document in enumerate(documents):
            start = time.perf_counter()
            prediction = bundle.graph_and_bias(passage := bundle.encoder.read(document))
            analysed = time.perf_counter()
            bundle.add_leaning(passage, prediction)
            leaned = time.perf_counter()
            with torch.no_grad():
                longformer(document, GRAPH_TOKENS)
                longformer(document, BIAS_TOKENS)
            if turn:  # the first article warms up
                seconds.update(ours=analysed - start, leaning=leaned - analysed, paper=time.perf_counter() - leaned)
        words = sum(len(document.text.split()) for document in documents[1:]) / count
        yield (
            f"{count} articles of {name}, {words:.0f} words, on {bundle.bias.device}: {seconds['ours'] / count:.3f} s "
            f"against {seconds['paper'] / count:.2f} s, {seconds['paper'] / seconds['ours']:.1f} times as fast; "
            f"leaning adds {seconds['leaning'] / seconds['ours']:.0%}"
        )

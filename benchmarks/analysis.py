"""Times Slantlab's analysis, with its feature cache off, beside the paper's two Longformer-base passes."""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

from slantlab_annotations.formats.read import read_documents
from slantlab_ml.bundle import Bundle
from slantlab_ml.manifest import STARTER

import torch  # isort: skip  # after slantlab_ml, which sets how its threads wait
from paper import BIAS_TOKENS, GRAPH_TOKENS, Longformer  # isort: skip

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("paths", nargs="+", type=Path)
parser.add_argument("--articles", type=int, default=20)
options = parser.parse_args()
documents = list(read_documents(options.paths, print))
documents = random.Random(0).sample(documents, min(options.articles + 1, len(documents)))

bundle, longformer, seconds = Bundle.load(STARTER), Longformer(), Counter()
bundle.encoder.cache = None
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

count, words = len(documents) - 1, sum(len(document.text.split()) for document in documents[1:])
print(
    f"{count} articles of {words / count:.0f} words on average; {bundle.bias.device}, {torch.get_num_threads()} threads"
)
print(f"Two Longformer passes: {seconds['paper'] / count:.3f} s an article")
print(f"Graph and bias: {seconds['ours'] / count:.3f} s, {seconds['paper'] / seconds['ours']:.1f} times as fast")
print(f"Leaning adds {seconds['leaning'] / count:.3f} s, or {seconds['leaning'] / seconds['ours']:.0%}")

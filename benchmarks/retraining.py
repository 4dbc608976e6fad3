"""Times a quick retraining on cached articles, beside the paper's five epochs extrapolated from timed steps."""

import argparse
import random
import resource
import sys
import time
from pathlib import Path

from slantlab_annotations.formats.read import read_documents
from slantlab_ml.bundle import Bundle
from slantlab_ml.leaning.settings import DEFAULT_LABELS
from slantlab_ml.manifest import STARTER
from slantlab_ml.presets import PAPER
from slantlab_ml.retrain import retrain
from slantlab_ml.training.loop import Run

import torch  # isort: skip  # after slantlab_ml, which sets how its threads wait

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("paths", nargs="+", type=Path, help="articles with sentence labels, such as BASIL")
parser.add_argument("--steps", type=int, default=6)
options = parser.parse_args()
documents, starter = list(read_documents(options.paths, print)), Bundle.load(STARTER)
for document in documents:
    starter.encoder.read(document).states()

start = time.perf_counter()
retrain(documents, starter, DEFAULT_LABELS, "quick", "benchmark", Run())
ours = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"Retraining and scoring on {len(documents)} articles: {ours:.1f} s, {peak / 1e9:.1f} GB at the peak")

from paper import BIAS_TOKENS, Longformer  # noqa: E402  # after our memory is measured

longformer, steps = Longformer(), []
optimiser = torch.optim.AdamW(longformer.model.train().parameters(), 1e-5)
for document in random.Random(0).sample(documents, options.steps + 1):
    start = time.perf_counter()
    longformer(document, BIAS_TOKENS).square().mean().backward()
    optimiser.step()
    optimiser.zero_grad()
    steps.append(time.perf_counter() - start)
step, trained_on = sum(steps[1:]) / options.steps, round(0.8 * len(documents))  # the first step warms up
paper = step * trained_on * PAPER.bias_schedule.epochs
print(f"The paper's bias model: {step:.1f} s a step, so {paper:.0f} s for {trained_on} training articles")
print(f"Slantlab is {paper / ours:.0f} times as fast")

"""Retraining on cached articles, beside the paper's five epochs extrapolated from timed steps."""

import random
import time

import psutil

from slantlab_ml.bundle import Bundle
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.manifest import STARTER
from slantlab_ml.presets import PAPER
from slantlab_ml.retrain import retrain
from slantlab_ml.training.loop import Run

import torch  # isort: skip  # after slantlab_ml, which sets how its threads wait
from benchmarks.meters import metered  # isort: skip

STEPS = 6


def measure(options):
    documents, starter = list(read_basil(options.data)), Bundle.load(STARTER)
    for document in documents:
        starter.encoder.read(document).states()
    with metered(psutil.Process()) as ours:
        retrain(documents, starter, Codebook(), "quick", "benchmark", Run())
    yield f"retraining and scoring on {len(documents)} articles: {ours}"

    with metered(psutil.Process()) as full:
        retrain(documents, starter, Codebook(), "full", "benchmark", Run())
    yield f"the same in full mode: {full}"

    from benchmarks.paper import BIAS_TOKENS, Longformer  # after our memory is measured

    longformer, steps = Longformer(), []
    optimiser = torch.optim.AdamW(longformer.model.train().parameters(), 1e-5)
    for document in random.Random(0).sample(documents, STEPS + 1):
        start = time.perf_counter()
        longformer(document, BIAS_TOKENS).square().mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        steps.append(time.perf_counter() - start)
    paper = sum(steps[1:]) / STEPS * 0.8 * len(documents) * PAPER.bias_schedule.epochs  # the first step warms up
    yield f"the paper's bias model: {paper:.0f} s, {paper / ours.seconds:.0f} times as long"

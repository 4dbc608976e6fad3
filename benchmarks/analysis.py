"""Times Slantlab's analysis beside the two Longformer-base passes that Lei and Huang's pipeline needs.

    python benchmarks/analysis.py PATH... [--articles N]

Longformer has random weights, which cost the same as trained ones. Its input is neither padded to the paper's
fixed length nor followed by the paper's heads, so the ratio understates the gain. Our feature cache is off.
"""

import argparse
import random
import time
from pathlib import Path

import torch
from transformers import AutoTokenizer, LongformerConfig, LongformerModel, logging

from slantlab_annotations.formats.read import read_documents
from slantlab_ml.bundle import Bundle
from slantlab_ml.encoder.module import best_device
from slantlab_ml.manifest import STARTER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--articles", type=int, default=20)
    options = parser.parse_args()
    documents = list(read_documents(options.paths, print))
    documents = random.Random(0).sample(documents, min(options.articles, len(documents)))

    logging.set_verbosity_error()
    bundle = Bundle.load(STARTER)
    bundle.encoder.cache = None
    tokenizer = AutoTokenizer.from_pretrained(bundle.encoder.spec.name)  # Longformer uses RoBERTa's vocabulary
    config = LongformerConfig(vocab_size=50265, max_position_embeddings=4098, attention_window=512, type_vocab_size=1)
    longformer = LongformerModel(config).eval().to(best_device())

    @torch.no_grad()
    def two_passes(document) -> None:
        for limit in (2048, 2550):  # where the paper cuts an article, for the graph and for bias
            ids = tokenizer(document.text, truncation=True, max_length=limit, return_tensors="pt").input_ids
            longformer(ids.to(best_device())).last_hidden_state.cpu()

    seconds = {"Slantlab": 0.0, "Longformer": 0.0}
    for turn, document in enumerate([documents[-1], *documents]):
        for name, work in zip(seconds, (bundle.analyze, two_passes), strict=True):
            start = time.perf_counter()
            work(document)
            seconds[name] += (time.perf_counter() - start) * bool(turn)  # the first turn warms up

    words = sum(len(document.text.split()) for document in documents) / len(documents)
    print(
        f"{len(documents)} articles of {words:.0f} words on average; {best_device()}, {torch.get_num_threads()} threads"
    )
    for name, total in seconds.items():
        print(f"{name}: {total / len(documents):.3f} s an article")
    print(f"Slantlab is {seconds['Longformer'] / seconds['Slantlab']:.1f} times as fast")


if __name__ == "__main__":
    main()

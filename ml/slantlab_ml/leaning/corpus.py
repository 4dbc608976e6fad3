"""Training the leaning model on a public corpus, the same way for the starter and for its evaluation."""

from collections import Counter
from pathlib import Path

from slantlab_ml.corpora.allsides import read_allsides
from slantlab_ml.document import Document
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.leaning.examples import LeaningExample, leaning_examples, unseen_outlets, without_furniture
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.outlets import outlet_of
from slantlab_ml.progress import Progress

_PER_OUTLET, _PER_UNSEEN_OUTLET = 1000, 40  # more from the largest outlets only teaches their house style


def allsides_for_training(root: Path) -> list[Document]:
    """Its own validation part is mostly one outlet, so it is pooled with the training part and split afresh."""
    return [document for split in ("train", "valid") for document in read_allsides(root, split)]


def by_outlet(
    documents: list[Document], encoder: SharedEncoder, settings: LeaningSettings, progress: Progress
) -> tuple[list[LeaningExample], list[LeaningExample]]:
    """Training examples, and validation examples from other outlets."""
    lexicon = Lexicon(encoder, settings.glove)
    seen: Counter[str] = Counter()
    kept = []
    for document in documents:
        seen[outlet := outlet_of(document)] += 1
        if seen[outlet] <= _PER_OUTLET:
            kept.append(document)
    examples = leaning_examples(without_furniture(kept), lexicon, settings, None, progress)
    return unseen_outlets(examples, _PER_UNSEEN_OUTLET)

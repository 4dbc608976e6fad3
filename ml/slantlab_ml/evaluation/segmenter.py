"""EDU starts on GUM's test part, from plain text."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.gum import Segmented, read_gum
from slantlab_ml.discourse.rules import segment_by_rule
from slantlab_ml.document import Document, Span
from slantlab_ml.evaluation.bootstrap import f1_row
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.manifest import STARTER
from slantlab_ml.progress import Progress, tracked


def evaluate_gum(root: Path, progress: Progress) -> list[Table]:
    test, starter = list(read_gum(root, "test")), Bundle.load(STARTER, progress)

    def row(name: str, segment: Callable[[Document], list[Span]], texts: list[Segmented]) -> Row:
        counts = [
            (len(found & set(text.starts)), len(found), len(text.starts))
            for text in tracked(texts, name, progress)
            for found in [{unit.start for unit in segment(text.document)}]
        ]
        return f1_row(name, np.array([counts]))

    presplit = [Segmented(replace(t.document, sentences=t.gold_sentences), t.gold_sentences, t.starts) for t in test]
    rows = [
        row("Sentence starts alone", lambda document: document.sentences, test),
        row("Rules", segment_by_rule, test),
        row("Segmenter", starter.segment, test),
        row("Segmenter, given the corpus's sentences", starter.segment, presplit),
    ]
    return [Table("GUM test part: where discourse units start", rows, ["Intervals resample whole documents."])]

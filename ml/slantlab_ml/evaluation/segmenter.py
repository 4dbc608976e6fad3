"""EDU starts and events' phrases on GUM's test part, from plain text."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.gum import Segmented, read_gum
from slantlab_ml.discourse.rules import segment_by_rule
from slantlab_ml.document import Document, Span
from slantlab_ml.evaluation.bootstrap import f1_row
from slantlab_ml.evaluation.table import Row, Table, percent
from slantlab_ml.events.phrases import phrases
from slantlab_ml.events.predict import extract, parse
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.manifest import STARTER
from slantlab_ml.metrics import Score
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

    presplit = [dataclasses.replace(t, document=replace(t.document, sentences=t.gold_sentences)) for t in test]
    rows = [
        row("Sentence starts alone", lambda document: document.sentences, test),
        row("Rules", segment_by_rule, test),
        row("Segmenter", starter.segment, test),
        row("Segmenter, given the corpus's sentences", starter.segment, presplit),
    ]
    units = Table("GUM test part: where discourse units start", rows, ["Intervals resample whole documents."])
    return [units, _phrases(starter, test, progress)]


def _phrases(starter: Bundle, texts: list[Segmented], progress: Progress) -> Table:
    """The phrases from the parser's trees, beside those that the same rules make from people's."""
    arcs, same, counts = [], [], []
    for text in tracked(texts, "Parsing", progress):
        passage = starter.encoder.read(text.document)
        assert isinstance(starter.extractor, StoryExtractor)
        ours, theirs = parse(starter.extractor, starter.extractor.read([passage]), passage), text.trees
        arcs += [
            (ours.heads[word], ours.relations[word]) == (theirs.heads[word], theirs.relations[word])
            for word in range(len(ours.words))
        ]
        events = extract(starter.extractor, passage).graph.events
        for pair in zip(phrases(text.document, ours, events), phrases(text.document, theirs, events), strict=True):
            found, wanted = (Counter(text.document.phrase(phrase).split()) for phrase in pair)
            same.append(found == wanted)
            counts.append(((found & wanted).total(), found.total(), wanted.total()))
    rows = [
        Row("Words with the right head and relation", {"Right": round(100 * float(np.mean(arcs)), 2)}),
        Row("Phrases that are the same", {"Right": round(100 * float(np.mean(same)), 2)}),
        Row("The words of the phrases", percent(Score.of_counts(*np.sum(counts, axis=0)))),
    ]
    return Table("GUM test part: the parser behind the events' phrases", rows)

"""What a leaning model does besides being right or wrong: the shape of its trees, and what house style does to it."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import astuple, replace

from slantlab_ml.document import Document, Span
from slantlab_ml.evaluation.restylings import RESTYLINGS
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.leaning.examples import LeaningExample, leaning_examples
from slantlab_ml.leaning.model import LeaningModel
from slantlab_ml.leaning.predict import leaning_and_tree, probabilities
from slantlab_ml.leaning.tree import shape_of
from slantlab_ml.progress import silent
from slantlab_ml.sentences import split_sentences

Segment = Callable[[Document], list[Span]]
_SAMPLE = 300
_RESTYLED = 100  # fewer, since the encoder reads every copy
MASTHEADS: dict[str, Callable[[str], str]] = {
    "(CNN)": lambda text: f"(CNN) {text}",
    "Fox News": lambda text: f"Fox News\n\n{text}\n\nFox News contributed to this report.",
    "newsletter footer": lambda text: (
        f"{text}\n\nSign up for our newsletter to get the day's top stories in your inbox."
    ),
    "a masthead that no rule knows": lambda text: f"(Harbour Courier) {text}\n\nHelp keep local journalism alive.",
}


def shape_table(model: LeaningModel, examples: Sequence[LeaningExample]) -> Table:
    shapes = [astuple(shape_of(leaning_and_tree(model, example.units)[1])) for example in examples[:_SAMPLE]]
    means = dict(
        zip(("Height", "Depth", "Leaves", "Arc length"), np.mean(shapes, axis=0).round(2).tolist(), strict=True)
    )
    row = Row("Mean", means, published={"height": 6.36, "leaves": 0.87, "arc length": 0.35})
    return Table(
        f"Trees of {len(shapes)} test articles", [row], ["Height counts distinct heads, as the paper's tools do."]
    )


def masthead_table(models: dict[str, LeaningModel], documents: Sequence[Document]) -> Table:
    sample = documents[:_SAMPLE]

    rows = []
    for name, model in models.items():
        plain = _leanings(model, sample, str)
        for masthead, change in MASTHEADS.items():
            marked = _leanings(model, sample, change)
            moved, flipped = np.abs(marked - plain).max(axis=1), marked.argmax(axis=1) != plain.argmax(axis=1)
            figures = {"Mean move": moved.mean(), "Largest move": moved.max(), "Labels changed": flipped.mean()}
            rows.append(Row(f"{name}: {masthead}", {key: round(100 * float(x), 2) for key, x in figures.items()}))
    note = "A move is the largest change in any label's probability, in points. Units come from rules here."
    return Table(f"Adding a masthead to {len(sample)} test articles", rows, [note])


def restyling_table(model: LeaningModel, segment: Segment, documents: Sequence[Document]) -> Table:
    sample, rows = documents[:_RESTYLED], []
    plain = _leanings(model, sample, str, segment)
    for name, change in RESTYLINGS.items():
        changed = [place for place, document in enumerate(sample) if change(document.text) != document.text]
        if changed:
            shift = _leanings(model, [sample[place] for place in changed], change, segment) - plain[changed]
            moved = 100 * np.abs(shift[:, -1] - shift[:, 0])
            figures = {"Articles": len(changed), "Mean move": moved.mean(), "Largest move": moved.max()}
            rows.append(Row(name, {column: round(float(value), 1) for column, value in figures.items()}))
    note = "A move is the change in P(right) - P(left), in points, where the text changed."
    return Table(f"Restyling {len(sample)} test articles", rows, [note], 1)


def _leanings(
    model: LeaningModel, documents: Sequence[Document], change: Callable[[str], str], segment: Segment | None = None
) -> np.ndarray:
    changed = [replace(d, text=text, sentences=split_sentences(text)) for d in documents for text in [change(d.text)]]
    examples = leaning_examples(changed, model.lexicon(), model.settings, segment, silent)
    return probabilities(model, [example.units for example in examples])

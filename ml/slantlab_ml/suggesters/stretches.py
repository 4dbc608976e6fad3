"""An article in stretches that a model can read at once, and its answers put together again."""

import math
from collections.abc import Sequence

from slantlab_ml.codebook.variables import Variable
from slantlab_ml.document import Document


def stretches_of(document: Document, longest: int, most_sentences: int) -> list[list[int]]:
    """The content's sentences, in runs of about equal length. One sentence is never cut."""
    content = document.content_sentences
    lengths = [length_of(document, [index]) for index in content]
    count = max(math.ceil(sum(lengths) / longest), math.ceil(len(content) / most_sentences))
    share = sum(lengths) / count
    stretches: list[list[int]] = [[]]
    filled = 0
    for index, length in zip(content, lengths, strict=True):
        is_full = filled >= share or filled + length > longest or len(stretches[-1]) == most_sentences
        if stretches[-1] and is_full:
            stretches.append([])
            filled = 0
        stretches[-1].append(index)
        filled += length
    return stretches


def length_of(document: Document, sentences: Sequence[int]) -> int:
    return sum(document.sentences[index].end - document.sentences[index].start for index in sentences)


def for_the_article(variable: Variable, parts: Sequence[tuple[int, dict[str, float]]]) -> dict[str, float]:
    """From each stretch's length and probabilities. Where several options can hold, one stretch is enough for each."""
    options = parts[0][1]
    if not variable.rules.is_exclusive:
        return {option: max(row[option] for _, row in parts) for option in options}
    total = sum(length for length, _ in parts)
    return {option: round(sum(length * row[option] for length, row in parts) / total, 4) for option in options}

"""From a flagged sentence to its reason."""

import numpy as np
import torch

from slantlab_ml.bias.inputs import Floats
from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.model import TYPES
from slantlab_ml.bias.reasons.targets import Candidates
from slantlab_ml.document import Reason, Span
from slantlab_ml.encoder.shared import Passage

_LEAST_FOR_LEXICAL = 0.4  # it is the rarer type, and at a half it would seldom be said
_LEAST_FOR_A_TARGET = 0.5  # below this probability, nobody is named
_SHARE_OF_THE_PEAK = 0.4  # the cut-off for a word of the span, as a share of the sentence's highest probability


@torch.no_grad()
def reasons_for(model: BiasModel, passage: Passage, sentences: list[int]) -> list[Reason]:
    """One for each of these sentences, or none at all from a model that has not learnt them."""
    if not (model.settings.reasons and sentences):
        return []
    states, candidates = model.read([passage]), Candidates.of(passage)
    logits = model.describer(states, model.tensor([passage.sentence_ranges]))
    in_span = logits.in_span.sigmoid().cpu().numpy()
    reasons = []
    for sentence, by_name in zip(sentences, model.target_finder(states, passage, candidates, sentences), strict=True):
        kind = TYPES[0] if logits.lexical[sentence].sigmoid() > _LEAST_FOR_LEXICAL else TYPES[1]
        words = _likeliest_words(passage, sentence, in_span[:, TYPES.index(kind)])
        is_sure = len(by_name) and by_name.max() >= _LEAST_FOR_A_TARGET
        target = candidates.names.shown[int(by_name.argmax())] if is_sure else None
        reasons.append(
            Reason(words.start, words.end, kind, "positive" if logits.positive[sentence] > 0 else "negative", target)
        )
    return reasons


def _likeliest_words(passage: Passage, sentence: int, in_span: Floats) -> Span:
    """The run of tokens that gains most over the cut-off, widened to whole words."""
    first, last = passage.sentence_ranges[sentence]
    chances = in_span[first:last]
    totals = np.append(0, np.cumsum(chances - _SHARE_OF_THE_PEAK * chances.max()))
    stop = int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax()) + 1
    begin = int(totals[:stop].argmin())
    start, end = int(passage.tokens.offsets[first + begin, 0]), int(passage.tokens.offsets[first + stop - 1, 1])

    text, bounds = passage.document.text, passage.document.sentences[sentence]
    while start > bounds.start and text[start - 1 : start + 1].isalnum():
        start -= 1
    while end < bounds.end and text[end - 1 : end + 1].isalnum():
        end += 1
    return Span(start, end) if start < end else bounds

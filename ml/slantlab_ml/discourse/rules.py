"""Discourse units by rule, for training sets too large to pass through the encoder."""

import re

from slantlab_ml.discourse.segmenter import units_from
from slantlab_ml.document import Document, Span

_CUE = re.compile(
    r"""(?<=[;:—–)]\ )\S
    | (?<=\ )\(
    | (?<=,["”]\ )\S
    | (?<=\ )(?:who|which|because|when|while|if|although|though|unless|until|where|but|whose|after|before)\b
    | (?<=\ )that(?=\ (?:the|a|he|she|it|they|we|you|is|was|are|were|has|have|had|would|will|could|can|there)\b)
    | (?<=,\ )(?:and|so|as|or|according|\w{3,}ing)\b
    | (?:(?<=\ said\ )|(?<=\ says\ )|(?<=\ think\ ))\w""",
    re.VERBOSE,
)
_SHORTEST = 12  # characters


def segment_by_rule(document: Document) -> list[Span]:
    starts = [0]
    for cue in _CUE.finditer(document.text):
        if cue.start() - starts[-1] >= _SHORTEST:
            starts.append(cue.start())
    return units_from(document, starts)

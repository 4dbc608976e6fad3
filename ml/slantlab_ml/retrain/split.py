"""Which labelled articles train a head, and which choose its epoch and its calibration."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from slantlab_ml.codebook.variables import BIAS
from slantlab_ml.document import Document

LEAST_FOR_VALIDATION = 40  # articles labelled without suggestions


@dataclass
class Parts:
    train: list[Document]
    validation: list[Document]


def replaces_starter(documents: Sequence[Document], seen: set[str]) -> bool:
    """A project that holds most of the starter's own data gains nothing from it, and could not be scored with it."""
    return 2 * len(seen & {document.wording_digest for document in documents}) > len(seen)


def split(documents: Sequence[Document], seen: set[str], variable: str = BIAS) -> Parts:
    """Set an eighth of the stories aside, once there are enough.

    A story is eligible only if nobody saw a suggestion for any of its articles, since people lean towards them,
    if no machine gave their answers, and if none is among those `seen` by the model that training starts from.
    """
    digests = [document.wording_digest for document in documents]
    stories = [document.story or digest for document, digest in zip(documents, digests, strict=True)]
    swayed = {
        story
        for story, digest, document in zip(stories, digests, documents, strict=True)
        if digest in seen
        or document.known.is_taught(variable)
        or any(made.suggestions_shown for made in document.annotations)
    }
    aside = [s not in swayed and int.from_bytes(hashlib.sha256(s.encode()).digest()) % 8 == 0 for s in stories]
    texts = {digest for digest, chosen in zip(digests, aside, strict=True) if chosen}  # one text may have two stories
    parts = Parts([], [])
    for document, digest in zip(documents, digests, strict=True):
        (parts.validation if digest in texts else parts.train).append(document)
    enough = sum(story not in swayed for story in stories) >= LEAST_FOR_VALIDATION
    return parts if enough and parts.train and _varied(parts.validation) else Parts(list(documents), [])


def _varied(documents: Sequence[Document]) -> bool:
    """Whether the labels differ at all, without which they cannot calibrate."""
    bias = {label for document in documents for label in document.known.bias} - {None}
    return len(bias) > 1 or len({document.known.leaning for document in documents} - {None}) > 1

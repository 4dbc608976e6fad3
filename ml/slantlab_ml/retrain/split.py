import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from slantlab_ml.document import Document

LEAST_FOR_HOLDING_OUT = 40  # articles labelled without suggestions


@dataclass
class Parts:
    train: list[Document]
    validation: list[Document]
    test: list[Document]

    @property
    def held_out(self) -> list[Document]:
        return [*self.validation, *self.test]


def replaces_starter(documents: Sequence[Document], seen: set[str]) -> bool:
    """A project that holds most of the starter's own data gains nothing from it, and could not be scored with it."""
    return 2 * len(seen & {document.wording_digest for document in documents}) > len(seen)


def split(documents: Sequence[Document], seen: set[str]) -> Parts:
    """Hold out a tenth of the stories to choose on and a tenth to score on, once there are enough.

    A story is eligible only if nobody saw a suggestion for any of its articles, since people lean towards them,
    and if none is among those `seen` by the model that training starts from.
    """
    digests = [document.wording_digest for document in documents]
    stories = [document.story or digest for document, digest in zip(documents, digests, strict=True)]
    swayed = {
        story
        for story, digest, document in zip(stories, digests, documents, strict=True)
        if digest in seen or any(made.suggestions_shown for made in document.annotations)
    }
    parts = Parts([], [], [])
    for story, document in zip(stories, documents, strict=True):
        tenth = None if story in swayed else int.from_bytes(hashlib.sha256(story.encode()).digest()) % 10
        (parts.validation if tenth == 0 else parts.test if tenth == 1 else parts.train).append(document)
    texts = {document.wording_digest for document in parts.held_out}  # one text may be filed under two stories
    parts.train = [document for document in parts.train if document.wording_digest not in texts]
    enough = sum(story not in swayed for story in stories) >= LEAST_FOR_HOLDING_OUT
    if enough and parts.train and _varied(parts.validation) and _varied(parts.test):
        return parts
    return Parts(list(documents), [], [])


def _varied(documents: Sequence[Document]) -> bool:
    """Whether the labels differ at all, without which they can neither calibrate nor score."""
    bias = {label for document in documents for label in document.known.bias} - {None}
    return len(bias) > 1 or len({document.known.leaning for document in documents} - {None}) > 1

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

ROOT = -1  # the head of a tree's first unit
DEFAULT_LABELS = ("left", "center", "right")
_FEWEST_WORDS = 50
_CLEAR_CHANCE, _CLEAR_LEAD = 0.5, 0.2
NO_CLEAR_LEANING = "No clear leaning."


class LeaningSettings(Struct, frozen=True, kw_only=True):
    labels: tuple[str, ...] = DEFAULT_LABELS
    outlets: tuple[str, ...] = ()  # those that the adversary tries to name

    # The paper's model; its ablations are these switches.
    units: Literal["edus", "sentences"] = "edus"
    tree: Literal["learnt", "frozen", "none"] = "learnt"
    adversary: float = 0.2  # the strength of its reversed gradient
    percolation: int = 1
    root_share: float = 1.0  # of the pooling that goes by the root marginals; the rest weighs all units alike
    locality: float = 0.07  # a preference for near heads, without which every unit hangs from one hub

    content_only: bool = False  # house style is taken out of the words
    unit_labels: float = 0.0  # the weight of the loss on the side that each unit helps, where that is known
    linear: bool = True  # a ridge regression on the whole vocabulary stands beside the network
    own_terms: bool = False  # a second one, on a project's vocabulary, is added to the starter's
    direct: bool = True  # a unit's own vector also reaches the classifier, which is then linear
    contextual: bool = False  # also read the encoder's states of each unit
    glove: str | None = None  # a file of word vectors, in place of the encoder's own table
    unit_lstm: bool = False
    word_width: int = 32
    semantic_width: int = 32
    structure_width: int = 16
    dropout: float = 0.2
    sampled_units: int | None = 96  # per article and training step


def is_clear(chances: Iterable[float]) -> bool:
    """Whether one label is likelier than not, and well ahead of the next."""
    first, second, *_ = sorted([*chances, 0.0], reverse=True)
    return first >= _CLEAR_CHANCE and first - second >= _CLEAR_LEAD


def too_short(text: str) -> str | None:
    """Why a text gets no leaning, if it does not."""
    enough = len(text.split(maxsplit=_FEWEST_WORDS)) >= _FEWEST_WORDS
    return None if enough else f"The text is too short to judge its leaning: that takes {_FEWEST_WORDS} words."

from typing import Literal

from msgspec import Struct

DEFAULT_LABELS = ("left", "center", "right")
FEWEST_WORDS = 50  # below this, a text is too short to judge


class LeaningSettings(Struct, frozen=True, kw_only=True):
    labels: tuple[str, ...] = DEFAULT_LABELS
    outlets: tuple[str, ...] = ()  # those that the adversary tries to name

    # The paper's model; its ablations are these switches.
    units: Literal["edus", "sentences"] = "edus"
    tree: Literal["learnt", "frozen", "none"] = "learnt"
    adversary: float = 0.2  # the strength of its reversed gradient
    percolation: int = 1
    locality: float = 0.07  # a preference for near heads, without which every unit hangs from one hub

    direct: bool = True  # a unit's own vector also reaches the classifier, which is then linear
    contextual: bool = False  # also read the encoder's states of each unit
    glove: str | None = None  # a file of word vectors, in place of the encoder's own table
    unit_lstm: bool = False
    word_width: int = 32
    semantic_width: int = 32
    structure_width: int = 16
    phrase_buckets: int = 2**18  # rows of a learnt table for words and word pairs
    dropout: float = 0.2
    sampled_units: int | None = 96  # per article and training step

from msgspec import Struct

TRIGGER = "trigger"
MAIN, ON_TIMELINE = ROLES = ("main", "on timeline")  # what an event can be to its story


class StorySettings(Struct, frozen=True, kw_only=True):
    event_width: int = 192
    token_width: int = 64
    pair_width: int = 128
    shortlist: int = 7  # pairs for each event that get a close reading
    dropout: float = 0.15  # of the encoder's states
    inner_dropout: float = 0.05


class ExtractorSettings(Struct, frozen=True, kw_only=True):
    trigger_width: int = 256
    token_lstm: bool = False
    dropout: float = 0.45
    # "corpus/task" for each corpus whose makers drew the line elsewhere than the model should when it predicts.
    conventions: tuple[str, ...] = ()
    convention_weight: float = 1.0  # in the loss, of the relations of a corpus with a convention of its own
    temporal_weight: float = 1.0  # in the loss, beside the other families
    sampled_pairs: int | None = 384  # per article and training step; None takes them all
    story: StorySettings | None = None  # reads an article's events together

    # Without `story`, each pair is read alone, as in the paper.
    event_width: int | None = 192  # None keeps the encoder's own vectors
    pair_widths: tuple[int, ...] = (192,)
    context_width: int = 48  # of the words between two events; 0 leaves out every feature beyond the paper's

from msgspec import Struct

TRIGGER = "trigger"


class ExtractorSettings(Struct, frozen=True, kw_only=True):
    trigger_width: int = 256
    event_width: int | None = 192  # None keeps the encoder's own vectors
    pair_widths: tuple[int, ...] = (192,)
    context_width: int = 48  # of the words between two events; 0 leaves out every feature beyond the paper's
    token_lstm: bool = False
    dropout: float = 0.45
    sampled_pairs: int | None = 384  # per article and training step; None takes them all
    # "corpus/task" for each corpus whose makers drew the line elsewhere than the model should when it predicts.
    conventions: tuple[str, ...] = ()

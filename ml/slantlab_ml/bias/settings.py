from msgspec import Struct

from slantlab_ml.relations import FAMILIES


class BiasSettings(Struct, frozen=True, kw_only=True):
    # The paper's model; its baselines and ablations are these switches.
    graph: bool = True
    soft_labels: bool = True
    appended_probabilities: bool = False
    families: tuple[str, ...] = tuple(FAMILIES)

    central_events: bool = False  # also reads how near each sentence is to the story's main events
    reasons: bool = False  # also says what each flag found
    word_width: int = 128  # 0 reads a sentence as the paper does, from its first token alone
    sentence_width: int = 32
    graph_width: int = 32
    token_lstm: bool = False
    dropout: float = 0.2
    span_weight: float = 6.0  # of the loss on which words lie in a biased span
    neighbours: int | None = 6  # per event and channel
    sampled_pairs: int | None = 64  # per article and training step

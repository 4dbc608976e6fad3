"""What an explanation holds. The web process reads this, so it must not import torch."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from slantlab_ml.document import Span

Level = Literal[
    "edus", "sentences", "two-level", "words", "content-words", "entities", "markers", "structure", "random"
]
LEVELS: tuple[Level, ...] = get_args(Level)
DEFAULT_LEVEL: Level = "edus"
SAMPLES, FEWEST_SAMPLES, MOST_SAMPLES = 1000, 50, 10_000
SCORES = "scores"  # the level that only scores the sentences again
BIAS, BIASED = "bias", "biased"  # the level and the one class of a sentence's explanation


class Feature(Struct, omit_defaults=True):
    """`saliency` is how much its presence adds to each class's probability."""

    kind: Literal["word", "phrase", "unit", "sentence", "arc", "edge"]
    spans: list[Span]  # every occurrence; for an arc its dependent, then any head; for an edge its two events
    saliency: dict[str, float] = {}
    text: str = ""
    type: str = ""  # of an edge


class Explanation(Struct, kw_only=True):
    level: str
    model: str
    probabilities: dict[str, float]
    features: list[Feature]
    note: str | None = None  # why there are no features
    sentence: int | None = None
    scores: list[float] = []  # of every sentence, under the corrected graph
    samples: int = 0
    seed: int = 0
    fit: float | None = None  # the share of the samples' variance that the saliencies account for

    @property
    def likeliest(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    def quoting(self, text: str) -> "Explanation":
        """With each feature's wording, from the text as this reader may see it."""

        def wording(feature: Feature) -> str:
            first, *others = (text[span.start : span.end] for span in feature.spans)
            return f"{first} {feature.type.replace('_', ' ')} {others[0]}" if feature.type else first

        return replace(self, features=[replace(feature, text=wording(feature)) for feature in self.features])

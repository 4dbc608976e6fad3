"""The settings of each way to train."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from slantlab_ml.bias.settings import BiasSettings
from slantlab_ml.encoder.spec import EncoderSpec
from slantlab_ml.events.settings import TRIGGER, ExtractorSettings, StorySettings
from slantlab_ml.leaning.settings import LeaningSettings
from slantlab_ml.relations import FAMILIES
from slantlab_ml.training.schedule import Schedule

Mode = Literal["quick", "full"]
FEW_ARTICLES = 3000


class Preset(Struct, frozen=True):
    """How to train new heads."""

    encoder: EncoderSpec
    extractor: ExtractorSettings
    extractor_schedule: Schedule
    bias: BiasSettings
    bias_schedule: Schedule
    leaning: LeaningSettings
    leaning_schedule: Schedule
    tuning: Schedule | None = None  # of the adapters, once the heads have learnt on the encoder as it is

    def leaning_for(self, articles: int, labels: tuple[str, ...]) -> tuple[LeaningSettings, Schedule]:
        """A few articles cannot teach a vocabulary, and a great many take too long to pass through the encoder."""
        settings = replace(self.leaning, labels=labels)
        if articles > FEW_ARTICLES or not settings.linear:
            return settings, self.leaning_schedule
        # The starter's wider network and its labels on units need thousands of articles too.
        return LeaningSettings(labels=labels, glove=settings.glove, contextual=True), FEW_LEANINGS


# Predictions follow the corpora that are not listed: EMONA's triggers, and the model-labelled articles' relations.
_CONVENTIONS = (
    *(f"{corpus}/{TRIGGER}" for corpus in ("ecb", "maven", "causal-timebank")),
    *(f"{corpus}/coreference" for corpus in ("ecb", "hieve")),
    "hieve/subevent",
    *(f"{corpus}/temporal" for corpus in ("matres", "tb-dense", "narrativetime")),
    *(f"{corpus}/causal" for corpus in ("meci", "storyline", "causal-timebank")),
    *(f"{corpus}/{family}" for corpus in ("maven", "maven-pairs") for family in FAMILIES),
)

QUICK = Preset(
    EncoderSpec(),
    ExtractorSettings(
        conventions=_CONVENTIONS,
        convention_weight=0.25,
        temporal_weight=0.15,
        story=StorySettings(),
        sampled_pairs=None,
    ),
    Schedule(epochs=6, batch=4, rate=1.2e-3, weight_decay=0.05, warmup=0.05),
    BiasSettings(reasons=True),
    Schedule(epochs=5, batch=4, rate=2e-3, weight_decay=2.0),
    LeaningSettings(content_only=True, unit_labels=5.0, root_share=0.1, word_width=96, semantic_width=48),
    Schedule(epochs=8, batch=32, rate=3e-3, weight_decay=0.1),
)
TUNING = Schedule(
    epochs=1, batch=2, pieces=2, rate=1e-4, adapter_rate=3e-4, weight_decay=0.0, dropout=False, least_steps=40
)
FULL = replace(QUICK, tuning=TUNING)
PAPER = Preset(
    EncoderSpec("allenai/longformer-base-4096", layers=None, window=4096, int8=False, sentence_markers=True),
    ExtractorSettings(
        trigger_width=768,
        event_width=None,
        pair_widths=(768, 256),
        context_width=0,
        token_lstm=True,
        dropout=0.0,
        sampled_pairs=None,
    ),
    Schedule(epochs=5, batch=1, rate=1e-4, encoder_rate=1e-5, patience=5, seed=42),
    BiasSettings(
        word_width=0,
        sentence_width=768,
        graph_width=768,
        token_lstm=True,
        dropout=0.0,
        neighbours=None,
        sampled_pairs=None,
    ),
    Schedule(epochs=5, batch=1, rate=2e-5, encoder_rate=1e-5, warmup=0.0, patience=5, seed=42),
    LeaningSettings(
        adversary=0.7,
        locality=0.0,
        linear=False,
        direct=False,
        glove="glove.6B.300d.txt",
        unit_lstm=True,
        semantic_width=200,
        structure_width=200,
        dropout=0.5,
        sampled_units=None,
    ),
    Schedule(epochs=10, batch=8, rate=0.01, weight_decay=0.0, adagrad=True, patience=10, seed=1),
)
RATED_BIAS = Schedule(epochs=1, batch=4, rate=2e-3, weight_decay=0.5)
STARTER_TUNING = Schedule(epochs=1, batch=3, rate=2e-4, adapter_rate=5e-4, warmup=0.03)
BASIL_BIAS = Schedule(epochs=3, batch=4, rate=1e-3, weight_decay=1.0)
REASONS_SCHEDULE = Schedule(epochs=4, batch=2, rate=1.5e-3, weight_decay=0.5)
PARSER_SCHEDULE = Schedule(epochs=20, batch=1, rate=2e-3, weight_decay=0.05)
SEGMENTER_SCHEDULE = Schedule(epochs=12, batch=2, rate=2e-3, weight_decay=0.1)
BASELINE_SCHEDULE = Schedule(epochs=15, batch=4, rate=1e-4, encoder_rate=1e-4)
PRESETS = {"quick": QUICK, "full": FULL, "paper": PAPER}

# How a trained head goes on learning from a project's labels: gently, so that it keeps what it knew.
CORRECT_EXTRACTOR = Schedule(epochs=3, batch=4, rate=2e-4, weight_decay=0.0, dropout=False, least_steps=30)
CORRECT_BIAS = Schedule(epochs=4, batch=4, rate=3e-4, weight_decay=0.0, least_steps=30)
FEW_LEANINGS = Schedule(epochs=4, batch=16, rate=4e-4, weight_decay=0.1, least_steps=100)
FOLLOW_EDGES = Schedule(epochs=3, batch=4, rate=1e-3, weight_decay=0.0, dropout=False, least_steps=30)
FRESH_BIAS = replace(QUICK.bias_schedule, least_steps=80)
CORRECT_LEANING = Schedule(epochs=2, batch=4, rate=2e-4, weight_decay=0.0, least_steps=30)

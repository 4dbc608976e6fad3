"""A project's settings. The settings page and the API's description are made from this class."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from slantlab_ml.leaning.settings import DEFAULT_LABELS

LONGEST_LABEL, MOST_LABELS = 40, 12


def _about(section: str, title: str, description: str = "") -> Meta:
    return Meta(title=title, description=description, extra={"section": section})


_Share = Meta(ge=0, le=1)


class Settings(Struct, kw_only=True, forbid_unknown_fields=True):
    goal: Annotated[
        Literal["train", "measure"],
        _about("Study", "Goal", "Train serves what teaches the model most. Measure serves a blind random sample."),
    ] = "train"
    stratify_by: Annotated[
        str,
        Meta(max_length=100),
        _about("Study", "Stratify the sample by", "source, year, month or a metadata column. Fixed once drawn."),
    ] = "source"
    overlap: Annotated[int, Meta(ge=1, le=50), _about("Study", "People for an article with overlap")] = 2
    overlap_share: Annotated[float, _Share, _about("Study", "Share of articles with overlap")] = 0.2
    blind_share: Annotated[
        float, _Share, _about("Study", "Share of articles without suggestions", "This measures the anchoring gap.")
    ] = 0.15
    held_out_share: Annotated[
        float,
        Meta(ge=0, le=0.5),
        _about("Study", "Share of articles held out", "Half for development, half for the test. Fixed once drawn."),
    ] = 0.2
    gold_share: Annotated[
        float, Meta(ge=0, le=0.5), _about("Study", "Share of hidden gold checks", "Once there are gold articles.")
    ] = 0.05
    licence: Annotated[str, Meta(max_length=500), _about("Study", "Licence of the labels", "For dataset cards.")] = ""

    ask_bias: Annotated[bool, _about("Annotators", "Ask whether each sentence is biased")] = True
    ask_leaning: Annotated[bool, _about("Annotators", "Ask for the article's leaning")] = True
    leaning_labels: Annotated[
        list[Annotated[str, Meta(max_length=LONGEST_LABEL)]],
        _about("Annotators", "Leaning labels", "With commas between. Others than the starter's need a retraining."),
    ] = field(default_factory=lambda: list(DEFAULT_LABELS))
    ask_details: Annotated[bool, _about("Annotators", "Ask for the biased span, its type, target and polarity")] = False
    graph_review: Annotated[bool, _about("Annotators", "Offer the event graph for review")] = True
    show_outlet: Annotated[
        bool,
        _about("Annotators", "Show the outlet", "Otherwise its name is blacked out, so that people judge the writing."),
    ] = False

    strategy: Annotated[
        Literal["mixed", "uncertainty", "disagreement", "machines", "random"],
        _about("Models", "How articles are selected", "Machines puts those first on which your machines disagree."),
    ] = "mixed"
    retrain_after: Annotated[
        int, Meta(ge=0, le=100_000), _about("Models", "Retrain after so many new annotations", "0 for never.")
    ] = 50
    retrain_schedule: Annotated[
        Literal["never", "hourly", "nightly", "weekly"],
        _about("Models", "Also retrain", "Nightly is at 02:00 UTC, and weekly on Sunday night."),
    ] = "never"
    retrain_mode: Annotated[Literal["quick", "full"], _about("Models", "Kind of automatic retraining")] = "quick"
    auto_promote: Annotated[bool, _about("Models", "Promote a version that is no worse on the development set")] = True

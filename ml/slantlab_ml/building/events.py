"""The starter's extractor, parser and segmenter, as they are before the encoder is tuned."""

from dataclasses import dataclass
from pathlib import Path

from slantlab_ml.corpora.events import read_event_corpora
from slantlab_ml.corpora.gum import read_gum
from slantlab_ml.corpora.model_labelled.relations import Story, read_stories
from slantlab_ml.discourse.segmenter import SegmentedPassage, Segmenter, train_segmenter
from slantlab_ml.discourse.settings import SegmenterSettings
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.evaluation.thresholds import choose_thresholds
from slantlab_ml.events.examples import EventExample
from slantlab_ml.events.prepared import Prepared, prepare_all
from slantlab_ml.events.story.extractor import StoryExtractor
from slantlab_ml.events.train import train_extractor, train_parser
from slantlab_ml.presets import PARSER_SCHEDULE, QUICK, SEGMENTER_SCHEDULE
from slantlab_ml.progress import Progress
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Epoch

_SMALL_CORPORA = ("hieve", "meci")  # seen twice an epoch
_UNSCORABLE = ("maven-pairs", "causal-timebank")  # they list positive pairs only, or mostly, and cannot rank epochs


@dataclass(frozen=True)
class EventData:
    by_people: list[EventExample]
    by_people_held_out: list[EventExample]
    stories: list[Story]
    stories_held_out: list[Story]

    @classmethod
    def read(cls, root: Path) -> "EventData":
        corpora, stories = read_event_corpora(root), list(read_stories(root))
        return cls(
            corpora["train"],
            [example for example in corpora["validation"] if example.corpus not in _UNSCORABLE],
            [story for part, story in stories if part == "train"],
            [story for part, story in stories if part == "validation"],
        )

    @property
    def names(self) -> str:
        return ", ".join(sorted({"gum", "model-labelled", *(example.corpus for example in self.by_people)}))


def first_extractor(
    root: Path, data: EventData, encoder: SharedEncoder, run: Run
) -> tuple[StoryExtractor, list[Epoch]]:
    train = prepare_all(encoder, data.by_people, run.progress, implied=True)
    train += [example for example in train if example.corpus in _SMALL_CORPORA]
    train += prepare_all(encoder, [story.example() for story in data.stories], run.progress)
    held_out = [*data.by_people_held_out, *(story.example() for story in data.stories_held_out)]
    validation = prepare_all(encoder, held_out, run.progress)
    extractor, history = train_extractor(QUICK.extractor, train, validation, QUICK.extractor_schedule, run)
    assert isinstance(extractor, StoryExtractor)
    trees = [(encoder.read(text.document), text.trees) for text in read_gum(root, "train")]
    train_parser(extractor, trees, PARSER_SCHEDULE, run)
    set_thresholds(extractor, data, encoder, run.progress)
    return extractor, history


def set_thresholds(
    extractor: StoryExtractor, data: EventData, encoder: SharedEncoder, progress: Progress
) -> dict[str, float]:
    triggers = [example for example in data.by_people_held_out if example.corpus == "emona"]
    validation: list[Prepared] = prepare_all(
        encoder, [*triggers, *(story.example() for story in data.stories_held_out)], progress
    )
    return choose_thresholds(extractor, encoder, validation, data.stories_held_out, progress)


def first_segmenter(root: Path, encoder: SharedEncoder, run: Run) -> tuple[Segmenter, list[Epoch]]:
    train, validation = (
        [SegmentedPassage.of(encoder.read(text.document), text.starts) for text in read_gum(root, split)]
        for split in ("train", "dev")
    )
    return train_segmenter(SegmenterSettings(), train, validation, SEGMENTER_SCHEDULE, run)

from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.events.model import Extractor
from slantlab_ml.events.pairwise import PairwiseExtractor
from slantlab_ml.events.settings import ExtractorSettings
from slantlab_ml.events.story.extractor import StoryExtractor


def new_extractor(encoder: SharedEncoder, settings: ExtractorSettings) -> Extractor:
    if settings.story:
        return StoryExtractor(encoder, settings, settings.story)
    return PairwiseExtractor(encoder, settings)

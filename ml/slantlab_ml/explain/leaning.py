"""LIME (Ribeiro et al., 2016) for an article's leaning, with the library's own defaults."""

import numpy as np
from lime.lime_base import LimeBase
from msgspec.structs import replace

from slantlab_ml.bundle import Bundle, why_silent
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.explain.explanation import SAMPLES, Explanation
from slantlab_ml.explain.levels import MISSING, REMOVABLE, words_within
from slantlab_ml.explain.subject import Removable, Subject
from slantlab_ml.leaning.inputs import Mask
from slantlab_ml.leaning.predict import LARGEST_TREE, Probabilities, probabilities
from slantlab_ml.leaning.settings import too_short
from slantlab_ml.progress import Progress, silent

_KERNEL_WIDTH = 25
_UNITS_LOOKED_INTO = 10


def subject_of(bundle: Bundle, document: Document) -> Subject:
    passage = bundle.encoder.read(document.content())
    edus = bundle.segmenter.segment(passage)
    if len(edus) > LARGEST_TREE:
        raise SlantlabError(f"The article has {len(edus):,} discourse units; explanations stop at {LARGEST_TREE:,}.")
    return Subject(bundle.leaning, passage, edus)


def explain_leaning(
    bundle: Bundle, document: Document, level: str, samples: int = SAMPLES, seed: int = 0, progress: Progress = silent
) -> Explanation:
    result = Explanation(
        level=level, model=bundle.manifest.name, probabilities={}, features=[], samples=samples, seed=seed
    )
    if note := why_silent(document) or too_short(document.text):
        return replace(result, note=note)
    subject, labels = subject_of(bundle, document), bundle.leaning.settings.labels
    result.probabilities = dict(
        zip(labels, probabilities(bundle.leaning, [subject.units])[0].round(4).tolist(), strict=True)
    )
    removable = removable_at(subject, level, samples, seed, progress)
    if not removable.features:
        return replace(result, note=f"The article has no {MISSING.get(level, 'words')}.")
    if level == "random":
        weights = np.random.default_rng(seed).random((len(removable.features), len(labels)))
    else:
        weights, fits = saliencies(removable, samples, seed, progress)
        result.fit = round(fits[labels.index(result.likeliest)], 3)
    result.features = [
        replace(feature, saliency=dict(zip(labels, row, strict=True)))
        for feature, row in zip(removable.features, weights.round(7).tolist(), strict=True)
    ]
    return result


def removable_at(subject: Subject, level: str, samples: int, seed: int, progress: Progress) -> Removable:
    if level != "two-level":
        return REMOVABLE[level](subject)
    weights, _ = saliencies(REMOVABLE["edus"](subject), samples, seed, progress)
    influence = np.abs(weights[:, probabilities(subject.model, [subject.units]).argmax()])
    return words_within(subject, [subject.edus[unit] for unit in np.argsort(-influence)[:_UNITS_LOOKED_INTO]])


def saliencies(removable: Removable, samples: int, seed: int, progress: Progress) -> tuple[Probabilities, list[float]]:
    """[features, labels], and how well each label's saliencies fit the samples."""
    masks, parts = draw_masks(len(removable.features), samples, seed), []
    for start in range(0, samples, removable.at_once):
        progress("Trying the article without some of its parts", start, samples)
        parts.append(removable.score(masks[start : start + removable.at_once]))
    return regress(masks, np.concatenate(parts))


def draw_masks(features: int, samples: int, seed: int) -> Mask:
    """[samples, features] kept. The first keeps all; each other loses from one to all of them."""
    random = np.random.default_rng(seed)
    lost = np.append(0, random.integers(1, features + 1, samples - 1))
    return random.permuted(np.arange(features) >= lost[:, None], axis=1)


def regress(masks: Mask, scores: Probabilities) -> tuple[Probabilities, list[float]]:
    lime = LimeBase(lambda distance: np.exp(-(distance**2) / (2 * _KERNEL_WIDTH**2)))
    distances, data = 100 * (1 - np.sqrt(masks.mean(axis=1))), masks.astype(np.float32)  # cosine, from all ones
    weights, fits = np.zeros((masks.shape[1], scores.shape[1])), []
    for label in range(scores.shape[1]):
        _, pairs, fit, _ = lime.explain_instance_with_data(data, scores, distances, label, masks.shape[1], "none")
        features, values = zip(*pairs, strict=True)
        weights[list(features), label] = values
        fits.append(float(fit))
    return weights, fits

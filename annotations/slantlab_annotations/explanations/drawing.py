"""Saliencies drawn on the text, the tree or the edges. Orange and purple differ for colour-blind readers too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from slantlab_annotations.predictions.outline import outline
from slantlab_ml.document import Document, Span
from slantlab_ml.explain.explanation import BIAS, Explanation, Feature
from slantlab_ml.leaning.settings import ROOT
from slantlab_ml.study.masking import for_display

_STEPS, _LISTED, _QUOTED = 4, 6, 3
_FAINTEST_SCALE = 0.01  # or a negligible effect would get the strongest colour


@dataclass(frozen=True)
class Piece:
    text: str
    shade: str = ""  # a CSS class
    points: str = ""


def drawn(document: Document, explanation: Explanation) -> SafeString:
    """A view for each class, the likeliest first."""
    features, views = explanation.quoting(document.text).features, []
    for label in (
        sorted(explanation.probabilities, key=lambda name: -explanation.probabilities[name]) if features else ()
    ):
        scale = max(_FAINTEST_SCALE, *(abs(feature.saliency[label]) for feature in features))
        pieces = [_piece(feature.text, feature.saliency[label], scale) for feature in features]
        ranked = sorted(zip(features, pieces, strict=True), key=lambda pair: -pair[0].saliency[label])
        view: dict[str, object] = {
            "label": label,
            "probability": explanation.probabilities[label],
            "scale": f"{100 * scale:.1f}",
        }
        if explanation.level == BIAS:
            words = [pair for pair in ranked if pair[0].kind == "word"]
            view["text"] = _marked(document.text, document.sentences[explanation.sentence or 0], words)
            strongest = sorted(ranked, key=lambda pair: -abs(pair[0].saliency[label]))
            kinds = {"Other sentences": "sentence", "Edges of its events": "edge"}
            view["lists"] = {
                title: [p for f, p in strongest if f.kind == kind][:_LISTED] for title, kind in kinds.items()
            }
        else:
            raising, lowering = (
                [p for _, p in side if p.shade.startswith(way)]
                for side, way in ((ranked, "up"), (ranked[::-1], "down"))
            )
            view["lists"] = {f"Most for {label}": raising[:_LISTED], f"Most against {label}": lowering[:_LISTED]}
            if explanation.level == "structure":
                view["tree"] = outline(_heads(features), pieces)
            else:
                view["text"] = _marked(document.text, Span(0, len(document.text)), ranked)
        view["strongest"] = _strongest(ranked, explanation.level)
        views.append(view)
    return render_to_string("explanations/drawing.html", {"explanation": explanation, "views": views})


def _strongest(ranked: Sequence[tuple[Feature, Piece]], level: str) -> list[str]:
    """What the opening sentences quote: the few words or passages that clearly raise this class."""
    quotable = [piece for feature, piece in ranked if level != BIAS or feature.kind == "word"]
    return [piece.text.strip() for piece in quotable if piece.shade in ("up2", "up3", "up4")][:_QUOTED]


def standalone_page(explained: Sequence[tuple[Document, Explanation]]) -> str:
    styles = "".join(
        Path(str(finders.find(name))).read_text(encoding="utf-8") for name in ("slantlab.css", "explanations/why.css")
    )
    articles = [(document.title or document.id, drawn(document, explanation)) for document, explanation in explained]
    return render_to_string("explanations/standalone.html", {"styles": SafeString(styles), "articles": articles})


def _piece(text: str, saliency: float, scale: float) -> Piece:
    step = math.ceil(_STEPS * abs(saliency) / scale - 0.4)
    return Piece(for_display(text), f"{'up' if saliency > 0 else 'down'}{step}" * (step > 0), f"{100 * saliency:+.1f}")


def _marked(text: str, within: Span, features: Sequence[tuple[Feature, Piece]]) -> list[Piece]:
    pieces, end = [], within.start
    for span, piece in sorted(((span, piece) for f, piece in features for span in f.spans), key=lambda pair: pair[0]):
        pieces += [
            Piece(for_display(text[end : span.start])),
            Piece(for_display(text[span.start : span.end]), piece.shade, piece.points),
        ]
        end = span.end
    return [*pieces, Piece(for_display(text[end : within.end]))]


def _heads(arcs: Sequence[Feature]) -> list[int]:
    index = {arc.spans[0]: unit for unit, arc in enumerate(arcs)}
    return [index[arc.spans[1]] if len(arc.spans) > 1 else ROOT for arc in arcs]

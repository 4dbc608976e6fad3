"""What a sentence's bias score owes to each of its words, to other sentences and to edges of the graph.

Every change to the text costs a pass of the encoder, so LIME's thousand samples would take minutes. Each part is left
out alone instead, which is exact: a saliency is the score with the part minus the score without it.
"""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from slantlab_ml.bias.inputs import BiasInput
from slantlab_ml.bundle import Bundle, why_silent
from slantlab_ml.document import Document, Graph, Labels, Relation, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.errors import SlantlabError
from slantlab_ml.events.candidates import words
from slantlab_ml.events.corrections import corrected
from slantlab_ml.events.predict import extract
from slantlab_ml.explain.explanation import BIAS, BIASED, SCORES, Explanation, Feature
from slantlab_ml.progress import Progress, silent, tracked

NEAREST_SENTENCES, MOST_WORDS, MOST_EDGES = 20, 120, 120


class Rescorer:
    """One article's bias scores, under the graph that people's corrections leave."""

    def __init__(self, bundle: Bundle, document: Document, corrections: Labels) -> None:
        if why := why_silent(document):
            raise SlantlabError(why)
        self.model, self.passage = bundle.bias, bundle.encoder.read(document)
        self.extraction = extract(bundle.extractor, self.passage)
        self.graph = corrected(self.extraction.graph, corrections)

    def scores(self, passage: Passage | None = None, graph: Graph | None = None) -> list[float]:
        given = BiasInput.of(passage or self.passage, self.extraction, self.model.settings, graph or self.graph)
        return list(self.model.probabilities([given]).tolist())

    def without_text(self, sentence: int, span: Span) -> float:
        """The span's events go with it."""
        passage = self.passage.without(span)
        place = passage.document.sentences.index(self.passage.document.sentences[sentence])
        return self.scores(passage, corrected(self.graph, Labels(rejected_events=[span])))[place]

    def without_edge(self, sentence: int, edge: Relation) -> float:
        return self.scores(graph=replace(self.graph, relations=[e for e in self.graph.relations if e != edge]))[
            sentence
        ]


def explain_bias(
    bundle: Bundle, document: Document, sentence: int, corrections: Labels | None = None, progress: Progress = silent
) -> Explanation:
    if not 0 <= sentence < len(document.sentences):
        raise SlantlabError(f"The article has {len(document.sentences)} sentences, numbered from 0.")
    if sentence not in (kept := document.content_sentences):
        raise SlantlabError("That sentence is page furniture, which the model does not read.")
    asked, sentence, document = sentence, kept.index(sentence), document.content()
    rescorer = Rescorer(bundle, document, corrections or Labels())
    graph, own_words = rescorer.graph, words(document, [document.sentences[sentence]])
    others = sorted(range(len(document.sentences)), key=lambda other: abs(other - sentence))[1 : NEAREST_SENTENCES + 1]
    features = [Feature("word", [word]) for word in own_words[:MOST_WORDS] if len(own_words) > 1]
    features += [Feature("sentence", [document.sentences[other]]) for other in sorted(others)]
    trials: list[Callable[[], float]] = [partial(rescorer.without_text, sentence, f.spans[0]) for f in features]
    own = {index for index, event in enumerate(graph.events) if document.sentence_at(event.start) == sentence}
    for edge in [edge for edge in graph.relations if own & {edge.source, edge.target}][:MOST_EDGES]:
        features.append(Feature("edge", [graph.events[edge.source], graph.events[edge.target]], type=edge.type))
        trials.append(partial(rescorer.without_edge, sentence, edge))
    score = rescorer.scores()[sentence]
    for feature, trial in zip(features, tracked(trials, "Leaving out one part at a time", progress), strict=True):
        feature.saliency = {BIASED: round(score - trial(), 6)}
    return Explanation(
        level=BIAS,
        model=bundle.manifest.name,
        sentence=asked,
        probabilities={BIASED: round(score, 4)},
        features=features,
        samples=len(features),
    )


def rescore(bundle: Bundle, document: Document, corrections: Labels) -> Explanation:
    scores = dict(
        zip(document.content_sentences, Rescorer(bundle, document.content(), corrections).scores(), strict=True)
    )
    every = [round(scores.get(index, 0.0), 4) for index in range(len(document.sentences))]
    return Explanation(level=SCORES, model=bundle.manifest.name, probabilities={}, features=[], scores=every)

"""A document laid out for a person to read: each sentence with its score, its label and its edges."""

from dataclasses import dataclass, field

from slantlab_annotations.overview.story import Edge
from slantlab_ml.document import Document, Tally
from slantlab_ml.quotations import quoted_sentences

_KINDS = {"lexical": "loaded wording", "informational": "selected information"}
_DIRECTIONS = {"positive": "in favour of", "negative": "against"}


@dataclass
class Found:
    """A flag's reason, in the article's words."""

    kind: str
    direction: str
    target: str
    words: str


@dataclass
class Sentence:
    number: int
    start: int
    text: str
    content: bool
    quoted: bool
    score: float | None
    flagged: bool
    label: bool | None
    tally: Tally | None
    reason: Found | None = None
    edges: list[Edge] = field(default_factory=list)

    @property
    def votes(self) -> str:
        """Each count with its answer, the largest first, unless everyone gave the answer that stands."""
        votes = self.tally.votes if self.tally else {}
        if len(votes) < 2 and not (self.tally and self.tally.origin == "adjudicated"):
            return ""
        return ", ".join(f"{count} {answer}" for answer, count in sorted(votes.items(), key=lambda v: (-v[1], v[0])))


def sentences_of(document: Document, edges: list[Edge]) -> list[Sentence]:
    prediction, labels = document.prediction, document.known
    content, quoted = set(document.content_sentences), quoted_sentences(document, labels)
    scores: list[float] = prediction.bias if prediction else []
    flags = prediction.flags if prediction and scores else [False] * len(document.sentences)
    rows = [
        Sentence(
            index + 1,
            span.start,
            document.quote(span),
            index in content,
            quoted[index],
            scores[index] if scores and index in content else None,
            flags[index],
            labels.bias[index] if labels.bias else None,
            labels.provenance.bias[index] if labels.provenance else None,
        )
        for index, span in enumerate(document.sentences)
    ]
    for reason in prediction.reasons if prediction else []:
        if (row := rows[document.sentence_at(reason.start)]).flagged:
            target = document.quote(reason.target) if reason.target else ""
            row.reason = Found(_KINDS[reason.type], _DIRECTIONS[reason.polarity], target, document.quote(reason))
    for edge in edges:
        rows[edge.source.sentence].edges.append(edge)
    return rows

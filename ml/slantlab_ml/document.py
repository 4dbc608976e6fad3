"""The one shape that readers yield, models take and writers write. Offsets are code points into `text`."""

import datetime
import hashlib
from bisect import bisect_right
from typing import Any, ClassVar, Literal

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from slantlab_ml.relations import FORWARD, inverse

FIRST_SOURCE = "source_as_imported"  # the column that keeps an outlet's name when it gets another


class Span(Struct, frozen=True, order=True, gc=False):
    start: int
    end: int


class BiasedSpan(Span, frozen=True, order=True, omit_defaults=True, gc=False):
    """In BASIL's scheme (Fan et al., 2019)."""

    type: Literal["", "lexical", "informational"] = ""
    target: str = ""
    polarity: Literal["", "positive", "negative"] = ""


class Reason(Span, frozen=True, order=True, gc=False):
    """What the model found in a sentence that it flags. The span holds the words."""

    type: Literal["lexical", "informational"]
    polarity: Literal["positive", "negative"]
    target: Span | None  # a mention of whom it is for or against; as offsets, so that hidden names stay hidden


class Relation(Struct, frozen=True, omit_defaults=True, gc=False):
    """An edge between two of the events listed beside it."""

    source: int
    target: int
    family: str
    type: str
    score: float | None = None

    def forward(self) -> tuple[int, str, int]:
        """Its ends and its type, read so that the cause, the whole or the earlier event comes first."""
        if inverse(self.type) in FORWARD:
            return self.target, inverse(self.type), self.source
        return self.source, self.type, self.target


class Graph(Struct, kw_only=True):
    events: list[Span] = []
    relations: list[Relation] = []


def flags_of(scores: list[float], threshold: float) -> list[bool]:
    return [score > threshold for score in scores]


class Prediction(Graph, kw_only=True):
    GRAPH_FIELDS: ClassVar = ("events", "relations", "main", "phrases", "timeline", "key_relations")

    main: list[float] = []  # for each event, how likely a short summary is to need it
    phrases: list[list[Span]] = []  # for each event, the stretches of its clause that say what happened
    timeline: list[int] = []  # the story's events in order of time, one mention of each
    key_relations: list[int] = []  # those that are shown first
    bias: list[float] = []
    threshold: float = 0.5
    reasons: list[Reason] = []
    edus: list[Span] = []
    tree: list[int] = []  # for each EDU, the one that it depends on; -1 for the root
    leaning: dict[str, float] | None = None
    leaning_note: str | None = None  # why there is no leaning, or that it is not a clear one
    answers: dict[str, Any] = {}  # for the project's own variables, a probability for each option in a value's place
    marks: dict[str, Any] = {}  # the values that it suggests for span variables
    model: str = ""
    note: str | UnsetType = UNSET  # why the papers' models say nothing of it
    source: str | UnsetType = UNSET  # in an assignment: the outside source whose answers stand in for the model's

    @property
    def flags(self) -> list[bool]:
        return flags_of(self.bias, self.threshold)

    @property
    def likeliest_leaning(self) -> str | None:
        return max(self.leaning, key=self.leaning.__getitem__) if self.leaning else None


class Suggested(Struct, kw_only=True, omit_defaults=True):
    """An outside source's answers, in the shape of a `Prediction`. They are never labels."""

    bias: list[float | None] = []
    threshold: float = 0.5
    leaning: dict[str, float] | None = None
    answers: dict[str, Any] = {}
    marks: dict[str, Any] = {}
    weight: float = 0.0  # only in a training set: at which it teaches the project's model


Origin = Literal["adjudicated", "blind", "assisted", "imported", "untouched"]
# An article is set aside when it was held out, and a copy of it or its story then turns up in a part that is used more.
Part = Literal["", "train", "dev", "test", "aside"]
EDGE_CHECK = "edge check"  # why an article was selected
HELD_OUT = ("dev", "test", "aside")  # never trained on


class Tally(Struct, omit_defaults=True):
    """How one label was settled. A tie has votes but no origin."""

    votes: dict[str, int]
    origin: Origin | None = None


class Provenance(Struct):
    bias: list[Tally | None]
    relations: list[Tally]
    leaning: Tally | None
    tied_relations: int = 0
    assisted: bool | UnsetType = UNSET  # true if anyone, a reviewer too, had seen suggestions
    answers: dict[str, Tally | list[Tally | None]] = {}


class Labels(Graph, kw_only=True):
    """What people decided. Whatever is absent or `None` is unknown, not negative."""

    bias: list[bool | None] = []
    untouched: list[int] = []  # sentences whose label is a suggestion that nobody looked at one by one
    unsure: list[int] = []
    not_content: list[int] = []
    quoted: list[bool | None] = []  # a quoted voice rather than the outlet's own, where someone said which
    biased_spans: list[BiasedSpan] = []
    rejected_events: list[Span] = []
    leaning: str | None = None
    answers: dict[str, Any] = {}  # to the project's own variables: a value for the article, or one for each sentence
    untouched_answers: dict[str, list[int]] = {}  # for each of those, what `untouched` is for bias
    provenance: Provenance | UnsetType = UNSET  # of resolved labels
    # Only while a model is trained: the variables whose answers are a machine's, with the weight that each teaches at.
    taught: dict[str, float] | UnsetType = UNSET

    def weight_of(self, variable: str) -> float:
        return (self.taught or {}).get(variable, 1.0)

    def is_taught(self, variable: str) -> bool:
        return variable in (self.taught or {})

    def moved(self, sources: list[int]) -> dict[str, Any]:
        """The built-in fields that go by sentence, for these sentences alone."""
        old = {name: set(getattr(self, name)) for name in ("untouched", "unsure", "not_content")}
        return {name: [new for new, source in enumerate(sources) if source in old[name]] for name in old} | {
            name: values and [values[source] for source in sources]
            for name, values in (("bias", self.bias), ("quoted", self.quoted))
        }


class Annotation(Labels, kw_only=True):
    """One person's labels, and the conditions that they were made under."""

    annotator: str = ""
    adjudicated: bool = False
    suggestions_shown: bool = False  # anywhere, before these labels; for an annotator, others' answers count too
    blind_by_lot: bool = False  # whether they were shown was left to chance alone
    suggested: list[bool] = []  # the model's flags, shown or not
    suggested_leaning: str | None = None
    suggested_answers: dict[str, Any] = {}
    suggested_by: str | None = None
    selected_by: str | None = None
    round: str | None = None
    guidelines: int | None = None  # their version, which is the codebook's too
    answered_under: dict[str, int] = {}  # the variables whose answers date from an earlier version, with that version
    seconds: float | None = None
    blind_submission: "Annotation | UnsetType" = UNSET  # their last one before they saw any, if this revises it

    @property
    def independent(self) -> "Annotation":
        """The version that findings, agreement and held-out scores read."""
        return self.blind_submission or self

    @property
    def only_checks_edges(self) -> bool:
        """Its author answered single questions about the article, and never saw it whole."""
        return self.selected_by == EDGE_CHECK


class SampledPair(Struct, frozen=True):
    """Two events, in text order, that were drawn to score the extractor."""

    first: Span
    second: Span
    family: str
    weight: float  # the pairs that it stands for


class Document(Struct, kw_only=True):
    id: str = ""
    title: str = ""
    text: str
    text_sha256: str | UnsetType = UNSET  # in place of the text, in an export without it
    source: str = ""
    url: str = ""
    date: datetime.date | None = None
    story: str = ""  # articles about the same news share it, and stay on one side of any split
    meta: dict[str, Any] = {}
    sentences: list[Span] = []
    not_content: list[int] = []  # sentences that are page furniture
    part: Part = ""
    inclusion_probability: float | UnsetType = UNSET  # in a random sample
    edge_sample: list[SampledPair] | UnsetType = UNSET  # only where a version is trained or scored
    prediction: Prediction | None = None
    suggestions: dict[str, Suggested] | UnsetType = UNSET  # by the name of their source
    annotations: list[Annotation] = []
    labels: Labels | None = None

    @property
    def known(self) -> Labels:
        return self.labels or Labels()

    @property
    def furniture(self) -> set[int]:
        """The sentences that nobody is asked about."""
        listed = set(self.not_content)
        return listed if len(listed) < len(self.sentences) else set()

    @property
    def content_sentences(self) -> list[int]:
        """An article of nothing but furniture counts whole, so that it can still be read."""
        everything, left_out = range(len(self.sentences)), {*self.not_content, *self.known.not_content}
        return [index for index in everything if index not in left_out] or list(everything)

    @property
    def content_labels(self) -> dict[int, bool]:
        """The known bias labels of the sentences that are content."""
        bias = self.known.bias
        return {index: label for index in self.content_sentences if bias and (label := bias[index]) is not None}

    def content(self) -> "Document":
        """The article as models read it. Offsets hold, but sentences are numbered anew, so `answers` are left out."""
        if len(kept := self.content_sentences) == len(self.sentences):
            return self
        labels = self.labels and replace(self.labels, **self.labels.moved(kept), answers={}, provenance=UNSET)
        return replace(self, sentences=[self.sentences[index] for index in kept], not_content=[], labels=labels)

    def quote(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def phrase(self, stretches: list[Span]) -> str:
        return " ".join(map(self.quote, stretches))

    def sentence_at(self, offset: int) -> int:
        return max(0, bisect_right(self.sentences, offset, key=lambda sentence: sentence.start) - 1)

    @property
    def wording_digest(self) -> str:
        """The same for copies of a text that differ only in case, spacing or punctuation."""
        letters = "".join(filter(str.isalnum, self.text.casefold()))
        return hashlib.sha256(letters.encode()).hexdigest()[:12]

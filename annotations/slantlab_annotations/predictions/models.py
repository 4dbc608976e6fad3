import msgspec
from django.contrib.postgres.fields import ArrayField
from django.db import models

from slantlab_annotations.articles.models import Article
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml import document
from slantlab_ml.relations import FAMILY_OF, TYPES
from slantlab_ml.select import uncertainty

# MessagePack of events (start, end) and edges (source, target, index into TYPES, score in thousandths).
_PackedGraph = tuple[list[tuple[int, int]], list[tuple[int, int, int, int]]]
# MessagePack of EDUs (start, end, head).
_PackedTree = list[tuple[int, int, int]]


class Prediction(models.Model):
    article = models.ForeignKey(Article, models.CASCADE, related_name="predictions")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="predictions", db_index=False)
    bias = ArrayField(models.FloatField())
    threshold = models.FloatField()
    graph = models.BinaryField()
    tree = models.BinaryField()
    leaning = models.JSONField(null=True)  # pairs of label and probability, since JSONB would reorder keys
    leaning_note = models.TextField()
    uncertainty = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "article"], name="one_prediction_per_version")]
        indexes = [models.Index(fields=["version", "-uncertainty"], name="most_uncertain_first")]

    def __str__(self) -> str:
        return f"{self.version} on article {self.article_id}"

    @classmethod
    def of(cls, article: Article, version: ModelVersion, made: document.Prediction) -> "Prediction":
        events = [(event.start, event.end) for event in made.events]
        edges = [(e.source, e.target, TYPES.index(e.type), round((e.score or 0) * 1000)) for e in made.relations]
        return cls(
            article=article,
            version=version,
            bias=made.bias,
            threshold=made.threshold,
            graph=msgspec.msgpack.encode((events, edges)),
            tree=msgspec.msgpack.encode([(e.start, e.end, head) for e, head in zip(made.edus, made.tree, strict=True)]),
            leaning=made.leaning and list(made.leaning.items()),
            leaning_note=made.leaning_note or "",
            uncertainty=uncertainty(made.bias, made.threshold),
        )

    def unpacked(self) -> document.Prediction:
        events, edges = msgspec.msgpack.decode(self.graph, type=_PackedGraph)
        units = msgspec.msgpack.decode(self.tree, type=_PackedTree)
        return document.Prediction(
            bias=self.bias,
            threshold=self.threshold,
            events=[document.Span(*event) for event in events],
            relations=[
                document.Relation(source, target, FAMILY_OF[TYPES[kind]], TYPES[kind], score / 1000)
                for source, target, kind, score in edges
            ],
            edus=[document.Span(start, end) for start, end, _ in units],
            tree=[head for _, _, head in units],
            leaning=self.leaning and dict(self.leaning),
            leaning_note=self.leaning_note or None,
            model=str(self.version),
        )

    @property
    def suggestions(self) -> list[bool]:
        return document.flags_of(self.bias, self.threshold)

    @property
    def flagged(self) -> int:
        return sum(self.suggestions)


class AnalysisFailure(models.Model):
    """An article that a version could not analyse. Only a later job tries it again, so it holds up nothing."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="failures")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="failures")
    traceback = models.TextField()

    def __str__(self) -> str:
        return f"{self.version} failed on article {self.article_id}"

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.text import Truncator

from slantlab_annotations.formats.records import identity
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Document, Span


class Article(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="articles", db_index=False)
    identity = models.CharField(max_length=32)
    given_id = models.TextField()
    title = models.TextField()
    text = models.TextField()
    source = models.TextField()
    url = models.TextField()
    date = models.DateField(null=True)
    story = models.TextField()
    meta = models.JSONField()
    sentence_offsets = ArrayField(models.IntegerField())  # start, end, start, end, ...

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "identity"], name="article_imported_once")]
        indexes = [models.Index(fields=["project", "id"], name="articles_in_order")]

    def __str__(self) -> str:
        return self.title or Truncator(self.text[:200]).words(10)

    @classmethod
    def of(cls, project: Project, document: Document) -> "Article":
        return cls(
            project=project,
            identity=identity(document),
            given_id=document.id,
            sentence_offsets=[offset for span in document.sentences for offset in (span.start, span.end)],
            **{field: getattr(document, field) for field in _COPIED},
        )

    def document(self) -> Document:
        return Document(
            id=self.given_id,
            sentences=list(map(Span, self.sentence_offsets[::2], self.sentence_offsets[1::2])),
            **{field: getattr(self, field) for field in _COPIED},
        )


_COPIED = ("title", "text", "source", "url", "date", "story", "meta")

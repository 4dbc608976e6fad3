import datetime

import msgspec
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce
from django.utils.text import Truncator

from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Document, Span

COPIED = ("title", "text", "source", "url", "date", "story", "meta", "not_content", "part")
DAY = Coalesce("date", datetime.date.min)  # for ordering, with undated articles first


class Stage(models.IntegerChoices):
    FRESH = 0
    CAME_LABELLED = 1
    DRAWN = 2  # for labelling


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
    not_content = ArrayField(models.IntegerField())
    size = models.PositiveIntegerField()  # its sentences, less page furniture
    carried = models.JSONField(null=True)  # what its file said that holds only elsewhere, such as a prediction

    batch = models.BigIntegerField()  # the import that brought it
    place = models.TextField()  # its file and row
    lot = models.FloatField()  # a random number for good: every random draw goes in its order
    group = models.BigIntegerField(null=True)  # the first of its near-duplicates and its story, once those are known
    part = models.CharField(max_length=5)  # a `document.Part`, once drawn
    part_given = models.BooleanField(db_default=False)  # by its file or its group's, so that chance had no say
    stage = models.SmallIntegerField(choices=Stage)
    withdrawn = models.BooleanField(db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "identity"], name="article_imported_once")]
        indexes = [
            models.Index(fields=["project", "id"], name="articles_in_order"),
            models.Index(fields=["project", "stage", "lot"], name="articles_by_lot"),
            models.Index(fields=["project", "source", "id"], name="articles_by_outlet"),
            models.Index(fields=["project", "story"], condition=~Q(story=""), name="articles_by_story"),
            GinIndex(fields=["meta"], opclasses=["jsonb_path_ops"], name="articles_by_metadata"),
            models.Index(F("project"), DAY, F("id"), name="articles_by_day"),
            models.Index(fields=["group"], condition=Q(group__isnull=False), name="articles_by_group"),
            models.Index(fields=["project"], condition=Q(withdrawn=True), name="withdrawn_articles"),
        ]

    def __str__(self) -> str:
        return self.title or Truncator(self.text[:200]).words(10)

    def document(self) -> Document:
        return Document(
            id=self.given_id,
            sentences=spans_of(self.sentence_offsets),
            **{field: getattr(self, field) for field in COPIED},
        )

    def carried_document(self) -> Document:
        return msgspec.convert((self.carried or {}) | {"text": ""}, Document)


def offsets_of(sentences: list[Span]) -> list[int]:
    return [offset for span in sentences for offset in (span.start, span.end)]


def spans_of(offsets: list[int]) -> list[Span]:
    return list(map(Span, offsets[::2], offsets[1::2]))


class Alias(models.Model):
    """Another key that an import knows an article by, such as its identity after a correction."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="aliases", db_index=False)
    article = models.ForeignKey(Article, models.CASCADE, related_name="aliases")
    key = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key", "article"], name="alias_listed_once")]

    def __str__(self) -> str:
        return f"alias of article {self.article_id}"


class Fingerprint(models.Model):
    article = models.OneToOneField(Article, models.CASCADE, primary_key=True, related_name="fingerprint")
    minhash = models.BinaryField()
    lines = models.BinaryField()  # for each sentence, a hash of the line that it is in

    def __str__(self) -> str:
        return f"fingerprint of article {self.article_id}"


class SearchEntry(models.Model):
    article = models.OneToOneField(Article, models.CASCADE, primary_key=True, related_name="search")
    words = SearchVectorField()
    passages = ArrayField(SearchVectorField(), null=True)  # of a long article, whose `words` lose count of positions

    class Meta:
        indexes = [GinIndex(fields=["words"], name="articles_by_words")]

    def __str__(self) -> str:
        return f"words of article {self.article_id}"


class FurnitureLine(models.Model):
    """A line that an outlet prints again and again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="furniture", db_index=False)
    source = models.TextField()
    digest = models.BigIntegerField()
    text = models.TextField()
    articles = models.PositiveIntegerField()
    is_content = models.BooleanField(default=False)  # by an admin's word

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "source", "digest"], name="furniture_listed_once")]

    def __str__(self) -> str:
        return self.text

from functools import cached_property
from urllib.parse import urlsplit

import msgspec
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from slantlab_annotations.articles.models import Article
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.variables import Codebook


class Server(models.Model):
    """A chat server that the site's admin has named. Articles are sent nowhere else."""

    name = models.CharField(max_length=100, unique=True)
    url = models.TextField()
    at_once = models.PositiveSmallIntegerField(default=1)  # requests
    needs_key = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def has_key(self) -> bool:
        return ServerKey.objects.filter(server=self).exists()


class ServerKey(models.Model):
    """In a table of its own, which backups leave empty."""

    server = models.OneToOneField(Server, models.CASCADE, primary_key=True)
    secret = models.TextField()

    def __str__(self) -> str:
        return f"key of server {self.server_id}"


class SourceKind(models.TextChoices):
    FILE = "file", "From a file"
    ANNOTATOR = "annotator", "Came as an annotator"
    CHAT = "chat", "Language model"
    HUGGING_FACE = "hugging-face", "Hugging Face model"


class Source(models.Model):
    """One machine, asked in one way. A model that Slantlab asks keeps the codebook that it was set up with."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources")
    name = models.CharField(max_length=300)
    kind = models.CharField(max_length=20, choices=SourceKind)
    server = models.ForeignKey(Server, models.SET_NULL, null=True, related_name="sources")
    options = models.JSONField(default=dict)
    stored_codebook = models.JSONField(default=dict)
    model = models.TextField(default="")  # this and the next two are a `Description`
    method = models.TextField(default="")
    prompt = models.TextField(default="")
    first_answer_at = models.DateTimeField(null=True)
    last_answer_at = models.DateTimeField(null=True)
    answered = models.JSONField(default=dict)  # its variables with their options, as they were called then
    revision = models.PositiveIntegerField(default=0)  # counts changes to its suggestions
    tokens = models.BigIntegerField(default=0)  # spent
    shown = models.BooleanField(default=False)  # annotators get its suggestions in place of the own model's
    teaching_weight = models.FloatField(default=0)
    saw_labels = models.BooleanField(default=False)  # of this project, so that they can neither test nor correct it

    class Meta:
        constraints = [
            models.UniqueConstraint("project", Lower("name"), name="source_names_differ"),
            models.UniqueConstraint(fields=["project"], condition=Q(shown=True), name="one_source_is_shown"),
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def codebook(self) -> Codebook:
        return msgspec.convert(self.stored_codebook, Codebook)

    @property
    def is_asked(self) -> bool:
        """By Slantlab, as against one whose answers were brought along."""
        return self.kind in (SourceKind.CHAT, SourceKind.HUGGING_FACE)

    @property
    def described(self) -> str:
        """For a methods paragraph."""
        days = dict.fromkeys(f"{day.day} {day:%B %Y}" for day in (self.first_answer_at, self.last_answer_at) if day)
        when = f"{'asked' if self.is_asked else 'imported'} {'from' if len(days) > 1 else 'on'} {' to '.join(days)}"
        facts = filter(None, [self.model, self.method, when if days else ""])
        return f"“{self.name}” ({'; '.join(facts)})"


class Suggestion(models.Model):
    """One source's answers to one variable on one article."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="suggestions", db_index=False)
    article = models.ForeignKey(Article, models.CASCADE, related_name="suggestions", db_index=False)
    variable = models.TextField()
    packed = models.BinaryField()  # the answers, with the sentences that they were made on
    batch = models.BigIntegerField(null=True)  # the import that brought it
    # Its `Sums`, on the sentences that there are now.
    size = models.PositiveIntegerField()
    totals = models.JSONField()
    own_voice_totals = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["article", "source", "variable"], name="one_suggestion_per_source")
        ]
        indexes = [models.Index(fields=["source", "variable"], name="suggestions_by_source")]

    def __str__(self) -> str:
        return f"{self.variable} of article {self.article_id} by source {self.source_id}"


class Failure(models.Model):
    """An article that a source could not answer for. It is not asked again unless someone says so."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="failures", db_index=False)
    article = models.ForeignKey(Article, models.CASCADE, related_name="+")
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "article"], name="one_failure_per_source")]

    def __str__(self) -> str:
        return self.reason


class KeptReply(models.Model):
    """What a server answered to a request, so that it is never bought twice. It outlives its source."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="replies", db_index=False)
    digest = models.CharField(max_length=64)
    packed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_reply_per_request")]

    def __str__(self) -> str:
        return self.digest

from django.contrib.postgres.fields import ArrayField
from django.db import models

from slantlab_annotations.articles.models import Article
from slantlab_annotations.projects.models import Project
from slantlab_annotations.versions.models import ModelVersion


class Prediction(models.Model):
    """An article's latest. It stands in until the serving version has made its own, which replaces it."""

    article = models.OneToOneField(Article, models.CASCADE, primary_key=True, related_name="prediction")
    project = models.ForeignKey(Project, models.CASCADE, related_name="predictions", db_index=False)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="predictions")
    packed = models.BinaryField()
    flagged = models.PositiveIntegerField(null=True)
    rate = models.FloatField(null=True)  # the mean of its sentences' scores, if it has any
    totals = ArrayField(models.FloatField())  # for each of the version's `outputs`, the sum of its probabilities
    silent = ArrayField(models.TextField(), default=list)  # the variables of those outputs that it has no scores for
    learnt = ArrayField(models.TextField())  # the variables whose heads were trained on this very article

    class Meta:
        indexes = [models.Index(fields=["project", "rate", "article"], name="predictions_by_rate")]

    def __str__(self) -> str:
        return f"{self.version} on article {self.article_id}"


class Attempt(models.Model):
    """An analysis that was begun and has not succeeded. Written first, so that it outlives a worker that dies on it."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="attempts")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="attempts", db_index=False)
    tries = models.PositiveSmallIntegerField(default=0)
    failure = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "article"], name="one_attempt_per_version")]

    def __str__(self) -> str:
        return f"{self.version} tried article {self.article_id}"

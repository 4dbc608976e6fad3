import msgspec
from django.db import models
from django.db.models import Q

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article
from slantlab_annotations.predictions.models import Prediction
from slantlab_ml import document


class State(models.TextChoices):
    OPEN = "open"
    SUBMITTED = "submitted"
    SKIPPED = "skipped"


class Selection(models.TextChoices):
    UNCERTAINTY = "uncertainty", "The model is least sure about this article"
    RANDOM = "random", "Drawn at random"


class Assignment(models.Model):
    """An article given to a person, with what the model suggested at that moment."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="assignments")
    user = models.ForeignKey(User, models.PROTECT, related_name="assignments")
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    selected_by = models.CharField(max_length=20, choices=Selection)
    prediction = models.ForeignKey(Prediction, models.RESTRICT, null=True)
    blind = models.BooleanField()  # the prediction, if there is one, is kept from the person
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["article", "user"], name="nobody_gets_an_article_twice")]

    def __str__(self) -> str:
        return f"article {self.article_id} for {self.user}"

    @property
    def shown(self) -> Prediction | None:
        return None if self.blind else self.prediction


class Annotation(models.Model):
    """One revision of one person's labels. Rows are never edited: a later revision retires the earlier one."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="annotations")
    assignment = models.ForeignKey(Assignment, models.RESTRICT, null=True, related_name="annotations")
    author = models.TextField()  # a member's pseudonym, or the name in an imported file
    revision = models.PositiveIntegerField(default=1)
    current = models.BooleanField(default=True)
    content = models.JSONField()  # a `document.Annotation`
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["article", "author"],
                condition=Q(current=True),
                name="one_current_annotation_per_author",
            )
        ]

    def __str__(self) -> str:
        return f"{self.author} on article {self.article_id}"

    def unpacked(self) -> document.Annotation:
        return msgspec.convert(self.content, document.Annotation)

from django.db import models

from slantlab_annotations.articles.models import Article
from slantlab_annotations.versions.models import ModelVersion


class StoredExplanation(models.Model):
    article = models.ForeignKey(Article, models.CASCADE, related_name="explanations", db_index=False)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="explanations")
    digest = models.CharField(max_length=32)  # of the question, and of the article as the model reads it
    question = models.JSONField()
    answer = models.BinaryField(null=True)  # JSON

    class Meta:
        constraints = [models.UniqueConstraint(fields=["article", "version", "digest"], name="explained_once")]

    def __str__(self) -> str:
        return f"explanation of article {self.article_id}"

"""Articles put back together with their predictions, annotations and resolved labels."""

from collections.abc import Iterator

from django.db.models import Prefetch, QuerySet

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import Annotation
from slantlab_annotations.labelling.resolution import resolve
from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Document


def with_labels(articles: QuerySet[Article]) -> QuerySet[Article]:
    current = Annotation.objects.filter(current=True).order_by("author")
    return articles.prefetch_related(Prefetch("annotations", current))


def with_everything(articles: QuerySet[Article]) -> QuerySet[Article]:
    """An article's prediction is the serving version's or, until that is made, the latest one."""
    ranked = Prediction.objects.select_related("version").order_by("article", "-version__serving", "-id")
    return with_labels(articles).prefetch_related(Prefetch("predictions", ranked.distinct("article")))


def labelled_document(article: Article) -> Document:
    """`article` must come from `with_labels`."""
    document = article.document()
    document.annotations = [row.unpacked() for row in article.annotations.all()]
    document.labels = resolve(document.annotations, document)
    return document


def full_document(article: Article) -> Document:
    """`article` must come from `with_everything`."""
    document = labelled_document(article)
    document.prediction = next((row.unpacked() for row in article.predictions.all()), None)
    return document


def export(project: Project) -> Iterator[Document]:
    return map(full_document, with_everything(project.articles.order_by("id")).iterator(chunk_size=200))

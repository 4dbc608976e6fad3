"""Articles put back together with their predictions, annotations and resolved labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from django.db.models import QuerySet
from msgspec import UNSET

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.checked_edges import samples_in
from slantlab_annotations.labelling.exposure import withhold_unrevealed
from slantlab_annotations.labelling.models import COUNTED, Annotation, Ticket
from slantlab_annotations.predictions.models import Prediction
from slantlab_annotations.predictions.packing import unpack
from slantlab_annotations.projects.access import Access
from slantlab_annotations.suggestions.storing import suggestions_on
from slantlab_ml.codebook.answers import prediction_as_named_now
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document
from slantlab_ml.study.resolution import resolve

_AT_ONCE = 250


def documents_of(
    articles: Sequence[Article], codebook: Codebook, *, predictions: bool = True, shown_to: Access | None = None
) -> list[Document]:
    """For a person, `reveal` comes first: they get only what it has recorded."""
    keys, annotations = [article.pk for article in articles], defaultdict(list)
    for row in Annotation.objects.filter(COUNTED, article__in=keys).order_by("id").only("article", "content"):
        annotations[row.article_id].append(row.unpacked(codebook))
    packed = dict(Prediction.objects.filter(pk__in=keys if predictions else []).values_list("pk", "packed"))
    chances = dict(
        Ticket.objects.filter(article__in=keys).exclude(probability=None).values_list("article", "probability")
    )
    documents = []
    for article in articles:
        document, carried = article.document(), article.carried_document()
        document.annotations = sorted(annotations[article.pk], key=lambda made: made.annotator)
        document.labels = resolve(document.annotations, document, codebook)
        if predictions:
            made = unpack(packed[article.pk]) if article.pk in packed else carried.prediction
            document.prediction = made and prediction_as_named_now(made, codebook)
        document.inclusion_probability = chances.get(article.pk) or carried.inclusion_probability
        documents.append(document)
    by_key = dict(zip(keys, documents, strict=True))
    for key, by_source in suggestions_on(by_key if predictions else {}, codebook).items():
        by_key[key].suggestions = by_source
    if shown_to:
        withhold_unrevealed(shown_to, by_key)
    return documents


def to_learn_from(articles: QuerySet[Article], codebook: Codebook) -> Iterator[tuple[Article, Document]]:
    """For training and scoring: without predictions, and with the pairs that were drawn to score the extractor."""
    samples = samples_in(articles.values_list("pk", flat=True))
    for article, document in each_document(articles, codebook, predictions=False):
        document.edge_sample = samples.get(article.pk, UNSET)
        yield article, document


def each_document(
    articles: QuerySet[Article], codebook: Codebook, *, predictions: bool = True, shown_to: Access | None = None
) -> Iterator[tuple[Article, Document]]:
    rows = articles.order_by("id").iterator(_AT_ONCE)
    while batch := list(islice(rows, _AT_ONCE)):
        yield from zip(batch, documents_of(batch, codebook, predictions=predictions, shown_to=shown_to), strict=True)

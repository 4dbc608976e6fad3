import pytest
from django.test import Client

from slantlab_annotations.accounts.models import User
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.predictions.models import Prediction as StoredPrediction
from slantlab_annotations.projects.setup import create_project, set_role
from slantlab_annotations.versions.store import serving_version
from slantlab_ml.document import Prediction, Relation, Span
from tests.samples import jsonl

TEXT = "Talks failed. Drivers struck."
EVENTS = [Span(6, 12), Span(22, 28)]


@pytest.fixture
def project(db):
    return create_project("Harbour news")


@pytest.fixture
def member(project):
    def member(role, name=None, of=project):
        client = Client()
        client.user = set_role(of, name or role, role)[0] if role else User.objects.create_user("outsider")
        client.force_login(client.user)
        return client

    return member


@pytest.fixture
def add_articles(project, write):
    """Imports an article for each list of scores, with those scores as the serving model's."""

    def add(*scores, **fields):
        start = project.articles.count()
        records = [{"title": f"Article {start + n}", "text": TEXT, **fields} for n in range(len(scores))]
        import_paths(project, [write("articles.jsonl", jsonl(*records))])
        articles = list(project.articles.order_by("id")[start:])
        for article, bias in zip(articles, scores, strict=True):
            if bias:
                made = Prediction(bias=bias, events=EVENTS, relations=[Relation(0, 1, "causal", "causes", 0.75)])
                StoredPrediction.of(article, serving_version(project), made).save()
        return articles

    return add

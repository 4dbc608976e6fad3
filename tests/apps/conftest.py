import json
import random

import pytest
from django.test import Client
from msgspec.structs import replace

from slantlab.tasks import HANDLERS
from slantlab_annotations.accounts.models import User
from slantlab_annotations.assigning import drawing
from slantlab_annotations.datasets.exports import Export, exported
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.indexing.jobs import regroup
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job
from slantlab_annotations.predictions import analysis
from slantlab_annotations.projects.settings import Settings
from slantlab_annotations.projects.setup import find_or_create_project, store_settings
from slantlab_annotations.versions.store import serving_version
from slantlab_ml.document import Prediction, Relation, Span
from slantlab_ml.progress import silent
from tests.samples import jsonl

API, PAGES = "/api/v1/projects/harbour-news/", "/projects/harbour-news/"
EVENTS = [{"start": 6, "end": 12}, {"start": 22, "end": 28}]
NOTHING_BY_CHANCE = Settings(overlap_share=0, blind_share=0, held_out_share=0, gold_share=0)


def text_of(number):
    """Two sentences, whose events are EVENTS, and nobody's near-duplicate."""
    return f"Talks failed. Drivers struck n{number} at dock{number} on day{number}."


class Member(Client):
    """Calls the project's API with JSON."""

    def call(self, method, route, **body):
        url = route if route.startswith("/") else API + route
        return self.generic(method, url, json.dumps(body), content_type="application/json")

    def read(self, route, **query):
        response = self.get(API + route, query)
        assert response.status_code == 200, response.text
        return response.json()

    def take(self):
        response = self.call("POST", "assignments/next/")
        return response.json() if response.status_code != 204 else None

    def submit(self, work, **body):
        return self.call("PUT", f"assignments/{work['id']}/annotation/", **body)

    def label(self, *bias, **body):
        work = self.take()
        assert self.submit(work, bias=bias, **body).status_code == 200
        return work


def configure(project, **settings):
    store_settings(project, replace(project.settings, **settings))


def documents(project, **options):
    return list(exported(project, Export(**options))[0])


def run_jobs(*kinds):
    """As a worker would, until none of these kinds waits."""
    while job := Job.objects.filter(status="queued", kind__in=kinds).order_by("id").first():
        runner.run(runner.claim(job.pk), HANDLERS[job.kind])


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    random.seed(0)
    seeded = random.Random(0)
    monkeypatch.setattr(drawing.chance, "random", seeded.random)


@pytest.fixture(autouse=True)
def heartbeat_only_outside_a_transaction(request, monkeypatch):
    """It has a connection of its own, which cannot see a test's uncommitted rows."""
    if not any(mark.kwargs.get("transaction") for mark in request.node.iter_markers("django_db")):
        monkeypatch.setattr(runner.Pulse, "run", lambda self: None)


@pytest.fixture
def project(db):
    return find_or_create_project("Harbour news", settings=NOTHING_BY_CHANCE)[0]


@pytest.fixture
def member(project):
    def member(role, name=None, of=project):
        client = Member()
        client.user, _ = User.objects.get_or_create(username=name or role)
        of.memberships.update_or_create(user=client.user, defaults={"role": role})
        client.force_login(client.user)
        return client

    return member


@pytest.fixture
def add_articles(project, write):
    """Imports an article for each list of scores, with those scores as the serving model's. They queue in order."""

    def add(*scores, **fields):
        start = project.articles.count()
        records = [
            {"title": f"Article {n}", "text": text_of(n)} | {k: v(n) if callable(v) else v for k, v in fields.items()}
            for n in range(start, start + len(scores))
        ]
        import_paths(project, [write("articles.jsonl", jsonl(*records))])
        regroup(project, silent)
        articles, version = list(project.articles.order_by("id")[start:]), serving_version(project)
        for article, bias in zip(articles, scores, strict=True):
            if len(scores) < 10:
                project.articles.filter(pk=article.pk).update(lot=article.pk / 1e9)
            if bias:
                events, edge = [Span(**event) for event in EVENTS], Relation(0, 1, "causal", "causes", 0.75)
                analysis.store(article, version, Prediction(bias=bias, events=events, relations=[edge]))
        return articles

    return add

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from slantlab_annotations.datasets.documents import export
from slantlab_annotations.labelling.models import Annotation, Assignment
from slantlab_annotations.labelling.queue import next_assignment

API = "/api/v1/projects/harbour-news/assignments"
SURE, DOUBTFUL, UNSURE = [0.99, 0.01], [0.8, 0.1], [0.6, 0.4]
EVENTS = [{"start": 6, "end": 12}, {"start": 22, "end": 28}]


def take(client):
    response = client.post(f"{API}/next/")
    return response.json() if response.status_code == 200 else None


def submit(client, work, **body):
    return client.put(f"{API}/{work['id']}/annotation/", body, content_type="application/json")


def test_the_most_uncertain_comes_first_and_labelled_imports_last(member, add_articles):
    add_articles(SURE, UNSURE, None, DOUBTFUL)
    add_articles([0.5, 0.5], labels={"bias": [True, False]})
    annotator, order = member("annotator"), []
    while work := take(annotator):
        assert take(annotator)["id"] == work["id"]
        order.append((work["title"][-1], work["selected_by"][0], bool(work["prediction"])))
        submit(annotator, work, bias=[True, None])
    assert order == [("1", "u", True), ("3", "u", True), ("0", "u", True), ("2", "r", False), ("4", "u", True)]


def test_a_skipped_or_abandoned_article_goes_to_someone_else(member, add_articles):
    add_articles(UNSURE)
    first, second, third = (member("annotator", name) for name in "abc")
    work = take(first)
    assert take(second) is None
    first.post(f"{API}/{work['id']}/skip/")
    assert take(first) is None
    assert take(second)["title"] == "Article 0"
    Assignment.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert take(third)["title"] == "Article 0"
    assert take(second) is None


@pytest.mark.django_db(transaction=True)
def test_simultaneous_requests_respect_the_overlap(project, member, add_articles):
    project.overlap = 2
    add_articles(*[UNSURE] * 6)
    users = [member("annotator", f"person{number}").user for number in range(12)]

    def ask(user):
        try:
            return next_assignment(project, user).article_id
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        given = list(pool.map(ask, users))
    assert [given.count(article) for article in set(given)] == [2] * 6


def test_a_submission_records_what_was_suggested_and_what_was_left_untouched(project, member, add_articles):
    add_articles(DOUBTFUL)
    annotator = member("annotator", "ada")
    rejected = [{"source": 0, "target": 1, "family": "causal", "type": "none"}]
    submit(
        annotator,
        take(annotator),
        bias=[None, True],
        accept_suggestions=True,
        events=EVENTS,
        relations=rejected,
        seconds=9,
    )
    [document] = export(project)
    [made] = document.annotations
    assert (made.bias, made.untouched, made.seconds) == ([True, True], [0], 9)
    assert (made.suggestions_shown, made.suggested_by, made.selected_by) == (True, "starter", "uncertainty")
    assert made.annotator.startswith("annotator-")
    assert [edge.type for edge in (*document.labels.relations, *document.prediction.relations)] == ["none", "causes"]


def test_blind_work_receives_no_prediction(project, member, add_articles):
    add_articles([0.8125, 0.1])
    annotator = member("annotator")
    work = take(annotator)
    Assignment.objects.update(blind=True)
    assert take(annotator)["prediction"] is None
    assert "0.8125" not in annotator.get(f"/projects/harbour-news/annotate/{work['id']}/").text
    saved = submit(annotator, work, bias=[None, True], accept_suggestions=True).json()["annotation"]
    assert (saved["bias"], saved["suggestions_shown"]) == ([None, True], False)


def test_a_retry_is_not_doubled_and_a_stale_page_does_not_overwrite(member, add_articles):
    add_articles(UNSURE)
    annotator = member("annotator")
    work = take(annotator)
    assert [submit(annotator, work, bias=[True, True], seconds=n).json()["revision"] for n in (1, 2)] == [1, 1]
    assert submit(annotator, work, bias=[False, False]).status_code == 409
    assert submit(annotator, work, bias=[False, False], revision=1).json()["revision"] == 2
    history = [(row.content["bias"], row.current) for row in Annotation.objects.order_by("revision")]
    assert history == [([True, True], False), ([False, False], True)]
    assert submit(member("admin"), work, bias=[True, True], revision=2).status_code == 404


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "Nothing is labelled yet"),
        ({"bias": [True]}, "1 bias labels for 2 sentences"),
        ({"bias": "yes"}, "Expected `array`"),
        ({"labels": {}}, "unknown field `labels`"),
        ({"events": [{"start": 0, "end": 999}]}, "outside the text"),
        ({"events": EVENTS, "rejected_events": EVENTS}, "listed twice"),
        ({"events": EVENTS, "relations": [{"source": 0, "target": 2, "family": "causal", "type": "causes"}]}, "join"),
        ({"events": EVENTS, "relations": [{"source": 0, "target": 1, "family": "causal", "type": "after"}]}, "type"),
    ],
)
def test_bad_labels_are_refused(member, add_articles, body, message):
    add_articles(UNSURE)
    annotator = member("annotator")
    response = submit(annotator, take(annotator), **body)
    assert response.status_code == 400
    assert message in response.json()["detail"]
    assert not Annotation.objects.exists()

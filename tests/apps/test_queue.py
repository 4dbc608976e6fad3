from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from slantlab_annotations.assigning import pool
from slantlab_annotations.assigning.queue import next_assignment
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.labelling.models import Assignment
from slantlab_annotations.predictions import analysis
from slantlab_ml.select.doubt import doubts
from tests.apps.conftest import configure, documents, run_jobs, text_of
from tests.samples import jsonl
from tests.system.running import wait_for

SCORES = [0.6, 0.4]


def everything_for(annotator):
    while work := annotator.take():
        yield work
        annotator.submit(work, bias=[True] * len(work["sentences"]))


def test_without_a_ranking_articles_come_at_random_and_labelled_imports_last(member, add_articles):
    add_articles(SCORES, labels={"bias": [True, False]})
    add_articles(None, SCORES)
    found = [
        (work["title"][-1], work["selected_by"], bool(work["prediction"]))
        for work in everything_for(member("annotator"))
    ]
    assert found == [("1", None, False), ("2", "random", True), ("0", "random", True)]


def test_the_pool_is_bounded_and_in_the_strategys_order(project, member, add_articles, demo, monkeypatch):
    monkeypatch.setattr(pool, "SMALLEST", 4)
    monkeypatch.setattr(analysis, "ANALYSED_UNASKED", 0)
    configure(project, strategy="uncertainty")
    add_articles(*[None] * 6, text=lambda n: demo[n].text)
    run_jobs("selection", "analysis")
    analysed = [(d.title, d.prediction) for d in documents(project) if d.prediction]
    worth = {title: sum(doubts(made.bias, made.threshold)) / (len(made.bias) + 2) for title, made in analysed}
    given = [(work["title"], work["selected_by"]) for work in everything_for(member("annotator"))]
    assert given[:4] == [(title, "uncertainty") for title in sorted(worth, key=worth.get, reverse=True)]
    assert len(given) == 6


@pytest.mark.parametrize("ranked", [False, True])
def test_twenty_copies_of_a_wire_story_do_not_fill_a_batch(member, add_articles, demo, ranked):
    add_articles(*[None] * 24, text=lambda n: demo[max(0, n - 19)].text + f" Filed {n}.")
    run_jobs(*["selection"] * ranked)
    first_five = [work["text"][:30] for work, _ in zip(everything_for(member("annotator")), range(5), strict=False)]
    assert len(set(first_five)) == 5


def test_a_skipped_or_abandoned_article_goes_to_someone_else_and_late_work_still_counts(project, member, add_articles):
    add_articles(SCORES)
    first, second, third = (member("annotator", name) for name in "abc")
    work = first.take()
    assert second.take() is None
    first.call("POST", f"assignments/{work['id']}/skip/")
    assert first.take() is None
    abandoned = second.take()
    Assignment.objects.update(expires_at=timezone.now() - timedelta(hours=1))
    assert third.take()["title"] == "Article 0"
    assert second.take() is None
    assert second.submit(abandoned, bias=[True, True]).status_code == 200
    assert documents(project)[0].labels.bias == [True, True]


@pytest.mark.django_db(transaction=True)
def test_twenty_requests_at_once_fill_ten_articles_twice_each(project, member, add_articles):
    configure(project, overlap=2, overlap_share=1)
    add_articles(*[SCORES] * 10)
    users = [member("annotator", f"person{number}").user for number in range(21)]

    def ask(user):
        try:
            return getattr(next_assignment(project, user), "article_id", None)
        finally:
            connection.close()

    with ThreadPoolExecutor(21) as threads:
        given = Counter(threads.map(ask, users))
    assert (given.pop(None), list(given.values())) == (1, [2] * 10)


def test_by_default_one_person_labels_fifty_articles_with_a_fifth_held_out_blind(project, member, add_articles):
    configure(project, held_out_share=0.2, blind_share=0.15, overlap_share=0.2)
    add_articles(*[SCORES] * 50)
    assert len(list(everything_for(member("annotator")))) == 50
    held_out = [d.annotations[0] for d in documents(project) if d.part != "train"]
    assert Counter(d.part for d in documents(project)) == {"train": 40, "dev": 5, "test": 5}
    assert {(made.selected_by, made.suggestions_shown, made.blind_by_lot) for made in held_out} == {
        ("held out", False, False)
    }
    assert [ticket.selected_by == "held out" for ticket in project.tickets.order_by("id")] == [*[False] * 4, True] * 10
    seconded = list(everything_for(member("annotator", "second")))
    assert sum(d.part != "train" and len(d.annotations) == 2 for d in documents(project)) == 10 < len(seconded) < 30
    assert all(len({made.suggestions_shown for made in d.annotations}) == 1 for d in documents(project))


def test_a_pilot_goes_first_to_each_of_its_people_and_to_nobody_else(project, member, add_articles):
    add_articles(*[SCORES] * 3)
    admin, chosen, other = member("admin"), [member("annotator", name) for name in "ab"], member("annotator", "c")
    assert "Only 3 articles" in admin.call("POST", "rounds/", name="Pilot", members=["a"], articles=4).json()["detail"]
    admin.call("POST", "rounds/", name="Pilot", members=["a", "b"], articles=2)
    assert [work["title"] for work in everything_for(other)] == ["Article 2"]
    assert [[work["title"][-1] for work in everything_for(person)] for person in chosen] == [["0", "1"]] * 2
    assert admin.read("rounds/")["results"][0]["done"] == 2
    assert [made.round for made in documents(project)[0].annotations] == ["Pilot"] * 2


def test_closing_a_round_frees_what_nobody_began(member, add_articles):
    add_articles(SCORES, SCORES)
    admin = member("admin")
    made = admin.call("POST", "rounds/", name="Batch", kind="batch", members=["admin"], articles=2).json()
    admin.label(True, True)
    admin.call("POST", f"assignments/{admin.take()['id']}/skip/")
    admin.call("POST", f"rounds/{made['id']}/close/")
    assert [work["title"] for work in everything_for(member("annotator"))] == ["Article 1"]
    [state] = admin.read("rounds/")["results"]
    assert (state["done"], state["articles"], state["closed"]) == (1, 2, True)


def test_practice_gives_feedback_afterwards_and_counts_for_nothing(project, member, add_articles):
    add_articles(SCORES, labels={"bias": [True, False]})
    learner = member("annotator")
    member("admin").call("POST", "rounds/", name="Practice", kind="practice", members=["annotator"], articles=1)
    work = learner.take()
    assert (work["feedback"], work["prediction"]) == (None, None)
    assert learner.submit(work, bias=[False, False]).json()["feedback"]["bias"] == [True, False]
    assert learner.submit(work, bias=[True, False], revision=1).status_code == 409
    assert [made.annotator for made in documents(project)[0].annotations] == ["imported"]


def test_a_measuring_project_serves_a_blind_stratified_sample_and_stores_its_probabilities(
    project, member, add_articles
):
    configure(project, goal="measure")
    add_articles(*[SCORES] * 50, source=lambda n: "Small" if n < 10 else "Large")
    annotator = member("annotator")
    assert [annotator.label(True, False)["prediction"] for _ in range(12)] == [None] * 12
    sampled = Counter((d.source, d.inclusion_probability) for d in documents(project) if d.labels)
    assert sampled == {("Small", 4 / 10): 4, ("Large", 8 / 40): 8}
    assert "already stratified" in member("admin").call("PATCH", "settings/", stratify_by="year").json()["detail"]


@pytest.mark.django_db(transaction=True)
def test_importing_labels_and_asking_for_work_do_not_deadlock(project, member, add_articles, write):
    add_articles(SCORES)
    user, asked = member("annotator").user, []
    file = write("labels.jsonl", jsonl({"title": "Article 0", "text": text_of(0), "labels": {"bias": [True, False]}}))

    def ask():
        try:
            return next_assignment(project, user)
        finally:
            connection.close()

    def someone_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    with ThreadPoolExecutor(1) as threads:

        def midway(*progress):
            asked.append(threads.submit(ask))
            wait_for(someone_waits)

        assert import_paths(project, [file], progress=midway).report["annotations"] == 1
    assert asked[0].result().article.title == "Article 0"

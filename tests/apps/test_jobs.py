from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from slantlab_annotations.jobs import queue, runner
from slantlab_annotations.jobs.models import Job, Kind, Worker
from slantlab_annotations.predictions import analysis
from slantlab_annotations.training import runs
from slantlab_ml.bundle import Bundle
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import silent

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def job(project):
    return queue.open_job(project, Kind.ANALYSIS)[0]


def let_worker_die():
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=5))
    queue.sweep()


def messages():
    with connection.cursor() as cursor:
        cursor.execute("SELECT coalesce(sum(total_messages), 0) FROM pgmq.metrics_all()")
        return cursor.fetchone()[0]


def test_a_job_is_claimed_once(job):
    assert runner.claim(job.pk).turn == 1
    assert runner.claim(job.pk) is None


def test_the_sweep_publishes_a_forgotten_job_once(job):
    before = messages()
    queue.sweep()
    queue.sweep()
    assert messages() == before + 1


def test_a_worker_taken_for_dead_cannot_write_its_result(job):
    slow = runner.claim(job.pk)
    let_worker_die()
    runner.run(runner.claim(job.pk), lambda job, progress: "second")
    with pytest.raises(runner.LostTurnError):
        runner.run(slow, lambda job, progress: "first")
    job.refresh_from_db()
    assert (job.status, job.outcome) == ("succeeded", "second")


def test_a_job_that_kills_its_workers_fails_plainly(job):
    while runner.claim(job.pk):
        let_worker_die()
    job.refresh_from_db()
    assert (job.status, job.turn) == ("failed", queue.MOST_DEATHS)


def test_a_failure_keeps_its_message_and_traceback(job):
    def fail(job, progress):
        raise SlantlabError("No encoder.")

    with pytest.raises(SlantlabError):
        runner.run(runner.claim(job.pk), fail)
    job.refresh_from_db()
    assert (job.status, job.outcome) == ("failed", "No encoder.")
    assert "Traceback" in job.log


def test_work_that_arrives_during_a_job_is_not_lost(project, job):
    runner.run(runner.claim(job.pk), lambda job, progress: str(analysis.request_analysis(project)))
    assert project.jobs.get().status == "queued"


def test_analysis_goes_in_turns_and_past_an_article_that_fails(project, add_articles, monkeypatch):
    add_articles(None, None, None)
    analyze = Bundle.analyze
    monkeypatch.setattr(Bundle, "analyze", lambda self, d: 1 / 0 if d.title == "Article 0" else analyze(self, d))
    monkeypatch.setattr(analysis, "ARTICLES_A_TURN", 2)
    while claimed := runner.claim(project.jobs.get().pk):
        runner.run(claimed, analysis.analyse)
    job = project.jobs.get()
    assert (job.turn, job.outcome) == (2, "Analysed 2 of 3 articles with the model (starter).")
    assert "ZeroDivisionError" in project.versions.get().failures.get().traceback


def test_a_new_version_serves_only_once_promoted(project, member, add_articles):
    admin, api = member("admin"), "/api/v1/projects/harbour-news"
    assert "nothing to learn from" in admin.post(f"{api}/retrain/").json()["detail"]
    add_articles(None, labels={"bias": [True, False]})
    assert [admin.post(f"{api}/retrain/").status_code for _ in range(2)] == [202, 409]
    version = runs.train_now(project, "quick", silent)
    assert (version.number, admin.get(f"{api}/").json()["serving_version"]) == (1, 0)
    for number in (1, 0):
        admin.post(f"{api}/versions/{number}/promote/")
        runner.run(runner.claim(project.jobs.get(status="queued").pk), analysis.analyse)
        [article] = admin.get(f"{api}/articles/").json()["results"]
        assert article["document"]["prediction"]["model"] == ("version 1" if number else "starter")


def test_the_page_says_when_no_worker_is_alive(member):
    admin, page = member("admin"), "/projects/harbour-news/"
    Worker.objects.create(name="a", queues=["bulk"], seen_at=timezone.now())
    Worker.objects.create(name="b", queues=["training"], seen_at=timezone.now() - timedelta(minutes=1))
    assert "No worker is alive for training." in admin.get(page).text
    Worker.objects.update(seen_at=timezone.now())
    assert "No worker" not in admin.get(page).text

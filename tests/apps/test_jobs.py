import errno
from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from slantlab.services import processes
from slantlab_annotations.jobs import queue, runner
from slantlab_annotations.jobs.models import QUEUES, Job, Kind, Worker
from slantlab_annotations.predictions import analysis
from slantlab_ml.bundle import Bundle
from slantlab_ml.errors import SlantlabError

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
    runner.run(runner.claim(job.pk), lambda job, progress: str(analysis.analyse_everything(project)))
    assert project.jobs.get().status == "queued"


def test_a_cancelled_job_stops_writes_nothing_and_can_be_tried_again(member, job):
    admin = member("admin")

    def endless(job, progress):
        admin.call("POST", f"jobs/{job.pk}/cancel/")
        while True:
            progress("Going on", 0, 1)

    with pytest.raises(runner.LostTurnError):
        runner.run(runner.claim(job.pk), endless)
    assert admin.read(f"jobs/{job.pk}/")["status"] == "cancelled"
    assert admin.call("POST", f"jobs/{job.pk}/retry/").json()["status"] == "queued"


def test_a_full_disk_is_waited_out(job):
    def fail(job, progress):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        runner.run(runner.claim(job.pk), fail)
    let_worker_die()
    assert Job.objects.get().status == "queued"


def test_analysis_goes_in_turns_and_past_articles_that_fail_or_kill_the_worker(project, add_articles, monkeypatch):
    add_articles(None, None, None, None)
    analyze = Bundle.analyze

    def unreliable(self, document):
        if document.title == "Article 1":
            raise SystemExit  # nothing in the worker sees it coming
        return 1 / 0 if document.title == "Article 0" else analyze(self, document)

    monkeypatch.setattr(Bundle, "analyze", unreliable)
    monkeypatch.setattr(analysis, "ARTICLES_A_TURN", 2)
    job = project.jobs.get(kind="analysis")
    while claimed := runner.claim(job.pk):
        with suppress(SystemExit):
            runner.run(claimed, analysis.analyse)
        let_worker_die()
    job.refresh_from_db()
    assert job.outcome == "Analysed 2 of 4 articles with the model (starter)."
    failures = [attempt.failure for attempt in project.versions.get().attempts.order_by("article")]
    assert ("ZeroDivisionError" in failures[0], failures[1]) == (True, "A worker died on this article 2 times.")


def test_the_page_says_when_no_worker_is_alive(member):
    admin, page = member("admin"), "/projects/harbour-news/"
    Worker.objects.create(name="a", queues=["bulk", "data", "interactive"], seen_at=timezone.now())
    Worker.objects.create(name="b", queues=["training"], seen_at=timezone.now() - timedelta(minutes=1))
    assert "No worker is alive for training work." in admin.get(page).text
    Worker.objects.update(seen_at=timezone.now())
    assert "No worker" not in admin.get(page).text
    assert admin.get("/readyz").json() == {"status": "ok"}


def test_each_gpu_gets_one_process_and_every_queue_a_worker():
    for gpus in ([], ["0"], ["0", "1", "2"]):
        plan = processes.worker_plan(gpus).values()
        assert [gpu for _, gpu in plan if gpu] == gpus
        assert {name for queues, _ in plan for name in queues} == set(QUEUES.values())

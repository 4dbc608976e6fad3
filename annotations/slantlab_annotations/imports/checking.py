"""The part of an import's report that waits for the grouping."""

import time

import msgspec
from django.db.models.functions import Left

from slantlab_annotations.formats.reading import MOST_EXAMPLES
from slantlab_annotations.imports.importing import Report
from slantlab_annotations.imports.models import Import
from slantlab_annotations.indexing.jobs import group
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job, requeue_dead
from slantlab_annotations.projects.models import Project
from slantlab_ml.progress import Progress

LATER_KINDS = ("near-duplicate", "not English")
_COMMON = frozenset("the of and to that is was for with he she it they said has have this from at by".split())
_SURELY_ENGLISH = 0.12  # share of those words, above which the slower classifier is not asked
_SAMPLE, _FEWEST_WORDS = 600, 8


def check_now(record: Import, progress: Progress) -> None:
    """In this process, or by waiting for the worker that is at it."""
    while not record.checked:
        requeue_dead()
        job, _ = open_job(record.project, Kind.GROUPING)
        if not runner.run_here(job, group_and_check, progress):
            time.sleep(0.2)
        record.refresh_from_db()


def group_and_check(job: Job, progress: Progress) -> str | None:
    return group(job, progress, _complete_reports)


def _complete_reports(project: Project, copies: dict[int, int]) -> None:
    for record in project.imports.filter(checked=False).exclude(report=None):
        report, articles = msgspec.convert(record.report, Report), project.articles.filter(batch=record.pk)
        if articles.filter(group=None).exists():
            continue  # it arrived meanwhile, and has a turn of its own
        for key, place, opening in articles.order_by("id").values_list("id", "place", Left("text", _SAMPLE)).iterator():
            if key in copies:
                shown = len(report.notes.examples.get("near-duplicate", ())) < MOST_EXAMPLES
                original = project.articles.values_list("place", flat=True).get(pk=copies[key]) if shown else ""
                report.notes.add("near-duplicate", f"{place}: much like {original}")
            if language := _other_language(opening):
                report.notes.add("not English", f"{place}: apparently in the language {language!r}")
        record.report, record.checked = msgspec.to_builtins(report), True
        record.save(update_fields=["report", "checked"])


def _other_language(text: str) -> str | None:
    words = text.lower().split()
    common = sum(map(_COMMON.__contains__, words))
    if (len(words) < _FEWEST_WORDS and text.isascii()) or common > _SURELY_ENGLISH * len(words):
        return None
    import py3langid  # loads its model

    language: str = py3langid.classify(text)[0]
    return None if language == "en" else language

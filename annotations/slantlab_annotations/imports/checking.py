"""The part of an import's report that waits for the grouping."""

import time
from collections import Counter

import msgspec
from django.db.models.functions import Left

from slantlab_annotations.articles.columns import COMMONEST_LANGUAGE, in_use
from slantlab_annotations.articles.models import Stage
from slantlab_annotations.formats.reading import MOST_EXAMPLES
from slantlab_annotations.formats.reading import Kind as NoteKind
from slantlab_annotations.imports.importing import Report
from slantlab_annotations.imports.models import Import
from slantlab_annotations.indexing.jobs import group
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job, requeue_dead
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.summaries import remember
from slantlab_ml.languages import ENGLISH, detected, name_of, without_region
from slantlab_ml.progress import Progress

LATER_KINDS = ("near-duplicate", "not English", "another language")
_OPENING = 1500  # characters
_ARTICLES_FOR_A_PROPOSAL = 60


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
    _note_commonest_language(project)
    expected = without_region(project.codebook.language)
    for record in project.imports.filter(checked=False).exclude(report=None):
        report, articles = msgspec.convert(record.report, Report), project.articles.filter(batch=record.pk)
        if articles.filter(group=None).exists():
            continue  # it arrived meanwhile, and has a turn of its own
        for key, place, opening in (
            articles.order_by("id").values_list("id", "place", Left("text", _OPENING)).iterator()
        ):
            if key in copies:
                shown = len(report.notes.examples.get("near-duplicate", ())) < MOST_EXAMPLES
                original = project.articles.values_list("place", flat=True).get(pk=copies[key]) if shown else ""
                report.notes.add("near-duplicate", f"{place}: much like {original}")
            if (language := detected(opening) or expected) != expected:
                kind: NoteKind = "not English" if expected == ENGLISH else "another language"
                report.notes.add(kind, f"{place}: apparently in {name_of(language)}")
        record.report, record.checked = msgspec.to_builtins(report), True
        record.save(update_fields=["report", "checked"])


def _note_commonest_language(project: Project) -> None:
    openings = (
        in_use(project).filter(stage__in=Stage.values).order_by("lot").values_list(Left("text", _OPENING), flat=True)
    )
    found = Counter(filter(None, map(detected, openings[:_ARTICLES_FOR_A_PROPOSAL])))
    commonest = [language for language, count in found.items() if 2 * count > found.total()]
    remember(project, COMMONEST_LANGUAGE, "", commonest[0] if commonest else "")

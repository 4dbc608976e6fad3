"""The two jobs that follow every change to a project's articles."""

import time
from collections.abc import Callable
from itertools import compress

from django.db import connection, transaction
from django.db.models import Exists, OuterRef

from slantlab_annotations.articles import columns
from slantlab_annotations.articles.models import Fingerprint
from slantlab_annotations.articles.words import index_some
from slantlab_annotations.assigning.pool import catch_up
from slantlab_annotations.indexing.bulk import update_articles
from slantlab_annotations.indexing.outlets import unify_spellings
from slantlab_annotations.jobs.locks import Lock, held
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.models import Assignment, Selection
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import HELD_OUT
from slantlab_ml.progress import Progress

_AT_ONCE = 500
_SECONDS_A_TURN = 5


def request_grouping(project: Project) -> Job:
    project.articles_changed()
    return request_job(project, Kind.GROUPING)


def group(job: Job, progress: Progress, then: Callable[[Project, dict[int, int]], None] | None = None) -> str | None:
    """`then` is given each near-duplicate's id, with that of an earlier article like it."""
    project = job.project
    if not _take_fingerprints(project, progress, time.monotonic() + _SECONDS_A_TURN):
        return None
    copies = regroup(project, progress)
    if then:
        then(project, copies)
    request_job(project, Kind.SEARCH)
    return f"Grouped {columns.article_count(project):,} articles. Near-duplicates: {len(copies):,}."


def regroup(project: Project, progress: Progress) -> dict[int, int]:
    import numpy as np  # with SciPy, which the web process does without

    from slantlab_annotations.indexing import groups
    from slantlab_annotations.indexing.fingerprints import HASHES
    from slantlab_annotations.indexing.furniture import mark_furniture

    with held(Lock.ARTICLES, project.pk):
        _take_fingerprints(project, progress)
        progress("Finding near-duplicates", 0, 1)
        rows, hashes = [], bytearray()
        for *row, sketch in (
            project.articles.order_by("id")
            .values_list("id", "story", "group", "part", "part_given", "fingerprint__minhash")
            .iterator(5000)
        ):
            rows.append(tuple(row))
            hashes += sketch or np.random.default_rng().bytes(4 * HASHES)  # its sentences were changed just now
        if not rows:
            return {}
        keys, stories, old_groups, old_parts, were_given = zip(*rows, strict=True)
        pairs = groups.near_duplicates(np.frombuffer(hashes, np.uint32).reshape(-1, HASHES))
        new_groups = [keys[row] for row in groups.first_of_group(pairs, stories)]
        del rows, hashes
        unify_spellings(project)
        mark_furniture(project, dict(zip(keys, new_groups, strict=True)), progress)
        parts = groups.drawn_parts(new_groups, old_parts, project.settings.held_out_share, np.random.default_rng())
        given_groups = set(compress(new_groups, were_given))
        given = [
            was or (not part and group in given_groups)
            for was, part, group in zip(were_given, old_parts, new_groups, strict=True)
        ]
        before, after = (
            zip(keys, old_groups, old_parts, were_given, strict=True),
            zip(keys, new_groups, parts, given, strict=True),
        )
        changes = (new for old, new in zip(before, after, strict=True) if new != old)
        update_articles({"group": "bigint", "part": "text", "part_given": "boolean"}, changes)
        _second_the_held_out(project)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE articles_article")
    with transaction.atomic():
        project.articles_changed()
        catch_up(project)
    columns.columns_of(project), columns.sizes_by(project, "source")  # so that no page waits for them
    return {keys[later]: keys[earlier] for later, earlier in pairs[::-1].tolist()}


def index_words(job: Job, progress: Progress) -> str | None:
    total, deadline = job.project.articles.count(), time.monotonic() + _SECONDS_A_TURN
    done, after = job.project.articles.filter(search__isnull=False).count(), 0
    while added := index_some(job.project, after):
        done, after = done + len(added), max(added)
        progress("Indexing for search", min(done, total), total)
        if time.monotonic() > deadline:
            return None
    return f"{total:,} articles can be searched."


def _take_fingerprints(project: Project, progress: Progress, deadline: float = float("inf")) -> bool:
    from slantlab_annotations.indexing.fingerprints import fingerprint_of  # numpy

    keys = list(project.articles.filter(fingerprint=None).order_by("id").values_list("id", flat=True))
    total = project.articles.count() if keys else 0
    for start in range(0, len(keys), _AT_ONCE):
        progress("Reading the articles", total - len(keys) + start, total)
        articles = project.articles.filter(pk__in=keys[start : start + _AT_ONCE])
        Fingerprint.objects.bulk_create(map(fingerprint_of, articles), ignore_conflicts=True)
        if time.monotonic() > deadline:
            return False
    return True


def _second_the_held_out(project: Project) -> None:
    """An article that was drawn before its part was known is held out like any other."""
    early = project.tickets.filter(selected_by=Selection.RANDOM, article__part__in=HELD_OUT)
    early = early.filter(~Exists(Assignment.objects.filter(ticket=OuterRef("pk"), blind=False)))
    early.update(selected_by=Selection.HELD_OUT, wanted=max(2, project.settings.overlap), done=False)

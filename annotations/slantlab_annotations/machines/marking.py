"""Says of an imported annotator that it is a machine, or a person after all."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Count, QuerySet

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article, Stage
from slantlab_annotations.assigning.pool import request_selection
from slantlab_annotations.http import ConflictError
from slantlab_annotations.jobs import runner
from slantlab_annotations.jobs.models import Job, Kind
from slantlab_annotations.jobs.queue import open_job
from slantlab_annotations.labelling.changes import changing, keep_codebook
from slantlab_annotations.labelling.models import COUNTED, Annotation
from slantlab_annotations.labelling.revisions import revise
from slantlab_annotations.projects.models import Project
from slantlab_annotations.suggestions.models import Source, SourceKind
from slantlab_annotations.suggestions.sources import find_source, new_source
from slantlab_annotations.suggestions.storing import Given, store, suggestions_on
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress
from slantlab_ml.suggesters.answers import as_annotation, from_labels

_AT_ONCE = 300
_MOST_LISTED = 200


def imported_annotators(project: Project) -> dict[str, int]:
    """Those that count as people, with their numbers of articles."""
    authors = project.annotations.filter(COUNTED, user=None).values_list("author").annotate(articles=Count("id"))
    return dict(authors.order_by("-articles", "author")[:_MOST_LISTED])


@transaction.atomic
def open_marking(project: Project, annotator: str, user: User | None, *, machine: bool) -> Job:
    source = find_source(project, annotator)
    if machine and not _imported(project, annotator).filter(COUNTED).exists():
        raise SlantlabError(f"No imported annotator called {annotator[:100]!r} counts as a person here.")
    if machine and source and source.kind != SourceKind.ANNOTATOR:
        raise ConflictError(f"There is already a machine called {source.name!r}. Delete that one first.")
    if not machine and not (source and source.kind == SourceKind.ANNOTATOR):
        raise SlantlabError("Only a machine that came as an annotator can count as a person.")
    job, is_new = open_job(project, Kind.MARKING, user, annotator=annotator, machine=machine)
    if not is_new:
        raise ConflictError("Another annotator is being marked. Try again once that is done.")
    return job


@transaction.atomic
def mark(job: Job, progress: Progress) -> str:
    """In one transaction, so that no finding rests on half of it."""
    project, annotator = job.project, job.options["annotator"]
    keep_codebook(project)
    project.lock()  # before any article that the queue can hand out, since it takes the two in that order
    source = find_source(project, annotator) or new_source(project, annotator, SourceKind.ANNOTATOR)
    if job.options["machine"]:
        articles = _to_a_machine(source, annotator, progress)
        outcome = f"The answers of {annotator} on {articles:,} articles are suggestions now, and no longer votes."
    else:
        articles = _to_a_person(source, progress)
        outcome = f"The answers of {source.name} on {articles:,} articles count as a person's."
    project.articles_changed()
    project.candidates.all().delete()
    request_selection(project)
    runner.hold_turn(job)
    return outcome


def _to_a_machine(source: Source, annotator: str, progress: Progress) -> int:
    """Its annotations stay, without counting, since they may hold events and spans too."""
    project = source.project
    rows = _imported(project, annotator)
    keys = list(rows.filter(COUNTED).values_list("article", flat=True))
    for batch in _in_batches(keys, progress):
        with changing(project, batch):
            given = []
            for row in rows.filter(COUNTED, article__in=batch).select_related("article"):
                document = row.article.document()
                suggested = from_labels(row.unpacked(project.codebook), len(document.sentences), project.codebook)
                given.append(Given(row.article_id, document, suggested, document.sentences, row.batch))
            store(source, given, project.codebook)
            rows.filter(article__in=batch).update(counts=False)
        unlabelled = Article.objects.filter(pk__in=batch, stage=Stage.CAME_LABELLED).exclude(outcome__labelled=True)
        unlabelled.update(stage=Stage.FRESH)
    return len(keys)


def _to_a_person(source: Source, progress: Progress) -> int:
    project = source.project
    rows = _imported(project, source.name)
    with_rows = set(rows.values_list("article", flat=True))
    keys = sorted(with_rows.union(source.suggestions.values_list("article", flat=True)))
    for batch in _in_batches(keys, progress):
        with changing(project, batch):
            rows.filter(article__in=batch).update(counts=True)
            articles = Article.objects.in_bulk([key for key in batch if key not in with_rows])
            documents = {key: article.document() for key, article in articles.items()}
            made = []
            for key, by_source in suggestions_on(documents, project.codebook).items():
                annotation = as_annotation(by_source[source.name], len(documents[key].sentences), project.codebook)
                annotation.annotator = source.name
                made.append((articles[key], annotation))
            revise(made, None, project.codebook)
    source.delete()
    return len(keys)


def _imported(project: Project, annotator: str) -> QuerySet[Annotation]:
    return project.annotations.filter(user=None, author=annotator)


def _in_batches(keys: list[int], progress: Progress) -> Iterator[list[int]]:
    for start in range(0, len(keys), _AT_ONCE):
        progress("Counting the answers again", start, len(keys))
        yield keys[start : start + _AT_ONCE]

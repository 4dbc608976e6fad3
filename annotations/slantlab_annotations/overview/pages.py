from itertools import groupby

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from msgspec import inspect

from slantlab_annotations.accounts import api as accounts
from slantlab_annotations.accounts.authentication import actor, for_site_admins
from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.columns import article_count, columns_of, sizes_by
from slantlab_annotations.datasets import api as datasets
from slantlab_annotations.datasets.filters import STATUSES
from slantlab_annotations.http import Page, Paging
from slantlab_annotations.jobs.models import ACTIVE, BEHIND_THE_SCENES, Kind
from slantlab_annotations.jobs.workers import unserved_queues
from slantlab_annotations.labelling.exposure import HAS_SCORES, answered_by_others, may_label_blind, seen_by
from slantlab_annotations.labelling.models import FINISHED
from slantlab_annotations.machines.servers import list_servers
from slantlab_annotations.maps.story import story_of
from slantlab_annotations.overview import status
from slantlab_annotations.overview.reading import answers_in, said_by_machines, sentences_of
from slantlab_annotations.predictions.outline import outline
from slantlab_annotations.projects.access import ENTER, MANAGE, READ_DATA, Access, allow, visible_projects
from slantlab_annotations.projects.settings import Settings
from slantlab_annotations.review.adjudication import waiting
from slantlab_annotations.workbench import api as workbench
from slantlab_annotations.workbench.comments import unread_threads, visible_threads
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.languages import direction_of, is_english

MOST_MATCHES = 10_000  # matches, so that a common word does not make the page read the whole project


class BrowsingBlind(datasets.Browsing, kw_only=True):
    keep_blind: bool = True


def home(request: HttpRequest) -> HttpResponse:
    user = actor(request)
    roles = dict(user.memberships.values_list("project", "role"))
    projects = [
        {
            "project": project,
            "role": "admin" if user.is_superuser else roles[project.pk],
            "articles": article_count(project),
            "labelled": status.labelled_count(project),
            "own": project.assignments.filter(user=user, state__in=FINISHED).count(),
        }
        for project in visible_projects(user).order_by("name")
    ]
    return render(request, "overview/home.html", {"projects": projects})


@for_site_admins
def site(request: HttpRequest, query: Paging) -> HttpResponse:
    context = {"status": status.site_status(request), "accounts": User.objects.order_by("username")}
    context["servers"] = list_servers(request)
    return render(request, "overview/site.html", context | {"page": accounts.site_audit_log(request, query)})


@allow(ENTER)
def project(access: Access) -> HttpResponse:
    jobs = access.project.jobs.exclude(kind__in=BEHIND_THE_SCENES)
    threads = visible_threads(access).filter(closed=False) if access.reviews else unread_threads(access)
    return access.page(
        "overview/project.html",
        status=status.project_status(access),
        jobs=jobs.order_by("-id")[:6] if access.reads_data else [],
        analysing=jobs.filter(ACTIVE, kind__in=[Kind.ANALYSIS, Kind.GROUPING]).exists(),
        working=access.reads_data and (jobs.filter(ACTIVE).exists() or unserved_queues()),
        own_work=workbench.list_assignments(access, workbench.WhichWork(limit=5)).results if access.annotates else [],
        disputed=waiting(access).count() if access.reviews else 0,
        threads=threads.count(),
    )


@allow(MANAGE)
def settings(access: Access) -> HttpResponse:
    info, rows = inspect.type_info(Settings), []
    for field in info.fields if isinstance(info, inspect.StructType) else ():
        assert isinstance(field.type, inspect.Metadata)
        about, value = (
            {**(field.type.extra or {}), **(field.type.extra_json_schema or {})},
            getattr(access.project.settings, field.name),
        )
        rows.append(
            about
            | {"name": field.name, "value": value, "type": field.type.type, "kind": type(field.type.type).__name__}
        )
    return access.page(
        "overview/settings.html",
        sections=[(name, list(own)) for name, own in groupby(rows, lambda row: row["section"])],
    )


@allow(READ_DATA)
def articles(access: Access, query: BrowsingBlind) -> HttpResponse:
    page = datasets.list_articles(access, query)
    is_filtered = bool(str(query)) or query.order.endswith("score")
    return access.page(
        "overview/articles.html",
        page=page,
        query=query,
        total=article_count(access.project),
        matches=_matches(access, query, page) if is_filtered else None,
        most=MOST_MATCHES,
        hiding=any(row.hidden for row in page.results) or _leaves_some_out(access, query),
        outlets=sorted(filter(None, sizes_by(access.project, "source"))),
        statuses=STATUSES,
        columns=columns_of(access.project),
        orders={
            "id": "as imported",
            "-date": "newest",
            "date": "oldest",
            "-score": "highest score",
            "score": "lowest score",
        },
        labels=_labels(access.project.codebook),
        indexing=query.q and access.project.jobs.filter(ACTIVE, kind__in=[Kind.GROUPING, Kind.SEARCH]).exists(),
    )


def _labels(codebook: Codebook) -> list[str]:
    built_in = [option for own in codebook.asked if own.is_built_in for option in own.rules.options]
    return [*built_in, *(f"{own.name}:{option}" for own in codebook.variables for option in own.rules.options)]


def _matches(access: Access, query: BrowsingBlind, page: Page[datasets.ArticleSummary]) -> int:
    if not page.next and not page.previous:
        return len(page.results)
    # In order, the planner stops at the limit. Otherwise it may search every article first.
    return len(datasets.browsed(access, query)[0].order_by("id").values("pk")[: MOST_MATCHES + 1])


def _leaves_some_out(access: Access, query: BrowsingBlind) -> bool:
    if left_out := datasets.given_away(access, query):
        return query.of(access.project).filter(left_out).exists()
    return False


@allow(READ_DATA)
def article(access: Access, key: int) -> HttpResponse:
    document = datasets.get_article(access, key, datasets.Looking(keep_blind=True))
    row = access.project.articles.annotate(
        scores_hidden=HAS_SCORES & Q(~seen_by(access.user, scores=True)),
        answers_hidden=answered_by_others(access) & Q(~seen_by(access.user)),
        may_label_blind=may_label_blind(access),
    ).get(pk=key)
    prediction, story = document.prediction, story_of(document)
    codebook = access.project.codebook
    answers, shows_graph = answers_in(document, codebook), codebook.asks("events") or codebook.asks("bias")
    machines = said_by_machines(document, codebook)
    has_reasons = is_english(codebook.language) and not (prediction and prediction.note)
    return access.page(
        "overview/article.html",
        article=row,
        document=document,
        explainable=has_reasons and not (vars(row)["scores_hidden"] or vars(row)["may_label_blind"]),
        direction=direction_of(document.text),
        outcome=getattr(row, "outcome", None),
        story=story,
        has_map=shows_graph and bool(story.main or story.key_edges),
        sentences=sentences_of(document, story.edges if shows_graph else [], answers, machines),
        machines=machines.get(None),
        answers=answers.get(None),
        leaning=list((prediction.leaning or {}).items()) if prediction else [],
        tree=outline(prediction.tree, [{"text": document.quote(edu)} for edu in prediction.edus]) if prediction else [],
        related=access.project.articles.filter(group=row.group or 0)
        .exclude(pk=key)
        .only("project", "title", "source")[:10],
        columns=[
            (name, value) for name, value in row.meta.items() if isinstance(value, str | int) and "\n" not in str(value)
        ],
    )

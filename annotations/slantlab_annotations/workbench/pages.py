import msgspec
from django.http import HttpResponse
from django.shortcuts import redirect

from slantlab_annotations.assigning.edge_checks import has_round_of_checks
from slantlab_annotations.assigning.queue import next_assignment
from slantlab_annotations.labelling.models import FINISHED
from slantlab_annotations.projects.access import ANNOTATE, Access, allow
from slantlab_annotations.projects.setup import as_html
from slantlab_annotations.workbench import api, comments


@allow(ANNOTATE)
def annotate(access: Access) -> HttpResponse:
    if access.project.codebook.asks("events") and has_round_of_checks(access.project, access.user):
        return redirect("edge-checks", access.project.slug)
    if assignment := next_assignment(access.project, access.user):
        return redirect("workbench", access.project.slug, assignment.pk)
    return access.page("workbench/finished.html")


@allow(ANNOTATE)
def workbench(access: Access, key: int) -> HttpResponse:
    guidelines = access.project.guidelines.latest("version")
    work = msgspec.to_builtins(api.get_assignment(access, key))
    is_first = not access.project.assignments.filter(user=access.user, state__in=FINISHED).exists()
    return access.page(
        "workbench/workbench.html",
        work=work,
        is_first=is_first,
        guidelines=guidelines,
        guidelines_html=as_html(guidelines.text),
    )


@allow(ANNOTATE)
def own_work(access: Access, query: api.WhichWork) -> HttpResponse:
    return access.page("workbench/own_work.html", page=api.list_assignments(access, query), query=query)


@allow(ANNOTATE)
def inbox(access: Access, query: comments.WhichThreads) -> HttpResponse:
    query.closed = bool(query.closed) if access.reviews else None
    page = comments.list_threads(access, query)
    closed_news = comments.unread_threads(access).filter(closed=True).count()
    return access.page("workbench/inbox.html", page=page, query=query, closed_news=closed_news)

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from slantlab_annotations.datasets import api
from slantlab_annotations.datasets.filters import Filters
from slantlab_annotations.datasets.models import Snapshot
from slantlab_annotations.datasets.snapshots import cost_of_download
from slantlab_annotations.http import Paging
from slantlab_annotations.labelling.exposure import MOST_COUNTED, blindness_at_stake
from slantlab_annotations.projects.access import READ_DATA, Access, allow


@allow(READ_DATA)
def datasets(access: Access, query: api.Browsing) -> HttpResponse:
    page = api.list_snapshots(access, Paging(limit=query.limit))
    chosen = {name: value for name in Filters.__struct_fields__ if (value := getattr(query, name)) not in ("", None)}
    return access.page(
        "datasets/datasets.html",
        page=page,
        filters=query,
        chosen=chosen,
        writing=any(row.job and row.job.status in ("queued", "running") for row in page.results),
        at_stake=blindness_at_stake(access, query.of(access.project)),
        most=MOST_COUNTED,
    )


@allow(READ_DATA)
def snapshot_file(access: Access, key: int) -> HttpResponse:
    snapshot = access.project.snapshots.get(pk=api.get_snapshot(access, key).id)
    return download_or_warn(access, snapshot, reverse("api-snapshot", args=[access.project.slug, key]))


def download_or_warn(access: Access, snapshot: Snapshot, url: str) -> HttpResponse:
    """At once if it costs nothing, and otherwise after a page that says what it costs."""
    if at_stake := cost_of_download(access, snapshot):
        return access.page("datasets/cost.html", at_stake=at_stake, most=MOST_COUNTED, url=url)
    return redirect(url)

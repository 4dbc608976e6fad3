from django.http import HttpResponse

from slantlab_annotations.datasets import api
from slantlab_annotations.datasets.filters import Filters
from slantlab_annotations.http import Paging
from slantlab_annotations.projects.access import READ_DATA, Access, allow


@allow(READ_DATA)
def datasets(access: Access, query: api.Browsing) -> HttpResponse:
    page = api.list_snapshots(access, Paging(limit=query.limit))
    chosen = {name: value for name in Filters.__struct_fields__ if (value := getattr(query, name)) not in ("", None)}
    writing = any(row.job and row.job.status in ("queued", "running") for row in page.results)
    return access.page("datasets/datasets.html", page=page, filters=query, chosen=chosen, writing=writing)

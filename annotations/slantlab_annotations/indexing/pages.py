from django.http import HttpResponse

from slantlab_annotations.http import Paging
from slantlab_annotations.indexing import api
from slantlab_annotations.projects.access import MANAGE, Access, allow


@allow(MANAGE)
def outlets(access: Access, query: Paging) -> HttpResponse:
    names = sorted(api.list_outlets(access).items(), key=lambda row: row[0].casefold())
    return access.page("indexing/outlets.html", outlets=names, page=api.list_furniture(access, query))

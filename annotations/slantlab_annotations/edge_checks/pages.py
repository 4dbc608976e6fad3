from django.http import HttpResponse

from slantlab_annotations.projects.access import ANNOTATE, Access, allow


@allow(ANNOTATE)
def edge_checks(access: Access) -> HttpResponse:
    return access.page("edge_checks/checks.html")

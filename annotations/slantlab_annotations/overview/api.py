import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from slantlab_annotations.http import parsed, schema_of
from slantlab_annotations.labelling.leanings import configure
from slantlab_annotations.overview.status import ProjectStatus, status_of
from slantlab_annotations.projects.access import ENTER, MANAGE, access_project


class Changes(msgspec.Struct, forbid_unknown_fields=True):
    leaning_labels: list[str] | None = None
    show_outlet: bool | None = None


@extend_schema(methods=["GET"], operation_id="projects_status")
@extend_schema(request={"application/json": schema_of(Changes)}, responses={200: schema_of(ProjectStatus)})
@api_view(["GET", "PATCH"])
def project(request: Request, slug: str) -> Response:
    """The project's settings, and how far its analysis and labelling are."""
    changing = request.method == "PATCH"
    found = access_project(request, slug, MANAGE if changing else ENTER).project
    if changing:
        changes = parsed(request.data, Changes)
        configure(found, changes.leaning_labels, changes.show_outlet)
    return Response(msgspec.to_builtins(status_of(found)))

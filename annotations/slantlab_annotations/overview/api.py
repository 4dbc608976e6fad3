import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from slantlab_annotations.http import schema_of
from slantlab_annotations.overview.status import ProjectStatus, status_of
from slantlab_annotations.projects.access import ENTER, access_project


@extend_schema(operation_id="projects_status", responses={200: schema_of(ProjectStatus)})
@api_view(["GET"])
def project(request: Request, slug: str) -> Response:
    """How far the project's analysis and labelling are."""
    return Response(msgspec.to_builtins(status_of(access_project(request, slug, ENTER).project)))

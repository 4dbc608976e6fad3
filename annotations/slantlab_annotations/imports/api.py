import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from slantlab_annotations.http import schema_of
from slantlab_annotations.imports.importing import ImportReport, import_uploads
from slantlab_annotations.projects.access import MANAGE, access_project

_FILES = {
    "type": "object",
    "properties": {"file": {"type": "array", "items": {"type": "string", "format": "binary"}}},
}


@extend_schema(request={"multipart/form-data": _FILES}, responses={200: schema_of(ImportReport)})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def import_files(request: Request, slug: str) -> Response:
    """Import one or more files. If any of them is unreadable, nothing is imported."""
    project = access_project(request, slug, MANAGE).project
    return Response(msgspec.to_builtins(import_uploads(project, request.FILES.getlist("file"))))

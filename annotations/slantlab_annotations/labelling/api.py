import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from slantlab_annotations.http import parsed, schema_of
from slantlab_annotations.labelling import queue
from slantlab_annotations.labelling.saving import Submission, submit
from slantlab_annotations.labelling.work import Work, own_assignment, work_of
from slantlab_annotations.projects.access import ANNOTATE, access_project


@extend_schema(request=None, responses={200: schema_of(Work), 204: None})
@api_view(["POST"])
def next_assignment(request: Request, slug: str) -> Response:
    """Your unfinished article, or a new one. 204 when none is left for you."""
    access = access_project(request, slug, ANNOTATE)
    assignment = queue.next_assignment(access.project, access.user)
    return Response(msgspec.to_builtins(work_of(assignment))) if assignment else Response(status=204)


@extend_schema(request={"application/json": schema_of(Submission)}, responses={200: schema_of(Work)})
@api_view(["PUT"])
def annotation(request: Request, slug: str, key: int) -> Response:
    """Submit your labels, or revise them. 409 if `revision` is not the latest."""
    assignment = own_assignment(access_project(request, slug, ANNOTATE), key)
    submit(assignment, parsed(request.data, Submission))
    return Response(msgspec.to_builtins(work_of(assignment)))


@extend_schema(request=None, responses={204: None})
@api_view(["POST"])
def skip(request: Request, slug: str, key: int) -> Response:
    """Leave the article to others."""
    queue.skip(own_assignment(access_project(request, slug, ANNOTATE), key))
    return Response(status=204)

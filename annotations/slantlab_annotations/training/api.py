from typing import get_args

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from slantlab_annotations.http import JSONL, schema_of
from slantlab_annotations.jobs.api import JobSerializer
from slantlab_annotations.projects.access import MANAGE, READ_DATA, access_project
from slantlab_annotations.training import runs
from slantlab_annotations.training.models import TrainingRun
from slantlab_annotations.versions.models import ModelVersion
from slantlab_ml.document import Document
from slantlab_ml.presets import Mode


class VersionSerializer(serializers.ModelSerializer[ModelVersion]):
    class Meta:
        model = ModelVersion
        fields = ["number", "serving", "scores", "created_at"]


class TrainingSerializer(serializers.Serializer[None]):
    mode = serializers.ChoiceField(get_args(Mode), default="quick")


class Versions(generics.ListAPIView[ModelVersion]):
    serializer_class = VersionSerializer

    def get_queryset(self) -> QuerySet[ModelVersion]:
        return access_project(self.request, self.kwargs["slug"], READ_DATA).project.versions.all()


@extend_schema(request=TrainingSerializer, responses={202: JobSerializer})
@api_view(["POST"])
def retrain(request: Request, slug: str) -> Response:
    """Start a job that trains a new version from the project's labels."""
    access = access_project(request, slug, MANAGE)
    options = TrainingSerializer(data=request.data)
    options.is_valid(raise_exception=True)
    job = runs.request_training(access.project, options.validated_data["mode"], access.user)
    return Response(JobSerializer(job).data, status=202)


@extend_schema(request=None, responses=VersionSerializer)
@api_view(["POST"])
def promote(request: Request, slug: str, number: int) -> Response:
    """Make this version serve, and analyse the articles with it."""
    version = get_object_or_404(access_project(request, slug, MANAGE).project.versions, number=number)
    runs.promote(version)
    return Response(VersionSerializer(version).data)


@extend_schema(responses={(200, JSONL): schema_of(Document)})
@api_view(["GET"])
def training_set(request: Request, slug: str, number: int) -> FileResponse:
    """The snapshot that this version was trained from."""
    project = access_project(request, slug, READ_DATA).project
    run = get_object_or_404(TrainingRun, version__project=project, version__number=number)
    name = f"{project.slug}-version-{number}.jsonl"
    return FileResponse(run.snapshot.file.open("rb"), as_attachment=True, filename=name, content_type=JSONL)

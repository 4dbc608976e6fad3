from django.db.models import QuerySet
from rest_framework import generics, serializers

from slantlab_annotations.accounts.authentication import actor
from slantlab_annotations.projects.access import require_superuser, visible_projects
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.setup import create_project


class ProjectSerializer(serializers.ModelSerializer[Project]):
    class Meta:
        model = Project
        fields = ["slug", "name", "created_at"]
        read_only_fields = ["slug"]


class Projects(generics.ListCreateAPIView[Project]):
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return visible_projects(actor(self.request))

    def perform_create(self, serializer: serializers.BaseSerializer[Project]) -> None:
        require_superuser(self.request)
        serializer.instance = create_project(serializer.validated_data["name"])

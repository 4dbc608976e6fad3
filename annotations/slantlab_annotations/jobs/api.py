from django.db.models import QuerySet
from rest_framework import generics, serializers

from slantlab_annotations.jobs.models import Job
from slantlab_annotations.projects.access import ENTER, access_project


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ["id", "kind", "status", "stage", "done", "total", "outcome", "created_at", "finished_at"]


class _Jobs(generics.GenericAPIView[Job]):
    serializer_class = JobSerializer

    def get_queryset(self) -> QuerySet[Job]:
        return access_project(self.request, self.kwargs["slug"], ENTER).project.jobs.all()


class JobList(_Jobs, generics.ListAPIView[Job]):
    pass


class JobDetail(_Jobs, generics.RetrieveAPIView[Job]):
    pass

from typing import Any

import msgspec
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request

from slantlab_annotations.articles.models import Article
from slantlab_annotations.datasets import documents
from slantlab_annotations.formats.write import write_jsonl
from slantlab_annotations.http import JSONL, schema_of
from slantlab_annotations.projects.access import READ_DATA, access_project
from slantlab_ml.document import Document


class ArticleSerializer(serializers.Serializer[Article]):
    id = serializers.IntegerField()
    document = serializers.SerializerMethodField()

    @extend_schema_field(schema_of(Document))
    def get_document(self, article: Article) -> Any:
        return msgspec.to_builtins(documents.full_document(article))


class _Articles(generics.GenericAPIView[Article]):
    serializer_class = ArticleSerializer

    def get_queryset(self) -> QuerySet[Article]:
        project = access_project(self.request, self.kwargs["slug"], READ_DATA).project
        return documents.with_everything(project.articles.all())


class ArticleList(_Articles, generics.ListAPIView[Article]):
    pass


class ArticleDetail(_Articles, generics.RetrieveAPIView[Article]):
    pass


@extend_schema(responses={(200, JSONL): schema_of(Document)})
@api_view(["GET"])
def export(request: Request, slug: str) -> StreamingHttpResponse:
    """Every article with its prediction, annotations and labels, one a line."""
    project = access_project(request, slug, READ_DATA).project
    headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}.jsonl")}
    return StreamingHttpResponse(write_jsonl(documents.export(project)), content_type=JSONL, headers=headers)

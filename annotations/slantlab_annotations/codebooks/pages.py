import msgspec
from django.http import HttpResponse

from slantlab_annotations.articles.columns import OWN_COLUMNS, columns_of
from slantlab_annotations.codebooks import api
from slantlab_annotations.codebooks.learning import learning_of
from slantlab_annotations.formats.codebooks import templates
from slantlab_annotations.jobs.models import ACTIVE, Kind
from slantlab_annotations.projects.access import MANAGE, Access, allow
from slantlab_ml.languages import known_languages, name_of


@allow(MANAGE)
def codebook(access: Access) -> HttpResponse:
    project = access.project
    learning = learning_of(project)
    jobs = project.jobs.filter(kind__in=[Kind.TRAINING, Kind.COLUMN, Kind.RECOUNT])
    return access.page(
        "codebooks/codebook.html",
        given=msgspec.to_builtins({"codebook": api.get_codebook(access), "templates": templates()}),
        templates=templates(),
        columns=[column for column in columns_of(project) if column not in OWN_COLUMNS],
        languages=sorted(
            (known_languages() | {project.language: name_of(project.language)}).items(), key=lambda own: own[1]
        ),
        learning=learning,
        suggested=sum(own.suggests for own in learning),
        jobs=jobs.order_by("-id")[:2],
        working=jobs.filter(ACTIVE).exists(),
    )

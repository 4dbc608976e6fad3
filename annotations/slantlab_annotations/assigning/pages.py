from django.http import HttpResponse

from slantlab_annotations.assigning import rounds
from slantlab_annotations.http import Paging
from slantlab_annotations.labelling.models import RoundKind
from slantlab_annotations.projects.access import MANAGE, Access, allow


@allow(MANAGE)
def rounds_page(access: Access, query: Paging) -> HttpResponse:
    people, page = rounds.annotators_of(access.project), rounds.list_rounds(access, query)
    return access.page("assigning/rounds.html", page=page, people=people, kinds=RoundKind.choices)

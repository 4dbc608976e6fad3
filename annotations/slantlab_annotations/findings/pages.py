from django.http import HttpResponse

from slantlab_annotations.articles.columns import columns_of
from slantlab_annotations.charts import interval_chart
from slantlab_annotations.findings import api
from slantlab_annotations.findings.answers import Question, answer, titles
from slantlab_annotations.findings.quantities import LEANING
from slantlab_annotations.projects.access import READ_DATA, Access, allow


@allow(READ_DATA)
def findings(access: Access, query: Question) -> HttpResponse:
    found = answer(access.project, query)
    return access.page(
        "findings/findings.html",
        found=found,
        question=query,
        leaning=query.what.removeprefix(LEANING) if query.what.startswith(LEANING) else "",
        titles=titles(access.project),
        columns=columns_of(access.project),
        chart=interval_chart(found.title, list(filter(None, (*found.figures, found.difference)))),
    )


@allow(READ_DATA)
def evidence(access: Access, query: api.WhichSentences) -> HttpResponse:
    query.keep_blind = True
    return access.page("findings/evidence.html", page=api.list_evidence(access, query), query=query)

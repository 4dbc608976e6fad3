from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from msgspec.structs import replace

from slantlab_annotations.articles.columns import article_count
from slantlab_annotations.charts import interval_charts
from slantlab_annotations.formats.machine_annotators import looks_like_a_machine
from slantlab_annotations.jobs.models import ACTIVE, Kind
from slantlab_annotations.machines import api, asking, servers
from slantlab_annotations.projects.access import READ_DATA, Access, allow
from slantlab_annotations.review.report import get_report
from slantlab_ml.study.figure import Comparison, Match
from slantlab_ml.suggesters.prompts import TEMPLATES

_PEOPLE = "People, with each other"
_LISTED = 10  # articles


@allow(READ_DATA)
def machines(access: Access) -> HttpResponse:
    project, state = access.project, get_report(access)
    jobs = project.jobs.filter(kind__in=[Kind.SUGGESTING, Kind.MARKING])
    annotators = api.list_imported_annotators(access)
    return access.page(
        "machines/machines.html",
        machines=api.list_machines(access),
        articles=article_count(project),
        comparisons=[_laid_out(found) for found in state.report.comparisons] if state.report else [],
        up_to_date=state.up_to_date,
        working=not state.up_to_date or jobs.filter(ACTIVE).exists(),
        jobs=jobs.order_by("-id")[:3],
        annotators=[(name, count, looks_like_a_machine(name)) for name, count in annotators.items()],
        suspects=any(map(looks_like_a_machine, annotators)),
        servers=servers.usable_servers(access),
        templates=TEMPLATES if project.codebook.asks("bias") else {},
        variables=project.codebook.answerable,
    )


@allow(READ_DATA)
def machine(access: Access, key: int) -> HttpResponse:
    source, state = get_object_or_404(access.project.sources, pk=key), api.get_machine(access, key)
    job = access.project.jobs.filter(kind=Kind.SUGGESTING, key=key).order_by("id").last()
    answered = source.suggestions.order_by("id").values_list("article", flat=True)[: _LISTED * len(source.answered)]
    return access.page(
        "machines/machine.html",
        source=source,
        machine=state,
        job=job,
        cap=asking.proposed_cap(source, state.estimated_tokens),
        examples=access.project.articles.filter(pk__in=list(answered)).order_by("id")[:_LISTED],
        articles=article_count(access.project),
    )


def _laid_out(comparison: Comparison) -> dict[str, object]:
    def name_of(match: Match) -> str:
        return match.source or _PEOPLE

    figures = [replace(match.alpha, name=name_of(match)) for match in comparison.matches]
    return {
        "variable": comparison.variable,
        "rows": [(name_of(match), match) for match in comparison.matches],
        "chart": interval_charts([(f"Agreement on {comparison.variable}, as Krippendorff's α", figures, False)]),
    }

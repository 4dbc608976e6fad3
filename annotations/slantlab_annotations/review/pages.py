from django.http import HttpResponse
from django.shortcuts import redirect

from slantlab_annotations.charts import interval_chart, interval_charts, line_chart
from slantlab_annotations.http import Id, Input
from slantlab_annotations.labelling.exposure import reveal_answers
from slantlab_annotations.projects.access import READ_DATA, REVIEW, Access, allow
from slantlab_annotations.review import adjudication
from slantlab_annotations.review.report import Confusions, get_report
from slantlab_ml.codebook.kinds import SEPARATOR
from slantlab_ml.relations import FAMILIES


class Onwards(Input):
    after: Id = 0  # an article that was left for later


@allow(REVIEW)
def next_case(access: Access, query: Onwards) -> HttpResponse:
    keys = adjudication.waiting(access).values_list("article", flat=True)
    if key := keys.filter(article__gt=query.after).first() or keys.first():
        return redirect("case", access.project.slug, key)
    return access.page("review/settled.html", unfinished=adjudication.disputed(access.project).count())


@allow(REVIEW)
def case(access: Access, key: int) -> HttpResponse:
    adjudication.open_case(access, key)
    if reveal_answers(access, [key], keep_blind=True):
        return access.page("review/hidden.html", key=key)
    found = adjudication.get_case(access, key)
    ruled = [question for question in found.others if question.open or question.answer]
    return access.page(
        "review/case.html",
        case=found,
        questions=sorted([*found.questions, *ruled], key=lambda question: not question.open),
        agreed=[question for question in found.others if not (question.open or question.answer)],
        open=sum(question.open for question in (*found.questions, *ruled)),
        left=adjudication.waiting(access).exclude(pk=key).count(),
    )


@allow(READ_DATA)
def dashboard(access: Access) -> HttpResponse:
    state = get_report(access)
    if not (report := state.report):
        return access.page("review/dashboard.html", state=state)
    charts = {}
    for name, title, points in (
        ("progress", "Annotations so far", report.submitted),
        ("pace", "Minutes an article", report.pace),
    ):
        days = [((day - report.submitted[0][0]).days + 1, value) for day, value in points]
        charts[name] = line_chart(title, days, "Day of the study")
    codebook = access.project.codebook
    asked = {variable.title for variable in codebook.asked}
    alphas = [
        (f"Krippendorff's α: {kind.name}", [figure for figure in kind.alpha if figure.name in asked], False)
        for kind in report.agreement
    ]
    charts["agreement"] = interval_charts(alphas)
    anchoring = {name: figures for name, figures in report.anchoring.items() if name in asked}
    if codebook.asks("bias"):
        charts["anchoring"] = interval_chart("Agreement with the model on sentences", anchoring["Sentences"])
    by_question = zip(*([*kind.alpha, *kind.edges] for kind in report.agreement), strict=True)
    shown = asked | ({family.capitalize() for family in FAMILIES} if codebook.asks("events") else set())
    return access.page(
        "review/dashboard.html",
        state=state,
        report=report,
        charts=charts,
        agreement=[row for row in by_question if row[0].name in shown],
        asked=asked,
        anchoring=anchoring,
        confusions=[(table, _confusion_rows(table)) for table in report.confusions if codebook.find(table.variable)],
    )


def _confusion_rows(table: Confusions) -> list[tuple[str, list[tuple[int, str]]]]:
    """Each cell off the diagonal has the filter that finds its articles."""

    def cell(first: str, second: str, count: int) -> tuple[int, str]:
        is_confusion = count and first != second
        return count, f"{table.variable}:{SEPARATOR.join(sorted((first, second)))}" if is_confusion else ""

    return [
        (first, [cell(first, second, count) for second, count in zip(table.options, counts, strict=True)])
        for first, counts in zip(table.options, table.counts, strict=True)
    ]

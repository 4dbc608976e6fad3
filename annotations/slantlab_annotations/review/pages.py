from django.http import HttpResponse
from django.shortcuts import redirect
from msgspec.structs import replace

from slantlab_annotations.charts import interval_chart, line_chart
from slantlab_annotations.http import Id, Input
from slantlab_annotations.labelling.exposure import reveal_answers
from slantlab_annotations.projects.access import READ_DATA, REVIEW, Access, allow
from slantlab_annotations.review import adjudication
from slantlab_annotations.review.report import get_report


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
    state, charts = get_report(access), {}
    if report := state.report:
        for name, title, points in (
            ("progress", "Annotations so far", report.submitted),
            ("pace", "Minutes an article", report.pace),
        ):
            days = [((day - report.submitted[0][0]).days + 1, value) for day, value in points]
            charts[name] = line_chart(title, days, "Day of the study")
        alphas = [replace(f, name=f"{kind.name}: {f.name.lower()}") for kind in report.agreement for f in kind.alpha]
        charts["agreement"] = interval_chart("Krippendorff's alpha", alphas, percent=False)
        charts["anchoring"] = interval_chart("Agreement with the model on sentences", report.anchoring["Sentences"])
    return access.page("review/dashboard.html", state=state, report=state.report, charts=charts)

from django.http import HttpResponse
from django.shortcuts import redirect
from msgspec.structs import replace

from slantlab_annotations.charts import interval_chart, line_chart
from slantlab_annotations.projects.access import READ_DATA, REVIEW, Access, allow
from slantlab_annotations.review import adjudication
from slantlab_annotations.review.report import get_report


@allow(REVIEW)
def next_case(access: Access) -> HttpResponse:
    if key := adjudication.waiting(access).values_list("article", flat=True).first():
        return redirect("case", access.project.slug, key)
    return access.page("review/settled.html")


@allow(REVIEW)
def case(access: Access, key: int) -> HttpResponse:
    return access.page(
        "review/case.html", case=adjudication.get_case(access, key), left=adjudication.waiting(access).count()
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

from django.contrib.auth import views as auth
from django.urls import include, path
from django.views.generic import TemplateView

from slantlab.web import forms, routing
from slantlab.web.health import healthz, readyz
from slantlab.web.routing import page
from slantlab_annotations.accounts import pages as accounts
from slantlab_annotations.assigning import pages as assigning
from slantlab_annotations.codebooks import pages as codebooks
from slantlab_annotations.datasets import pages as datasets
from slantlab_annotations.edge_checks import pages as edge_checks
from slantlab_annotations.findings import pages as findings
from slantlab_annotations.imports import pages as imports
from slantlab_annotations.indexing import pages as indexing
from slantlab_annotations.jobs import pages as jobs
from slantlab_annotations.machines import pages as machines
from slantlab_annotations.overview import pages as overview
from slantlab_annotations.projects import pages as projects
from slantlab_annotations.review import pages as review
from slantlab_annotations.training import pages as training
from slantlab_annotations.workbench import pages as workbench

handler400, handler404, handler500 = routing.bad_request, routing.not_found, routing.server_error

_project = [
    page("", overview.project, "project"),
    page("annotate/", workbench.annotate, "annotate"),
    page("annotate/<int:key>/", workbench.workbench, "workbench"),
    page("articles/", overview.articles, "articles"),
    page("articles/<int:key>/", overview.article, "article"),
    page("audit/", projects.audit, "audit"),
    page("codebook/", codebooks.codebook, "codebook"),
    page("dashboard/", review.dashboard, "dashboard"),
    page("datasets/", datasets.datasets, "datasets"),
    page("datasets/<int:key>/", datasets.snapshot_file, "snapshot-file"),
    page("edge-checks/", edge_checks.edge_checks, "edge-checks"),
    page("findings/", findings.findings, "findings"),
    page("findings/sentences/", findings.evidence, "evidence"),
    page("guidelines/", projects.guidelines, "guidelines"),
    page("imports/", imports.imports, "imports"),
    page("imports/<int:key>/", imports.one_import, "import"),
    page("inbox/", workbench.inbox, "inbox"),
    page("jobs/<int:key>/", jobs.job, "job"),
    page("machines/", machines.machines, "machines"),
    page("machines/<int:key>/", machines.machine, "machine"),
    page("models/", training.models, "models"),
    page("models/<int:number>/training-set/", training.training_file, "training-file"),
    page("outlets/", indexing.outlets, "outlets"),
    page("people/", projects.people, "people"),
    page("review/", review.next_case, "review"),
    page("review/<int:key>/", review.case, "case"),
    page("rounds/", assigning.rounds_page, "rounds"),
    page("settings/", overview.settings, "settings"),
    page("work/", workbench.own_work, "own-work"),
    *forms.of_project,
]

urlpatterns = [
    page("", overview.home, "home"),
    page("account/", accounts.account, "account"),
    path("account/password/", accounts.ChangePassword.as_view(), name="password"),
    path("api/v1/", include("slantlab.web.endpoints")),
    path("api-docs/", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
    path("healthz", healthz),
    path("join/<str:secret>/", projects.join, name="join"),
    path("login/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("projects/<str:slug>/", include(_project)),
    path("readyz", readyz),
    path("reset/<str:uidb64>/<str:token>/", accounts.ResetPassword.as_view(), name="reset"),
    page("site/", overview.site, "site"),
    *forms.of_site,
]

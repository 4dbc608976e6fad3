from django.contrib.auth import views as auth
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

from slantlab.health import healthz
from slantlab_annotations.accounts import pages as accounts
from slantlab_annotations.datasets import api as datasets_api
from slantlab_annotations.imports import api as imports_api
from slantlab_annotations.imports import pages as imports
from slantlab_annotations.jobs import api as jobs_api
from slantlab_annotations.labelling import api as labelling_api
from slantlab_annotations.labelling import pages as labelling
from slantlab_annotations.overview import api as overview_api
from slantlab_annotations.overview import pages as overview
from slantlab_annotations.projects import api as projects_api
from slantlab_annotations.projects import pages as projects
from slantlab_annotations.training import api as training_api
from slantlab_annotations.training import pages as training

project_pages = [
    path("", overview.project, name="project"),
    path("import/", imports.import_files, name="import"),
    path("articles/", overview.articles, name="articles"),
    path("articles/<int:key>/", overview.article, name="article"),
    path("annotate/", labelling.annotate, name="annotate"),
    path("annotate/<int:key>/", labelling.workbench, name="workbench"),
    path("retrain/", training.retrain, name="retrain"),
    path("versions/<int:number>/promote/", training.promote, name="promote"),
    path("settings/", labelling.settings, name="settings"),
    path("people/", projects.people, name="people"),
    path("people/<int:member>/remove/", projects.remove_member, name="remove-member"),
]

project_api = [
    path("", overview_api.project),
    path("import/", imports_api.import_files),
    path("articles/", datasets_api.ArticleList.as_view()),
    path("articles/<int:pk>/", datasets_api.ArticleDetail.as_view()),
    path("export/", datasets_api.export, name="api-export"),
    path("assignments/next/", labelling_api.next_assignment),
    path("assignments/<int:key>/annotation/", labelling_api.annotation, name="api-annotation"),
    path("assignments/<int:key>/skip/", labelling_api.skip, name="api-skip"),
    path("jobs/", jobs_api.JobList.as_view()),
    path("jobs/<int:pk>/", jobs_api.JobDetail.as_view()),
    path("retrain/", training_api.retrain),
    path("versions/", training_api.Versions.as_view()),
    path("versions/<int:number>/promote/", training_api.promote),
    path("versions/<int:number>/training-set/", training_api.training_set, name="api-training-set"),
]

urlpatterns = [
    path("", projects.home, name="home"),
    path("healthz", healthz),
    path("login/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.ChangePassword.as_view(), name="password"),
    path("account/tokens/<int:token>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("demo/", imports.demo, name="demo"),
    path("projects/<str:slug>/", include(project_pages)),
    path("api/v1/projects/", projects_api.Projects.as_view()),
    path("api/v1/projects/<str:slug>/", include(project_api)),
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
]

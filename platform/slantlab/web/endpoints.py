"""Everything under /api/v1/."""

from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView

from slantlab.web.routing import endpoint
from slantlab_annotations.accounts import api as accounts
from slantlab_annotations.assigning import rounds
from slantlab_annotations.codebooks import api as codebooks
from slantlab_annotations.datasets import api as datasets
from slantlab_annotations.edge_checks import api as edge_checks
from slantlab_annotations.explanations import api as explanations
from slantlab_annotations.findings import api as findings
from slantlab_annotations.imports import api as imports
from slantlab_annotations.indexing import api as indexing
from slantlab_annotations.jobs import api as jobs
from slantlab_annotations.machines import api as machines
from slantlab_annotations.machines import servers
from slantlab_annotations.maps import api as maps
from slantlab_annotations.overview import administration, status
from slantlab_annotations.projects import api as projects
from slantlab_annotations.review import adjudication, editing, report
from slantlab_annotations.training import api as training
from slantlab_annotations.workbench import api as workbench
from slantlab_annotations.workbench import comments

_article = [
    endpoint("", get=datasets.get_article, patch=indexing.correct_metadata),
    endpoint("adjudication/", get=adjudication.get_case, put=adjudication.adjudicate),
    endpoint("explanation/", "api-why", get=explanations.stored_explanation, post=explanations.explain_article),
    endpoint("gold/", put=adjudication.mark_gold),
    endpoint("map/", "api-map", get=maps.article_map),
    endpoint("map/svg/", get=maps.article_map_svg),
    endpoint("merge/", post=editing.merge_sentences),
    endpoint("reveal/", post=datasets.reveal_article),
    endpoint("split/", post=editing.split_sentence),
    endpoint("withdrawal/", put=editing.withdraw),
]
_assignment = [
    endpoint("", get=workbench.get_assignment),
    endpoint("annotation/", put=workbench.submit),
    endpoint("comments/", post=comments.comment),
    endpoint("draft/", put=workbench.save_draft),
    endpoint("explanation/", post=explanations.explain_assignment),
    endpoint("history/", get=workbench.history),
    endpoint("map/", post=maps.assignment_map),
    endpoint("skip/", post=workbench.skip),
]
_version = [
    endpoint("model/", "api-model", get=training.download_version),
    endpoint("promote/", post=training.promote),
    endpoint("test/", post=training.score_on_test),
    endpoint("training-set/", "api-training-set", get=training.training_set),
]
_project: list[URLPattern | URLResolver] = [
    endpoint("", "api-project", get=status.project_status, delete=administration.delete_project),
    endpoint("analyse/", post=training.analyse_everything),
    endpoint("articles/", get=datasets.list_articles),
    path("articles/<int:key>/", include(_article)),
    endpoint("assignments/", get=workbench.list_assignments),
    endpoint("assignments/next/", post=workbench.next_assignment),
    path("assignments/<int:key>/", include(_assignment)),
    endpoint("audit/", get=projects.audit_log),
    endpoint("base/", put=training.adopt_base),
    endpoint("base/compare/", post=training.compare_starter),
    endpoint("codebook/", "api-codebook", get=codebooks.get_codebook, put=codebooks.set_codebook),
    endpoint("codebook/column/", get=codebooks.column_values, post=codebooks.answer_from_column),
    endpoint("codebook/effects/", post=codebooks.preview_codebook),
    endpoint("codebook/language/", put=codebooks.set_language),
    endpoint("codebook/templates/", get=codebooks.list_templates),
    endpoint("codebook/yaml/", "api-codebook-yaml", get=codebooks.codebook_yaml, post=codebooks.read_codebook_file),
    endpoint("edge-checks/next/", post=edge_checks.next_check),
    endpoint("edge-checks/<int:key>/answer/", put=edge_checks.answer_check),
    endpoint("export/", "api-export", get=datasets.export, post=datasets.download),
    endpoint("findings/", get=findings.get_findings),
    endpoint("findings/csv/", "api-findings-csv", get=findings.findings_csv),
    endpoint("findings/sentences/", get=findings.list_evidence),
    endpoint("findings/svg/", "api-findings-svg", get=findings.findings_svg),
    endpoint("furniture/", get=indexing.list_furniture),
    endpoint("furniture/<int:key>/", patch=indexing.judge_furniture),
    endpoint("guidelines/", get=projects.list_guidelines, post=projects.revise_guidelines),
    endpoint("imports/", get=imports.list_imports, post=imports.upload),
    endpoint("imports/<int:key>/", get=imports.get_import, put=imports.revise_import, delete=imports.discard_import),
    endpoint("imports/<int:key>/preview/", get=imports.preview_import),
    endpoint("imports/<int:key>/undo/", get=imports.undoing_effects, post=imports.undo_import),
    endpoint("invitations/", get=projects.list_invitations, post=projects.invite),
    endpoint("invitations/<int:key>/", delete=projects.revoke_invitation),
    endpoint("jobs/", get=jobs.list_jobs),
    endpoint("jobs/<int:key>/", get=jobs.get_job),
    endpoint("jobs/<int:key>/cancel/", post=jobs.cancel_job),
    endpoint("jobs/<int:key>/log/", get=jobs.job_log),
    endpoint("jobs/<int:key>/retry/", post=jobs.retry_job),
    endpoint("machines/", get=machines.list_machines),
    endpoint(
        "machines/<int:key>/", get=machines.get_machine, patch=machines.change_machine, delete=machines.delete_machine
    ),
    endpoint("machines/<int:key>/run/", post=machines.run_machine),
    endpoint("machines/annotators/", get=machines.list_imported_annotators, post=machines.mark_annotator),
    endpoint("machines/chat/", post=machines.add_chat_model),
    endpoint("machines/hugging-face/", post=machines.add_hugging_face_model),
    endpoint("machines/servers/", get=servers.usable_servers),
    endpoint("members/", get=projects.list_members),
    endpoint("members/<int:key>/", patch=projects.change_member),
    endpoint("members/<int:key>/reset/", post=projects.reset_member),
    endpoint("outlets/", get=indexing.list_outlets),
    endpoint("outlets/merge/", post=indexing.merge_outlets),
    endpoint("report/", get=report.get_report),
    endpoint("retrain/", post=training.retrain),
    endpoint("rounds/", get=rounds.list_rounds, post=rounds.create_round),
    endpoint("rounds/<int:key>/close/", post=rounds.close_round),
    endpoint("settings/", get=administration.get_settings, patch=administration.change_settings),
    endpoint("snapshots/", get=datasets.list_snapshots, post=datasets.create_snapshot),
    endpoint("snapshots/<int:key>/", get=datasets.get_snapshot, delete=datasets.delete_snapshot),
    endpoint("snapshots/<int:key>/file/", "api-snapshot", get=datasets.download_snapshot),
    endpoint("threads/", get=comments.list_threads),
    endpoint("threads/<int:key>/", post=comments.reply, patch=comments.close_thread),
    endpoint("versions/", get=training.list_versions),
    path("versions/<int:number>/", include(_version)),
]

urlpatterns = [
    endpoint("accounts/", get=accounts.list_accounts),
    endpoint("accounts/<int:key>/", patch=accounts.change_account),
    endpoint("accounts/<int:key>/reset/", post=accounts.reset_account),
    endpoint("audit/", get=accounts.site_audit_log),
    endpoint("demo/", post=imports.open_demo),
    endpoint("projects/", get=projects.list_projects, post=projects.create_project),
    path("projects/<str:slug>/", include(_project)),
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    endpoint("servers/", get=servers.list_servers, post=servers.add_server),
    endpoint("servers/<int:key>/", patch=servers.change_server, delete=servers.remove_server),
    endpoint("status/", get=status.site_status),
    endpoint("tokens/", get=accounts.list_tokens, post=accounts.create_token),
    endpoint("tokens/<int:key>/", delete=accounts.revoke_token),
]

"""The operations that pages' forms call, with what each says when it is done."""

from django.urls import reverse

from slantlab.web.routing import form
from slantlab_annotations.accounts import api as accounts
from slantlab_annotations.assigning import rounds
from slantlab_annotations.codebooks import api as codebooks
from slantlab_annotations.datasets import api as datasets
from slantlab_annotations.imports import api as imports
from slantlab_annotations.indexing import api as indexing
from slantlab_annotations.jobs import api as jobs
from slantlab_annotations.machines import api as machines
from slantlab_annotations.machines import servers
from slantlab_annotations.overview import administration
from slantlab_annotations.projects import api as projects
from slantlab_annotations.review import adjudication, editing
from slantlab_annotations.training import api as training
from slantlab_annotations.workbench import comments

_RESET = "Send them this link, with which they choose a new password: {result.url}"

of_site = [
    form(accounts.change_account, "The account is changed."),
    form(accounts.create_token, "Copy your token now; it is not shown again: {result.token}"),
    form(accounts.reset_account, _RESET),
    form(accounts.revoke_token, "The token no longer works."),
    form(imports.open_demo, then=lambda project, _: reverse("project", args=[project.slug])),
    form(servers.add_server, "Admins of projects can now choose it. Nothing has been sent."),
    form(servers.change_server, "The server is changed."),
    form(servers.remove_server, "Nothing more is sent there."),
    form(projects.create_project, then=lambda project, _: reverse("imports", args=[project.slug])),
]
of_project = [
    form(adjudication.adjudicate, "Your answers are saved."),
    form(adjudication.mark_gold),
    form(administration.change_settings, "The settings are saved."),
    form(administration.delete_project, "The project is deleted.", lambda *_: "/"),
    form(codebooks.answer_from_column),
    form(codebooks.set_language, "The language is changed."),
    form(comments.close_thread),
    form(comments.reply),
    form(datasets.create_snapshot),
    form(datasets.delete_snapshot, "The snapshot is deleted."),
    form(datasets.download),
    form(datasets.reveal_article),
    form(editing.merge_sentences, "The sentences are one. Whoever gave them different labels is asked again."),
    form(editing.split_sentence, "The sentence is two. Whoever labelled it is asked again."),
    form(editing.withdraw),
    form(imports.discard_import, "The files are discarded."),
    form(imports.revise_import),
    form(imports.undo_import),
    form(imports.upload, then=lambda record, slug: reverse("import", args=[slug, record.id])),
    form(indexing.correct_metadata, "The article's details are saved."),
    form(indexing.judge_furniture),
    form(indexing.merge_outlets, "{result.articles:,} articles have the new name."),
    form(jobs.cancel_job),
    form(jobs.retry_job, then=lambda job, slug: reverse("job", args=[slug, job.id])),
    form(machines.add_chat_model, then=lambda machine, slug: reverse("machine", args=[slug, machine.id])),
    form(machines.add_hugging_face_model, then=lambda machine, slug: reverse("machine", args=[slug, machine.id])),
    form(machines.change_machine, "Saved."),
    form(machines.delete_machine, "Its suggestions are deleted.", lambda _, slug: reverse("machines", args=[slug])),
    form(machines.mark_annotator, then=lambda _, slug: reverse("machines", args=[slug])),
    form(machines.run_machine),
    form(projects.change_member, "The member is changed. Their work stays."),
    form(projects.invite, "Send this link to one person. It works once, within a week: {result.url}"),
    form(projects.reset_member, _RESET),
    form(projects.revise_guidelines, "The guidelines are at version {result.version}."),
    form(projects.revoke_invitation, "The link no longer works."),
    form(rounds.close_round, "The round is closed."),
    form(rounds.create_round, "The round comes first in its people's queues."),
    form(training.adopt_base, "Retraining now begins at that starter. The version that serves has not changed."),
    form(training.analyse_everything),
    form(training.compare_starter),
    form(training.promote, "New suggestions now come from that version."),
    form(training.retrain),
    form(training.score_on_test),
]

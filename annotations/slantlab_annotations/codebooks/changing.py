"""From a project's codebook to its next version."""

from collections import defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q
from msgspec.structs import replace

from slantlab_annotations.articles.models import SearchEntry
from slantlab_annotations.articles.words import search_config
from slantlab_annotations.assigning.pool import catch_up
from slantlab_annotations.http import ConflictError
from slantlab_annotations.jobs.locks import Lock, hold_if_free
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.jobs.queue import request_job
from slantlab_annotations.labelling.leanings import checked_labels
from slantlab_annotations.labelling.models import CHECKS, FINISHED
from slantlab_annotations.labelling.recounting import follow_codebook
from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.setup import store_codebook
from slantlab_annotations.versions.store import follow_language
from slantlab_ml.codebook.revising import Effect, Usage, Usages, effects, newly_asked, revised
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.languages import is_english

_PATIENCE = 2  # seconds, for the saves that are under way
_WITHOUT_THE_STARTER = (
    "The starter's models know only English, so their suggestions go. New ones come once a model has learnt from "
    "this project's labels."
)
_WITH_THE_STARTER = "The model that last served for English makes the suggestions again."


@dataclass(frozen=True)
class Change:
    codebook: Codebook
    effects: list[Effect]

    @property
    def needs_consent(self) -> bool:
        return any(effect.needs_consent for effect in self.effects)


def planned_change(project: Project, given: Codebook) -> Change:
    old, used = project.codebook, _usages(project)
    new = revised(old, given, used)
    new = replace(new, leaning_labels=checked_labels(project, new.leaning_labels))
    found = effects(old, new, used)
    finished = project.assignments.filter(state__in=FINISHED, article__withdrawn=False).exclude(selected_by__in=CHECKS)
    if (added := newly_asked(old, new)) and (articles := finished.values("article").distinct().count()):
        names = ", ".join(f"“{variable.name}”" for variable in added)
        work = f"{articles:,} finished article{'' if articles == 1 else 's'}"
        found.append(Effect(f"Whoever labelled one of the {work} gets it back for {names} alone.", False))
    if is_english(old.language) != is_english(new.language) and project.articles.exists():
        found.append(Effect(_WITH_THE_STARTER if is_english(new.language) else _WITHOUT_THE_STARTER, False))
    return Change(new, found)


@transaction.atomic
def change_codebook(project: Project, given: Codebook, *, confirmed: bool, version: int | None = None) -> Change:
    """One that needs consent is made only if `confirmed`. `version` is the one that the change was made on."""
    project.lock()
    if not hold_if_free(Lock.CODEBOOK, project.pk, _PATIENCE):
        raise ConflictError("Answers are being imported into this project. Save the codebook once that is done.")
    project.reload_settings()
    old = project.codebook
    seen = project.guidelines.filter(version=version).first() if version else None
    if version and (not seen or seen.codebook.variables != old.variables):
        raise ConflictError(
            "Someone has changed the codebook since you opened it. Load it again, and redo your change."
        )
    change = planned_change(project, given)
    if change.codebook != old and (confirmed or not change.needs_consent):
        store_codebook(project, change.codebook)
        follow_codebook(project, old)
        _follow_language(project, old)
    return change


def _follow_language(project: Project, old: Codebook) -> None:
    if search_config(old.language) != search_config(project.codebook.language):
        SearchEntry.objects.filter(article__project=project).delete()
        request_job(project, Kind.SEARCH)
    if follow_language(project):
        project.predictions.all().delete()  # they must not stand in until the new ones come
        project.candidates.all().delete()
        catch_up(project)


def _usages(project: Project) -> Usages:
    codebook, used = project.codebook, defaultdict[str, Usage](Usage)
    if not codebook.variables:
        return {}

    def note(answers: dict[str, object] | None, *, counts: bool) -> None:
        for name, given in (answers or {}).items():
            if variable := codebook.find(name):
                used[variable.name].note(variable, given, counts=counts)

    stored = project.annotations.filter(Q(content__answers__gt={}) | Q(content__blind_submission__answers__gt={}))
    rows = stored.values_list("content__answers", "content__blind_submission__answers", "current", "counts")
    for answers, blind_answers, is_current, counts in rows.iterator(2000):
        note(answers, counts=is_current and counts)
        note(blind_answers, counts=False)
    for answers in project.assignments.filter(draft__answers__gt={}).values_list("draft__answers", flat=True):
        note(answers, counts=False)
    for answered in project.sources.values_list("answered", flat=True):
        for name, options in answered.items():
            if (variable := codebook.find(name)) and not variable.is_built_in:
                used[variable.name].ever.update(options)
    return dict(used)

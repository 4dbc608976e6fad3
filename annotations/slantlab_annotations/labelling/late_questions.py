"""Which finished work is due again, since the codebook has gained a question."""

from collections.abc import Collection

from django.db.models import Q

from slantlab_annotations.labelling.models import CHECKS, COUNTED, FINISHED, Annotation
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.answers import asked_at
from slantlab_ml.codebook.revising import newly_asked
from slantlab_ml.codebook.variables import Codebook


def refresh_owed(project: Project, keys: Collection[int]) -> None:
    """The caller is `changing` these articles."""
    codebook = project.codebook
    finished = project.assignments.filter(article__in=keys, state__in=FINISHED).exclude(selected_by__in=CHECKS)
    behind = Q(asked_under__lt=project.guidelines.order_by("-version").values("version")[:1])
    assignments = list(finished.filter(behind | ~Q(owed=[])).select_related("article").defer("draft", "prediction"))
    if not assignments:
        return
    versions = project.guidelines.filter(version__in={assignment.asked_under for assignment in assignments})
    as_it_was = {guidelines.version: guidelines.codebook for guidelines in versions.defer("text")}
    rows = {(row.article_id, row.author): row for row in Annotation.objects.filter(COUNTED, article__in=keys)}
    for assignment in assignments:
        made = rows[assignment.article_id, project.pseudonym(assignment.user_id)].unpacked(codebook)
        added = newly_asked(as_it_was.get(assignment.asked_under, Codebook()), codebook)
        unanswered = [variable for variable in added if variable.name not in made.answers]
        assignment.owed = []
        for variable in unanswered:
            follows_a_new_one = not set(variable.asked_if).isdisjoint(assignment.owed)
            if follows_a_new_one or asked_at(variable, made, codebook, assignment.article.document()):
                assignment.owed.append(variable.name)
    project.assignments.bulk_update(assignments, ["owed"])

"""A project's set of leaning labels, which always covers the labels in use."""

from collections.abc import Sequence

from slantlab_annotations.labelling.models import Annotation
from slantlab_annotations.projects.models import LONGEST_LABEL, MOST_LABELS, Project, default_leaning_labels
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError


def configure(project: Project, leaning_labels: Sequence[str] | None, show_outlet: bool | None) -> None:
    """`None` leaves a setting as it is."""
    if leaning_labels is not None:
        labels = [label.strip() for label in leaning_labels]
        distinct = {label.casefold() for label in labels}
        if not 2 <= len(distinct) == len(labels) <= MOST_LABELS or not all(0 < len(x) <= LONGEST_LABEL for x in labels):
            raise SlantlabError(
                f"A project needs 2 to {MOST_LABELS} different leaning labels of at most {LONGEST_LABEL} characters."
            )
        if dropped := _in_use(project) - set(labels):
            raise SlantlabError(f"Articles are already labelled {', '.join(sorted(dropped))}, so that must stay.")
        project.leaning_labels = labels
    if show_outlet is not None:
        project.show_outlet = show_outlet
    project.save(update_fields=["leaning_labels", "show_outlet"])


class ImportedLeanings:
    """Matches imported labels to the project's in any letter case. A project that has used none takes on the file's."""

    def __init__(self, project: Project) -> None:
        self.project, self.found = project, set[str]()
        self.spelling = {label.casefold(): label for label in project.leaning_labels}
        self.may_adopt: bool | None = None

    def note(self, document: Document) -> Document:
        for labels in filter(None, (document.labels, *document.annotations)):
            label = (labels.leaning or "").strip()
            labels.leaning = self.spelling.setdefault(label.casefold(), label) if label else None
            if labels.leaning:
                if self.may_adopt is None:
                    self.may_adopt = self.project.leaning_labels == default_leaning_labels() and not _in_use(
                        self.project
                    )
                self.found.add(labels.leaning)
        return document

    def settle(self) -> None:
        if unknown := self.found - set(self.project.leaning_labels):
            if not self.may_adopt or not 2 <= len(self.found) <= MOST_LABELS:
                raise SlantlabError(
                    f"The leaning {min(unknown)[:LONGEST_LABEL]!r} is not among the project's labels "
                    f"({', '.join(self.project.leaning_labels)}). Add it in the project's settings."
                )
            configure(self.project, sorted(self.found), None)


def _in_use(project: Project) -> set[str]:
    current = Annotation.objects.filter(article__project=project, current=True)
    return set(filter(None, current.values_list("content__leaning", flat=True).distinct()))

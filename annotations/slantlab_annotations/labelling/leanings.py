"""A project's set of leaning labels, which always covers the labels in use."""

from collections.abc import Sequence

from msgspec.structs import replace

from slantlab_annotations.projects.models import Project
from slantlab_annotations.projects.settings import LONGEST_LABEL, MOST_LABELS
from slantlab_annotations.projects.setup import store_settings
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.leaning.settings import DEFAULT_LABELS


def checked_labels(project: Project, given: Sequence[str]) -> list[str]:
    labels = [label.strip() for label in given]
    distinct = {label.casefold() for label in labels}
    if not 2 <= len(distinct) == len(labels) <= MOST_LABELS or not all(0 < len(x) <= LONGEST_LABEL for x in labels):
        raise SlantlabError(
            f"A project needs 2 to {MOST_LABELS} different leaning labels of at most {LONGEST_LABEL} characters."
        )
    if set(project.settings.leaning_labels) - set(labels) and (dropped := _in_use(project) - set(labels)):
        raise SlantlabError(f"Articles are already labelled {', '.join(sorted(dropped))}, so that must stay.")
    return labels


class ImportedLeanings:
    """Matches imported labels to the project's in any letter case. A project that has used none takes on the file's."""

    def __init__(self, project: Project) -> None:
        self.project, self.found, self.labels = project, set[str](), project.settings.leaning_labels
        self.spelling = {label.casefold(): label for label in self.labels}
        self.may_adopt: bool | None = None

    def note(self, document: Document) -> None:
        for labels in filter(None, (document.labels, *document.annotations)):
            label = (labels.leaning or "").strip()
            labels.leaning = self.spelling.setdefault(label.casefold(), label) if label else None
            if labels.leaning:
                if self.may_adopt is None:
                    self.may_adopt = tuple(self.labels) == DEFAULT_LABELS and not _in_use(self.project)
                self.found.add(labels.leaning)

    def settle(self) -> list[str] | None:
        """Returns the project's labels, if it has taken on the file's in their place."""
        if unknown := self.found - set(self.labels):
            if not self.may_adopt or not 2 <= len(self.found) <= MOST_LABELS:
                raise SlantlabError(
                    f"The leaning {min(unknown)[:LONGEST_LABEL]!r} is not among the project's labels "
                    f"({', '.join(self.labels)}). Add it in the project's settings."
                )
            labels = checked_labels(self.project, sorted(self.found))
            _store(self.project, labels)
            return list(self.labels)
        return None


def restore_labels(project: Project, labels: list[str]) -> bool:
    """Unless articles are labelled with others."""
    if _in_use(project) - set(labels):
        return False
    _store(project, labels)
    return True


def _store(project: Project, labels: list[str]) -> None:
    store_settings(project, replace(Project.objects.get(pk=project.pk).settings, leaning_labels=labels))


def _in_use(project: Project) -> set[str]:
    return set(
        filter(None, project.annotations.filter(current=True).values_list("content__leaning", flat=True).distinct())
    )

"""What an annotator is given to work on. Pages and the API both send exactly this."""

from typing import Any

import msgspec
from django.shortcuts import get_object_or_404
from msgspec import Struct
from msgspec.structs import replace

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.exposure import has_seen
from slantlab_annotations.labelling.models import COUNTED, FINISHED, Assignment, Selection, State
from slantlab_annotations.labelling.saving import Draft, accepted_in, draft_of, submitted
from slantlab_annotations.projects.access import Access
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.fields import as_values, predicted_answers
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Document, Prediction, Span
from slantlab_ml.events.key_relations import shown_first
from slantlab_ml.languages import direction_of
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.select.doubt import doubtful_sentences, edges_to_check
from slantlab_ml.study.masking import for_display, mask_outlet
from slantlab_ml.study.resolution import resolve


class Feedback(Struct):
    bias: list[bool | None]
    leaning: str | None
    answers: dict[str, Any]


class Saved(Struct):
    revision: int
    submitted_revision: int | None
    state: str
    feedback: Feedback | None  # the settled labels, once a practice article is submitted


class Work(Saved):
    """It holds nobody else's labels and, unless the project shows it, not the outlet's name."""

    id: int
    title: str
    text: str
    source: str | None
    language: str
    direction: str  # "ltr" or "rtl"
    sentences: list[Span]
    not_content: list[int]
    quoted: list[bool]
    variables: list[Variable]  # the project's own, with the retired ones, whose answers a draft must keep
    owed: list[str]  # if you have finished it: the variables that were added since, which are all that is asked now
    ask_bias: bool
    leaning_labels: list[str]  # none if the project does not ask
    ask_details: bool
    graph_review: bool
    guidelines: int
    selected_by: str | None  # blind work all looks alike, gold checks included
    why: str
    seen_elsewhere: bool  # it was meant to be blind, but you have been shown its scores or others' answers
    prediction: Prediction | None
    silence: str  # why the model has nothing to say of it, if that is so
    suggested_answers: dict[str, Any]
    doubtful: list[int]
    edges_to_check: list[int]
    draft: Draft | None
    accepted_suggestions: bool  # for bias, in what was submitted
    accepted_for: list[str]  # all the variables for which you did
    writer: str
    sequence: int
    unread: int  # threads with news for you


def own_assignment(access: Access, key: int) -> Assignment:
    assignment = get_object_or_404(access.project.assignments.select_related("ticket__round"), user=access.user, pk=key)
    assignment.user = access.user
    return assignment


def for_annotator(project: Project, document: Document, text: str) -> str:
    return text if project.settings.show_outlet else mask_outlet(document, text)


def title_for_annotator(project: Project, document: Document, title: str) -> str:
    return for_display(for_annotator(project, document, title))


def saved_state(assignment: Assignment) -> Saved:
    practised = assignment.selected_by == Selection.PRACTICE and assignment.state in FINISHED
    feedback = _feedback(assignment.article, assignment.project.codebook) if practised else None
    return Saved(assignment.revision, assignment.submitted_revision, assignment.state, feedback)


def work_of(assignment: Assignment, unread: int) -> Work:
    project, article, shown = assignment.project, assignment.article.document(), assignment.shown
    settings, told = project.settings, shown or assignment.selected_by in (Selection.PRACTICE, Selection.ROUND)
    if shown:
        shown = _for_the_workbench(shown, article, project.codebook)
    owed = assignment.owed if assignment.state == State.SUBMITTED else []
    if owed:
        settings = replace(settings, ask_bias=False, ask_leaning=False, ask_details=False, graph_review=False)
    earlier = submitted(assignment) if assignment.state in FINISHED else None
    return Work(
        **msgspec.structs.asdict(saved_state(assignment)),
        id=assignment.pk,
        title=title_for_annotator(project, article, article.title),
        text=for_annotator(project, article, article.text),
        source=article.source if settings.show_outlet else None,
        language=project.codebook.language,
        direction=direction_of(article.text),
        sentences=article.sentences,
        not_content=sorted(set(range(len(article.sentences))) - set(article.content_sentences)),
        quoted=quoted_sentences(article),
        variables=project.codebook.variables,
        owed=owed,
        ask_bias=settings.ask_bias,
        leaning_labels=settings.leaning_labels if settings.ask_leaning else [],
        ask_details=settings.ask_details and settings.ask_bias,
        graph_review=settings.graph_review,
        guidelines=project.guidelines_version,
        selected_by=assignment.selected_by if told else None,
        why=Selection(assignment.selected_by).label if told else "",
        seen_elsewhere=assignment.blind and has_seen(assignment),
        prediction=shown,
        silence=_silence(assignment),
        suggested_answers=_suggested_answers(shown, article, project.codebook) if shown else {},
        doubtful=doubtful_sentences(shown.bias, shown.threshold) if shown and settings.ask_bias else [],
        edges_to_check=edges_to_check(article, shown) if shown else [],
        draft=draft_of(assignment),
        accepted_suggestions=bool(earlier and earlier.untouched),
        accepted_for=accepted_in(earlier) if earlier else [],
        writer=assignment.writer,
        sequence=assignment.sequence,
        unread=unread,
    )


def _silence(assignment: Assignment) -> str:
    predicted = assignment.predicted
    return (predicted.note or "") if predicted and not predicted.bias and not predicted.answers else ""


def _for_the_workbench(made: Prediction, article: Document, codebook: Codebook) -> Prediction:
    made = replace(made, edus=[], tree=[])
    if not codebook.asks("bias"):
        made = replace(made, bias=[], reasons=[])
    if codebook.asks("events"):
        return replace(made, key_relations=shown_first(article, made))
    no_graph: dict[str, list[object]] = {name: [] for name in Prediction.GRAPH_FIELDS}
    return replace(made, **no_graph)


def _suggested_answers(made: Prediction, article: Document, codebook: Codebook) -> dict[str, Any]:
    return {
        variable.name: as_values(variable, answers, len(article.sentences))
        for variable in codebook.learnable
        if (answers := predicted_answers(variable, made))
    }


def _feedback(article: Article, codebook: Codebook) -> Feedback | None:
    annotations = [row.unpacked(codebook) for row in article.annotations.filter(COUNTED)]
    labels = resolve(annotations, article.document(), codebook)
    return Feedback(labels.bias, labels.leaning, labels.answers) if labels else None

"""A column that came with the articles, as imported answers to a variable."""

from django.db.models import Min

from slantlab_annotations.articles.columns import check_column, value_of
from slantlab_annotations.formats.answer_columns import answer_in, fields_of, value_in
from slantlab_annotations.jobs.models import Job
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.labelling.revisions import revise
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.variables import Variable
from slantlab_ml.document import Annotation
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import Progress
from slantlab_ml.study.resolution import FROM_FILE

_AT_ONCE = 500


def check_values(project: Project, name: str, column: str, skip_unknown: bool) -> Variable:
    """Names the first row whose value is not among the variable's options."""
    check_column(project, column)
    variable = project.codebook[name]
    if variable not in fields_of(project.codebook).values() or not variable.rules.is_coded:
        raise SlantlabError("Choose one of the project's own variables that has options, and marks no words.")
    values = project.articles.annotate(value=value_of(column)).values_list("value").annotate(first=Min("id"))
    for value, first in () if skip_unknown else values.order_by("first"):
        try:
            value_in(value, variable)
        except SlantlabError as error:
            raise SlantlabError(f"{project.articles.get(pk=first).place}: {error}.") from error
    return variable


def answer_from_column(job: Job, progress: Progress) -> str:
    """Each batch is stored as it goes, so that annotators never wait for it. A second run adds only what is missing."""
    project, column = job.project, job.options["column"]
    variable = check_values(project, job.options["variable"], column, job.options["skip_unknown"])
    keys = list(project.articles.order_by("id").values_list("pk", flat=True))
    added = unknown = 0
    for start in range(0, len(keys), _AT_ONCE):
        progress("Storing the answers", start, len(keys))
        with changing(project, batch := keys[start : start + _AT_ONCE]):
            made, variable = [], project.codebook[variable.name]
            for article in project.articles.filter(pk__in=batch).annotate(value=value_of(column)).defer("text"):
                try:
                    answer = answer_in(vars(article)["value"], variable, len(article.sentence_offsets) // 2)
                except SlantlabError:
                    unknown += 1
                    continue
                made += [(article, Annotation(annotator=FROM_FILE, answers=answer))] if answer else []
            added += len(revise(made, None, project.codebook))
    project.articles_changed()
    left = f" Left without one, since their value is not an option: {unknown:,}." if unknown else ""
    return f"{added:,} articles got an answer to {variable.name} from the column {column}.{left}"

"""What an article's annotations come to. `changes.changing` keeps it up to date."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import Annotation, Outcome, VariableOutcome
from slantlab_ml import document
from slantlab_ml.codebook.fields import content_answers
from slantlab_ml.codebook.kinds import SEPARATOR
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.study.blind import blind_annotations
from slantlab_ml.study.compared import Compared
from slantlab_ml.study.disputes import Dissent, open_disputes, overruled_answers
from slantlab_ml.study.items import Item
from slantlab_ml.study.resolution import REVIEWER, has_labels, people_of, resolve
from slantlab_ml.study.votes import mean_votes


def outcomes_of(
    article: Article, rows: Sequence[Annotation], codebook: Codebook
) -> tuple[Outcome, list[VariableOutcome]]:
    read = document_of(article, rows, codebook)
    disputes = disputes_in(rows, read, codebook)
    by_variable = {own.variable: own for own in _by_variable(article, rows, read, codebook)}
    essential = [by_variable.get(variable.name) for variable in codebook.essential] or [None]
    outcome = Outcome(
        article=article,
        project_id=article.project_id,
        people=len(people_of(read.annotations)),
        only_checked=all(_is_about_checks(made) for made in read.annotations),
        disputes=len(disputes),
        adjudicated=not disputes and any(made.adjudicated for made in read.annotations),
        labelled=all(own and own.judged for own in essential),
        blind=all(own and own.blind for own in essential),
        imported=any(own and own.imported for own in essential),
    )
    return outcome, list(by_variable.values())


def _is_about_checks(made: document.Annotation) -> bool:
    """A ruling on edges alone may settle nothing else."""
    is_ruling_on_edges = made.annotator == REVIEWER and not has_labels(replace(made, events=[], rejected_events=[]))
    return made.only_checks_edges or is_ruling_on_edges


def _by_variable(
    article: Article, rows: Sequence[Annotation], read: document.Document, codebook: Codebook
) -> Iterator[VariableOutcome]:
    blind = blind_annotations(read, codebook)
    from_files = {row.author for row in rows if not row.user_id}
    imported = [made for made in blind if made.annotator in from_files]
    compared = Compared.of(read)
    for variable in codebook.coded:
        blind_votes = mean_votes(variable, blind, read, codebook)
        votes = blind_votes or mean_votes(variable, read.annotations, read, codebook)
        answers = content_answers(variable, read).values()
        confusions = [SEPARATOR.join(pair) for pair in sorted(compared.confusions(variable)) if pair[0] != pair[1]]
        if not (votes or answers or confusions):
            continue
        yield VariableOutcome(
            article=article,
            project_id=article.project_id,
            variable=variable.name,
            judged=len(answers),
            counts=Counter(option for answer in answers for option in variable.rules.options_in(answer)),
            confusions=confusions,
            size=votes.judged if votes else None,
            votes=votes.options if votes else None,
            own_voice_votes=votes.in_own_voice if votes else None,
            blind=bool(blind_votes),
            imported=bool(
                blind_votes and (len(imported) == len(blind) or mean_votes(variable, imported, read, codebook))
            ),
        )


def document_of(article: Article, rows: Sequence[Annotation], codebook: Codebook) -> document.Document:
    """The article with these annotations, in their order, and the labels that they resolve to."""
    read = article.document()
    read.annotations = [row.unpacked(codebook) for row in rows]
    read.labels = resolve(read.annotations, read, codebook)
    return read


def disputes_in(rows: Sequence[Annotation], read: document.Document, codebook: Codebook) -> set[Item]:
    """Those that wait for a reviewer. `read` is the `document_of` these rows."""
    pairs = list(zip(rows, read.annotations, strict=True))
    overruled: list[Dissent] = []
    for ruling in (row for row, made in pairs if made.adjudicated):
        if ruling.overruled is not None:
            overruled += [lost.as_named_now(codebook) for lost in msgspec.convert(ruling.overruled, list[Dissent])]
        elif ruling.user_id:
            overruled += overruled_answers([made for row, made in pairs if row.pk <= ruling.pk], read, codebook)
        else:  # it came in a file, beside the answers that it settles
            overruled += overruled_answers([made for row, made in pairs if not row.user_id], read, codebook)
    return open_disputes(read.annotations, read, codebook, overruled)

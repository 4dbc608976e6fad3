from django.http import HttpResponse
from django.utils.http import content_disposition_header
from msgspec import Struct
from msgspec.structs import replace

from slantlab_annotations.datasets.api import Looking, get_article
from slantlab_annotations.http import KeepBlind
from slantlab_annotations.labelling.saving import Decisions
from slantlab_annotations.maps.content import Extent, map_of
from slantlab_annotations.maps.drawing import drawn
from slantlab_annotations.projects.access import ANNOTATE, READ_DATA, Access, allow
from slantlab_annotations.workbench.work import for_annotator, own_assignment, title_for_annotator
from slantlab_ml.checks import check_labels
from slantlab_ml.document import Document


class MapChoices(Extent, kw_only=True):
    legend: bool = True


class ArticleMap(MapChoices, kw_only=True):
    keep_blind: KeepBlind = False


class OwnMap(MapChoices, kw_only=True):
    decisions: Decisions | None = None  # yours so far, saved or not


class Drawing(Struct):
    svg: str
    shown: int
    events: int


@allow(READ_DATA)
def article_map(access: Access, key: int, query: ArticleMap) -> Drawing:
    """An article's events and their links, drawn. You then count as having seen its scores and answers."""
    document = get_article(access, key, Looking(keep_blind=query.keep_blind))
    return _drawing(access, document, query, with_rejected=False)


@allow(READ_DATA)
def article_map_svg(access: Access, key: int, query: ArticleMap) -> HttpResponse:
    """The same as a file."""
    disposition = content_disposition_header(True, f"{access.project.slug}-map-{key}.svg")
    return HttpResponse(
        article_map(access, key, query).svg, "image/svg+xml", headers={"Content-Disposition": disposition}
    )


@allow(ANNOTATE)
def assignment_map(access: Access, key: int, body: OwnMap) -> Drawing:
    """The map of your own article, from its suggestions. Without a legend, it keeps the links that you rejected."""
    assignment = own_assignment(access, key)
    document, labels = assignment.article.document(), replace(body.decisions or Decisions(), answers={}).labels()
    check_labels(labels, document)
    shown = replace(
        document,
        title=title_for_annotator(access.project, document, document.title),
        text=for_annotator(access.project, document, document.text),
        prediction=assignment.shown,
        labels=labels,
    )
    return _drawing(access, shown, body, with_rejected=not body.legend)


def _drawing(access: Access, document: Document, choices: MapChoices, *, with_rejected: bool) -> Drawing:
    story = map_of(document, choices, with_rejected=with_rejected)
    if not access.project.codebook.asks("bias"):
        for node in story.nodes.values():
            node.bias = ""
    svg = drawn(story, document.title or "the article", with_legend=choices.legend)
    return Drawing(svg, len(story.nodes), story.events)

"""Answers to edge checks, as edges in their authors' annotations."""

from collections.abc import Iterable
from typing import Literal

from django.db.models import Q
from msgspec.structs import replace

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import spans_of
from slantlab_annotations.labelling.models import CheckAnswer, EdgeCheck
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import Annotation, SampledPair
from slantlab_ml.events.corrections import EdgeKey, edges_by_span, indexed
from slantlab_ml.relations import FAMILY_OF, NONE, inverse

Answer = Literal["yes", "no", "reversed", "unsure"]
Edges = dict[EdgeKey, tuple[str, float | None]]
ANSWERED = ~Q(answer__in=["", "unsure"])  # someone who is unsure leaves their place to another


def annotation_by(project: Project, user: User, article: int) -> Annotation | None:
    row = project.annotations.filter(article=article, author=project.pseudonym(user.pk), current=True).first()
    return row.unpacked(project.codebook) if row else None


def key_of(check: EdgeCheck) -> EdgeKey:
    first, second = sorted(spans_of(check.offsets))
    return first, second, FAMILY_OF[check.type]


def edge_of(given: CheckAnswer) -> Edges:
    """None for someone who is unsure."""
    check = given.edge_check
    source, target = spans_of(check.offsets)
    forward = check.type if source < target else inverse(check.type)
    kind = {"yes": forward, "reversed": inverse(forward), "no": NONE}.get(given.answer)
    return {key_of(check): (kind, None)} if kind else {}


def with_edges(made: Annotation, edges: Edges) -> Annotation:
    """In place of those that it has. An event that is there only for the sake of another edge goes with that."""
    alone = set(made.events) - {event for key in edges_by_span(made) for event in key[:2]}
    graph = indexed((alone | {event for key in edges for event in key[:2]}) - set(made.rejected_events), edges)
    return replace(made, events=graph.events, relations=graph.relations)


def with_checked_edges(made: Annotation, user: int, article: int) -> Annotation:
    """A submission keeps its author's answers to edge checks, unless it decides the same edge itself."""
    answers = CheckAnswer.objects.filter(user=user, edge_check__article=article).select_related("edge_check")
    checked = {key: edge for given in answers for key, edge in edge_of(given).items()}
    return with_edges(made, checked | edges_by_span(made)) if checked else made


def samples_in(articles: Iterable[int]) -> dict[int, list[SampledPair]]:
    samples: dict[int, list[SampledPair]] = {}
    for check in EdgeCheck.objects.filter(article__in=articles, weight__isnull=False).order_by("id"):
        samples.setdefault(check.article_id, []).append(SampledPair(*key_of(check), check.weight or 1))
    return samples

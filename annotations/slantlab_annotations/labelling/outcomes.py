"""Keeps each labelled article's `Outcome` true."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import COUNTED, Annotation, Outcome
from slantlab_ml import document
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.study.disputes import disputes
from slantlab_ml.study.resolution import FROM_FILE, people_of, resolve

_FIELDS = [field.name for field in Outcome._meta.fields if field.name not in ("article", "project", "gold")]


def refresh_outcomes(articles: Sequence[Article]) -> None:
    rows = defaultdict(list)
    for row in Annotation.objects.filter(COUNTED, article__in=articles):
        rows[row.article_id].append(row)
    outcomes = [_outcome(article, rows[article.pk]) for article in articles if rows[article.pk]]
    Outcome.objects.bulk_create(outcomes, update_conflicts=True, unique_fields=["article"], update_fields=_FIELDS)


def _outcome(article: Article, rows: Sequence[Annotation]) -> Outcome:
    read, annotations = article.document(), [row.unpacked() for row in rows]
    read.labels = labels = resolve(annotations, read) or document.Labels()
    judged = [label for index in read.content_sentences if (label := labels.bias[index]) is not None]
    imported = [
        made for made, row in zip(annotations, rows, strict=True) if not row.user_id and not made.suggestions_shown
    ]
    rate, own_voice_rate = _blind_rates(read, annotations)
    votes = Counter(made.leaning for made in _blind_views([made for made in annotations if made.leaning]))
    return Outcome(
        article=article,
        project_id=article.project_id,
        people=len(people_of(annotations)),
        judged=len(judged),
        biased=sum(judged),
        leaning=labels.leaning or "",
        disputes=len(disputes(annotations)),
        adjudicated=any(made.adjudicated for made in annotations),
        imported_bias=_blind_rates(read, imported)[0] is not None,
        imported_leaning=any(made.leaning for made in imported),
        blind_rate=rate,
        blind_own_voice_rate=own_voice_rate,
        blind_leaning={label: count / votes.total() for label, count in votes.items()} or None,
    )


def _blind_views(annotations: Sequence[document.Annotation]) -> list[document.Annotation]:
    """Of those that have a view on an item: an adjudication of blind work, else blind people, else a file."""
    blind = [made for made in annotations if not made.suggestions_shown]
    adjudicated = [made for made in blind if made.adjudicated] if len(blind) == len(annotations) else []
    return adjudicated or people_of(blind) or [made for made in blind if made.annotator == FROM_FILE]


def _blind_rates(
    read: document.Document, annotations: Sequence[document.Annotation]
) -> tuple[float | None, float | None]:
    """The mean vote, with and without quotations. A majority would mean another thing for each number of voters."""
    content, votes = read.content_sentences, {}
    with_bias = [made for made in annotations if made.bias]
    for index in content if with_bias else ():
        if views := _blind_views([made for made in with_bias if made.bias[index] is not None]):
            votes[index] = sum(bool(made.bias[index]) for made in views) / len(views)
    if 2 * len(votes) < len(content):  # someone who labels only a few sentences has picked them
        return None, None
    quoted = quoted_sentences(read, read.labels)
    return sum(votes.values()) / len(votes), sum(vote for i, vote in votes.items() if not quoted[i]) / len(votes)

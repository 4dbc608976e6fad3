"""What an article's annotations come to. `changes.changing` keeps it up to date."""

from collections.abc import Sequence

from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import Annotation, Outcome
from slantlab_ml import document
from slantlab_ml.study.blind import blind_annotations, leaning_shares, sentence_counts
from slantlab_ml.study.disputes import open_disputes, overruled_answers
from slantlab_ml.study.items import Item
from slantlab_ml.study.resolution import people_of, resolve


def outcome_of(article: Article, rows: Sequence[Annotation]) -> Outcome:
    read = document_of(article, rows)
    blind = blind_annotations(read)
    from_files = {row.author for row in rows if not row.user_id}
    imported = [made for made in blind if made.annotator in from_files]
    blind_counts, blind_shares = sentence_counts(blind, read), leaning_shares(blind)
    counts = blind_counts or sentence_counts(read.annotations, read)
    labels = read.content_labels
    disputes = disputes_in(rows, read)
    return Outcome(
        article=article,
        project_id=article.project_id,
        people=len(people_of(read.annotations)),
        judged=len(labels),
        biased=sum(labels.values()),
        leaning=read.known.leaning or "",
        disputes=len(disputes),
        adjudicated=not disputes and any(made.adjudicated for made in read.annotations),
        votes_judged=counts.judged if counts else None,
        votes_biased=counts.biased if counts else None,
        votes_own_voice=counts.biased_in_own_voice if counts else None,
        votes_leaning=blind_shares or leaning_shares(read.annotations),
        bias_is_blind=bool(blind_counts),
        leaning_is_blind=bool(blind_shares),
        imported_bias=bool(blind_counts and (len(imported) == len(blind) or sentence_counts(imported, read))),
        imported_leaning=any(made.leaning for made in imported),
    )


def document_of(article: Article, rows: Sequence[Annotation]) -> document.Document:
    """The article with these annotations, in their order, and the labels that they resolve to."""
    read = article.document()
    read.annotations = [row.unpacked() for row in rows]
    read.labels = resolve(read.annotations, read)
    return read


def disputes_in(rows: Sequence[Annotation], read: document.Document) -> set[Item]:
    """Those that wait for a reviewer. `read` is the `document_of` these rows."""
    pairs = list(zip(rows, read.annotations, strict=True))
    overruled: list[str] = []
    for ruling in (row for row, made in pairs if made.adjudicated):
        if ruling.overruled is not None:
            overruled += ruling.overruled
        elif ruling.user_id:
            overruled += overruled_answers([made for row, made in pairs if row.pk <= ruling.pk], read)
        else:  # it came in a file, beside the answers that it settles
            overruled += overruled_answers([made for row, made in pairs if not row.user_id], read)
    return open_disputes(read.annotations, read, overruled)

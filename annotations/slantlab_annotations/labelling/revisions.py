"""Storing annotations, whether made here or imported."""

from collections.abc import Iterable, Sequence

import msgspec
from django.db import transaction

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article
from slantlab_annotations.labelling.models import Annotation
from slantlab_annotations.labelling.outcomes import refresh_outcomes
from slantlab_ml import document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.resolution import FROM_FILE, has_labels, resolve

LONGEST_AUTHOR = 300


def lock_article(key: int) -> Article:
    """Whoever changes an article's annotations or sentences takes this first, before any assignment's lock."""
    return Article.objects.select_for_update(no_key=True, of=["self"]).select_related("project").get(pk=key)


@transaction.atomic(savepoint=False)
def revise(
    made: Sequence[tuple[Article, document.Annotation]], user: User | None, *, counts: bool = True
) -> list[Annotation]:
    """Returns the new rows. An annotation that is already there, unchanged, adds none."""
    current = Annotation.objects.filter(current=True, article__in=[article for article, _ in made])
    latest = {(row.article_id, row.author): row for row in current}
    stored, rows = list(latest.values()), []
    for article, annotation in made:
        before = latest.get((article.pk, annotation.annotator))
        if before and (before.unpacked() == annotation or (before.user_id and not user)):
            continue  # an old export, imported again, must not undo a member's later work
        if before:
            before.current = False
        latest[article.pk, annotation.annotator] = row = Annotation(
            project_id=article.project_id,
            article=article,
            user=user,
            author=annotation.annotator,
            revision=before.revision + 1 if before else 1,
            counts=counts,
            content=msgspec.to_builtins(annotation),
        )
        rows.append(row)
    if retired := [row.pk for row in stored if not row.current]:
        Annotation.objects.filter(pk__in=retired).update(current=False)
    Annotation.objects.bulk_create(rows)
    refresh_outcomes(list({row.article_id: row.article for row in rows}.values()))
    return rows


def annotations_in(given: document.Document) -> Iterable[document.Annotation]:
    """Those that came with an imported document."""
    annotations = [
        msgspec.structs.replace(made, annotator=made.annotator or f"unnamed-{number}", provenance=msgspec.UNSET)
        for number, made in enumerate(given.annotations, 1)
    ]
    names = {made.annotator for made in annotations}
    if len(names) < len(annotations) or any(len(name) > LONGEST_AUTHOR for name in names):
        raise SlantlabError(f"two annotations have one annotator, or a name has over {LONGEST_AUTHOR} characters")
    labels = given.known
    if has_labels(labels) and not (annotations and _same(labels, resolve(annotations, given))):
        # Labels that differ from the votes beside them were settled by someone.
        others = [made for made in annotations if made.annotator != FROM_FILE]
        fields = msgspec.structs.asdict(msgspec.structs.replace(labels, provenance=msgspec.UNSET))
        origins = {tally.origin for tally in labels.provenance.bias if tally} if labels.provenance else set()
        shown = not origins.isdisjoint({"assisted", "untouched"})
        return [
            *others,
            document.Annotation(annotator=FROM_FILE, adjudicated=bool(others), suggestions_shown=shown, **fields),
        ]
    return annotations


def _same(given: document.Labels, resolved: document.Labels | None) -> bool:
    def plain(labels: document.Labels) -> document.Labels:
        bias = labels.bias if any(label is not None for label in labels.bias) else []
        return msgspec.structs.replace(labels, bias=bias, provenance=msgspec.UNSET)

    return resolved is not None and plain(given) == plain(resolved)

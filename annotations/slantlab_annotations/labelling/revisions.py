"""Storing annotations, whether made here or imported. The caller is `changing` their articles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article, spans_of
from slantlab_annotations.labelling.models import Annotation
from slantlab_annotations.labelling.outcomes import document_of
from slantlab_ml import document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study import resegmenting
from slantlab_ml.study.resolution import FROM_FILE, has_labels, resolve

LONGEST_AUTHOR = 300


def revise(
    made: Sequence[tuple[Article, document.Annotation]],
    user: User | None,
    *,
    counts: bool = True,
    carried_over: bool = False,
    overruled: list[str] | None = None,
) -> list[Annotation]:
    """Returns the new rows. An annotation that is already there, unchanged, adds none."""
    current = Annotation.objects.filter(current=True, article__in=[article for article, _ in made])
    latest = {(row.article_id, row.author): row for row in current}
    retired, rows = [], []
    for article, annotation in made:
        if before := latest.get((article.pk, annotation.annotator)):
            if before.user_id and not user:
                continue  # an old export, imported again, must not undo a member's later work
            if before.unpacked() == annotation and before.overruled == overruled and not carried_over:
                continue
            retired.append(before.pk)
        rows.append(
            Annotation(
                project_id=article.project_id,
                article=article,
                user=user,
                author=annotation.annotator,
                revision=before.revision + 1 if before else 1,
                content=msgspec.to_builtins(annotation),
                counts=counts,
                carried_over=carried_over,
                overruled=overruled,
            )
        )
    Annotation.objects.filter(pk__in=retired).update(current=False)
    return Annotation.objects.bulk_create(rows)


def after_seeing(made: document.Annotation, article: Article) -> document.Annotation:
    """What is stored for someone who has seen scores or answers. Whatever they submitted blind stays inside it."""
    row = article.annotations.filter(current=True, author=made.annotator).first()
    before = row.unpacked() if row else None
    if before and not before.suggestions_shown and labels_in(before) == labels_in(made):
        return before  # sent again, or reopened and left as it was
    blind = last_blind_submission(article, made.annotator) or msgspec.UNSET
    return msgspec.structs.replace(made, suggestions_shown=True, blind_by_lot=False, blind_submission=blind)


def last_blind_submission(article: Article, author: str) -> document.Annotation | None:
    """On the sentences that there are now. Labels are inferred for new ones, since nobody can be blind twice."""
    blind = article.annotations.filter(author=author, carried_over=False, content__suggestions_shown=False)
    if not (row := blind.order_by("revision").last()):
        return None
    now = article.document()
    then = msgspec.structs.replace(
        now, sentences=spans_of(row.sentence_offsets or article.sentence_offsets), not_content=[]
    )
    return resegmenting.carried_over(row.unpacked(), then, now.sentences, asked_again=False)


def without_echoes(
    made: Sequence[tuple[Article, document.Annotation]],
) -> list[tuple[Article, document.Annotation]]:
    """Less what is members' own work, come back in an export under their names or with their names left out."""
    rows = Annotation.objects.filter(counts=True, article__in=[article for article, _ in made])
    stored = defaultdict[int, list[Annotation]](list)
    for row in rows.select_related("user").order_by("id"):
        stored[row.article_id].append(row)

    def is_echo(article: Article, annotation: document.Annotation) -> bool:
        members = {row.user.username for row in stored[article.pk] if row.user}
        if members and annotation.annotator == FROM_FILE:
            return any(_same(annotation, labels) for labels in _labels_over_time(article, stored[article.pk]))
        return annotation.annotator in members and annotation.selected_by is not None

    return [pair for pair in made if not is_echo(*pair)]


def _labels_over_time(article: Article, rows: Sequence[Annotation]) -> Iterator[document.Labels | None]:
    """What the article's labels were after each revision that was made on its present sentences."""
    latest = {}
    for row in (row for row in rows if row.sentence_offsets in (None, article.sentence_offsets)):
        latest[row.author] = row
        yield document_of(article, list(latest.values())).labels


def labels_in(made: document.Labels) -> document.Labels:
    """Without the conditions that they were made under, and with one way to say that no sentence has a label."""
    labels = document.Labels(**{name: getattr(made, name) for name in document.Labels.__struct_fields__})
    labels.bias = labels.bias if any(label is not None for label in labels.bias) else []
    labels.provenance = msgspec.UNSET
    return labels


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
        shown = not origins.isdisjoint({"assisted", "untouched"}) or bool(
            labels.provenance and labels.provenance.assisted
        )
        return [
            *others,
            document.Annotation(annotator=FROM_FILE, adjudicated=bool(others), suggestions_shown=shown, **fields),
        ]
    return annotations


def _same(given: document.Labels, resolved: document.Labels | None) -> bool:
    return resolved is not None and labels_in(given) == labels_in(resolved)

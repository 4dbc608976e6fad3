"""Storing annotations, whether made here or imported. The caller is `changing` their articles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from slantlab_annotations.accounts.models import User
from slantlab_annotations.articles.models import Article, spans_of
from slantlab_annotations.labelling.models import Annotation
from slantlab_annotations.labelling.outcomes import document_of
from slantlab_ml import document
from slantlab_ml.codebook.answers import with_names_as_given
from slantlab_ml.codebook.fields import answers_to
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study import resegmenting
from slantlab_ml.study.disputes import Dissent
from slantlab_ml.study.resolution import FROM_FILE, has_labels, resolve

LONGEST_AUTHOR = 300


def revise(
    made: Sequence[tuple[Article, document.Annotation]],
    user: User | None,
    codebook: Codebook,
    *,
    counts: bool = True,
    carried_over: bool = False,
    overruled: list[Dissent] | None = None,
    batch: int | None = None,
) -> list[Annotation]:
    """Returns the new rows. An annotation that is already there, unchanged, adds none."""
    current = Annotation.objects.filter(current=True, article__in=[article for article, _ in made])
    latest = {(row.article_id, row.author): row for row in current}
    lost = msgspec.json.decode(msgspec.json.encode(overruled))
    retired, rows = [], []
    for article, annotation in made:
        if before := latest.get((article.pk, annotation.annotator)):
            if before.user_id and not user:
                continue  # an old export, imported again, must not undo a member's later work
            earlier = before.unpacked(codebook)
            if not carried_over:
                annotation = _dated(annotation, earlier, codebook) if user else _added_to(earlier, annotation)
            if earlier == annotation and before.overruled == lost and not carried_over:
                continue
            annotation = _with_names_as_given(annotation, before.content, codebook)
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
                overruled=lost,
                batch=batch or (before.batch if before and not user else None),  # it still holds that import's labels
            )
        )
    Annotation.objects.filter(pk__in=retired).update(current=False)
    return Annotation.objects.bulk_create(rows)


def _dated(made: document.Annotation, earlier: document.Annotation, codebook: Codebook) -> document.Annotation:
    """Answers that a revision leaves as they were keep the version of the codebook that they were given under."""
    versions = {}
    for variable in codebook.everything:
        answers, version = answers_to(variable, made), earlier.answered_under.get(variable.name, earlier.guidelines)
        if answers and answers == answers_to(variable, earlier) and version and version != made.guidelines:
            versions[variable.name] = version
    return replace(made, answered_under=versions)


def _added_to(earlier: document.Annotation, imported: document.Annotation) -> document.Annotation:
    """A file about some variables takes nothing away from what an earlier file said of others."""
    has_built_in_labels = has_labels(replace(imported, answers={}))
    left_out = {name: own for name, own in earlier.answers.items() if name not in imported.answers}
    if has_built_in_labels and not left_out:
        return imported
    untouched = {name: own for name, own in earlier.untouched_answers.items() if name in left_out}
    keeps_something = left_out or has_labels(replace(earlier, answers={}))
    return replace(
        imported if has_built_in_labels or not keeps_something else earlier,
        answers=left_out | imported.answers,
        untouched_answers=untouched | imported.untouched_answers,
        suggestions_shown=imported.suggestions_shown or bool(keeps_something and earlier.suggestions_shown),
    )


def _with_names_as_given(made: document.Annotation, stored: dict[str, Any], codebook: Codebook) -> document.Annotation:
    made = replace(made, answers=with_names_as_given(made.answers, stored.get("answers", {}), codebook))
    if made.blind_submission:
        made.blind_submission = _with_names_as_given(
            made.blind_submission, stored.get("blind_submission", stored), codebook
        )
    return made


def after_seeing(made: document.Annotation, article: Article, codebook: Codebook) -> document.Annotation:
    """What is stored for someone who has seen scores or answers. Whatever they submitted blind stays inside it."""
    row = article.annotations.filter(current=True, author=made.annotator).first()
    before = row.unpacked(codebook) if row else None
    if before and not before.suggestions_shown and labels_in(before) == labels_in(made):
        return before  # sent again, or reopened and left as it was
    blind = last_blind_submission(article, made.annotator, codebook) or msgspec.UNSET
    return replace(made, suggestions_shown=True, blind_by_lot=False, blind_submission=blind)


def last_blind_submission(article: Article, author: str, codebook: Codebook) -> document.Annotation | None:
    """On the sentences that there are now. Labels are inferred for new ones, since nobody can be blind twice."""
    blind = article.annotations.filter(author=author, carried_over=False, content__suggestions_shown=False)
    if not (row := blind.order_by("revision").last()):
        return None
    now = article.document()
    then = replace(now, sentences=spans_of(row.sentence_offsets or article.sentence_offsets), not_content=[])
    return resegmenting.carried_over(row.unpacked(codebook), then, now.sentences, codebook, asked_again=False)


def without_echoes(
    made: Sequence[tuple[Article, document.Annotation]], codebook: Codebook
) -> list[tuple[Article, document.Annotation]]:
    """Less what is members' own work, come back in an export under their names or with their names left out."""
    rows = Annotation.objects.filter(counts=True, article__in=[article for article, _ in made])
    stored = defaultdict[int, list[Annotation]](list)
    for row in rows.select_related("user").order_by("id"):
        stored[row.article_id].append(row)

    def is_echo(article: Article, annotation: document.Annotation) -> bool:
        members = {row.user.username for row in stored[article.pk] if row.user}
        if members and annotation.annotator == FROM_FILE:
            return any(_same(annotation, labels) for labels in _labels_over_time(article, stored[article.pk], codebook))
        return annotation.annotator in members and annotation.selected_by is not None

    return [pair for pair in made if not is_echo(*pair)]


def _labels_over_time(
    article: Article, rows: Sequence[Annotation], codebook: Codebook
) -> Iterator[document.Labels | None]:
    """What the article's labels were after each revision that was made on its present sentences."""
    latest = {}
    for row in (row for row in rows if row.sentence_offsets in (None, article.sentence_offsets)):
        latest[row.author] = row
        yield document_of(article, list(latest.values()), codebook).labels


def labels_in(made: document.Labels) -> document.Labels:
    """Without the conditions that they were made under, and with one way to say that no sentence has a label."""
    labels = document.Labels(**{name: getattr(made, name) for name in document.Labels.__struct_fields__})
    labels.bias = labels.bias if any(label is not None for label in labels.bias) else []
    labels.provenance = msgspec.UNSET
    return labels


def annotations_in(given: document.Document, codebook: Codebook) -> Iterable[document.Annotation]:
    """Those that came with an imported document."""
    annotations = [
        replace(made, annotator=made.annotator or f"unnamed-{number}", provenance=msgspec.UNSET)
        for number, made in enumerate(given.annotations, 1)
    ]
    names = {made.annotator for made in annotations}
    if len(names) < len(annotations) or any(len(name) > LONGEST_AUTHOR for name in names):
        raise SlantlabError(f"two annotations have one annotator, or a name has over {LONGEST_AUTHOR} characters")
    labels = given.known
    if has_labels(labels) and not (annotations and _same(labels, resolve(annotations, given, codebook))):
        # Labels that differ from the votes beside them were settled by someone.
        others = [made for made in annotations if made.annotator != FROM_FILE]
        fields = msgspec.structs.asdict(replace(labels, provenance=msgspec.UNSET))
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
    """A file that says nothing of a variable does not differ on it."""
    if resolved is None:
        return False
    resolved = labels_in(resolved)
    resolved.answers = {name: own for name, own in resolved.answers.items() if name in given.answers}
    resolved.untouched_answers = {
        name: own for name, own in resolved.untouched_answers.items() if name in given.answers
    }
    return labels_in(given) == resolved

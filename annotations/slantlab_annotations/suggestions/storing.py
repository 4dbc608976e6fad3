"""Suggestions keep the names and the sentences that they were made on, and are read under the present ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from msgspec.structs import replace

from slantlab_annotations.articles.models import offsets_of, spans_of
from slantlab_annotations.suggestions.models import Source, Suggestion
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Document, Span, Suggested
from slantlab_ml.suggesters.answers import as_named_now, by_variable, joined, on_sentences, sums_of

_AT_ONCE = 500


class Given(NamedTuple):
    article: int
    document: Document
    suggested: Suggested
    sentences: list[Span]  # those that it was made on
    batch: int | None = None  # the import that brought it


@transaction.atomic
def store(source: Source, given: Sequence[Given], codebook: Codebook) -> int:
    """In place of the source's earlier answers to the same variables. Returns the articles that got any."""
    rows: dict[tuple[int, str], Suggestion] = {}
    for key, document, suggested, sentences, batch in given:
        for name, part in by_variable(replace(suggested, weight=0.0)).items():
            packed = msgspec.msgpack.encode((part, offsets_of(sentences) if codebook[name].by_sentence else []))
            row = Suggestion(source=source, article_id=key, variable=name, packed=packed, batch=batch)
            rows[key, name] = _added_up(row, document, codebook)
    if not rows:
        return 0
    variables = [codebook[name] for name in {name for _, name in rows}]
    note_variables(source, variables)
    for variable in variables:
        keys = [key for key, name in rows if name == variable.name]
        source.suggestions.filter(article__in=keys, variable__in=names_in(source, variable, codebook)).delete()
    Suggestion.objects.bulk_create(rows.values())
    now = timezone.now()
    changes = {"first_answer_at": source.first_answer_at or now, "last_answer_at": now, "revision": F("revision") + 1}
    Source.objects.filter(pk=source.pk).update(**changes)
    return len({key for key, _ in rows})


@transaction.atomic
def note_variables(source: Source, variables: Iterable[Variable]) -> None:
    """A codebook keeps every name that is noted here."""
    locked = Source.objects.select_for_update(no_key=True)
    source.refresh_from_db(fields=["answered", "first_answer_at"], from_queryset=locked)
    for variable in variables:
        options = [*source.answered.get(variable.name, []), *variable.rules.options]
        source.answered[variable.name] = list(dict.fromkeys(options))
    source.save(update_fields=["answered"])


def names_in(source: Source, variable: Variable, codebook: Codebook) -> list[str]:
    """Those that the source's answers to the variable are stored under."""
    return [name for name in source.answered if codebook.find(name) is variable]


def suggestions_on(
    documents: dict[int, Document], codebook: Codebook, only: Q | None = None
) -> dict[int, dict[str, Suggested]]:
    """For each of these articles that has any, by the name of their source."""
    parts: dict[int, dict[str, list[Suggested]]] = defaultdict(lambda: defaultdict(list))
    rows = Suggestion.objects.filter(only or Q(), article__in=documents).annotate(name=F("source__name"))
    for row in rows.order_by("source", "id").defer("totals", "own_voice_totals"):
        part = _unpacked(row, documents[row.article_id], codebook)
        parts[row.article_id][vars(row)["name"]].append(as_named_now(part, codebook))
    return {key: {name: joined(own) for name, own in by_source.items()} for key, by_source in parts.items()}


def add_up_again(keys: Collection[int], codebook: Codebook) -> None:
    """After these articles' sentences have changed, or which of them are page furniture."""
    rows: QuerySet[Suggestion] = Suggestion.objects.filter(article__in=keys).select_related("article")
    changed = [_added_up(row, row.article.document(), codebook) for row in rows.iterator(_AT_ONCE)]
    Suggestion.objects.bulk_update(changed, ["size", "totals", "own_voice_totals"], _AT_ONCE)


def _added_up(row: Suggestion, document: Document, codebook: Codebook) -> Suggestion:
    sums = sums_of(_as_stored(row, codebook), _unpacked(row, document, codebook), document)
    row.size, row.totals, row.own_voice_totals = sums.size, sums.options, sums.in_own_voice
    return row


def _unpacked(row: Suggestion, document: Document, codebook: Codebook) -> Suggested:
    part, offsets = msgspec.msgpack.decode(row.packed, type=tuple[Suggested, list[int]])
    if not offsets or offsets == offsets_of(document.sentences):
        return part
    variable = _as_stored(row, codebook)
    old = replace(document, sentences=spans_of(offsets))
    return on_sentences(part, old, document.sentences, Codebook(variables=[] if variable.is_built_in else [variable]))


def _as_stored(row: Suggestion, codebook: Codebook) -> Variable:
    variable = codebook[row.variable]
    return variable if variable.name == row.variable else replace(variable, name=row.variable)

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from slantlab_annotations.articles.columns import proposed_language
from slantlab_annotations.formats.answer_columns import fields_of
from slantlab_annotations.formats.parsers.plain import MANY
from slantlab_annotations.formats.peers.marks import MEANINGS
from slantlab_annotations.formats.read import SUFFIXES
from slantlab_annotations.formats.records import FIELD_NAMES
from slantlab_annotations.formats.suggestion_files import fields_for
from slantlab_annotations.formats.text import ENCODINGS
from slantlab_annotations.http import Paging
from slantlab_annotations.imports import api
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.projects.access import MANAGE, Access, allow

_IMPORTED_ALL_THE_SAME = ("near-duplicate", "not English", "another language", "summary only", "date not understood")
_DATE_STYLES = {
    "day-first": "01/02/2026 is 1 February",
    "month-first": "01/02/2026 is January 2",
    "excel": "numbers are Excel's days",
    "r": "numbers are R's days",
    "stata": "numbers are Stata's days",
}


@allow(MANAGE)
def imports(access: Access, query: Paging) -> HttpResponse:
    accepted = ",".join(dict.fromkeys(f".{suffix.rpartition('.')[2]}" for suffix in SUFFIXES))
    return access.page("imports/imports.html", page=api.list_imports(access, query), accepted=accepted)


@allow(MANAGE)
def one_import(access: Access, key: int) -> HttpResponse:
    record, state = get_object_or_404(access.project.imports, pk=key), api.get_import(access, key)
    if state.report or (record.job and record.job.active):
        notes = state.report.notes if state.report else None
        kinds = [(kind, count, notes.examples[kind]) for kind, count in notes.counts.items()] if notes else []
        undoing = access.project.jobs.filter(kind=Kind.UNDOING, key=key).order_by("id").last()
        return access.page(
            "imports/report.html",
            record=record,
            state=state,
            kinds=kinds,
            imported_all_the_same=_IMPORTED_ALL_THE_SAME,
            proposed=proposed_language(access.project),
            undoing=undoing,
            working=not state.checked or bool(undoing and undoing.active),
            effects=api.undoing_effects(access, key) if state.report else None,
        )
    codebook = access.project.codebook
    preview = api.preview_import(access, key)
    fields = fields_for(codebook) if state.choices.machine else [*FIELD_NAMES, *fields_of(codebook)]
    return access.page(
        "imports/preview.html",
        machine=state.choices.machine,
        record=record,
        preview=preview,
        fields=[(field, preview.fields.get(field, "")) for field in fields],
        labels=[
            (label, state.choices.labels.get(label, "")) for label in (*state.choices.labels, *preview.unknown_labels)
        ],
        meanings=[*MEANINGS, *(f"{own.name}:{option}" for own in codebook.coded[1:] for option in own.rules.options)],
        choices=state.choices,
        date_styles=_DATE_STYLES,
        encodings=ENCODINGS.values(),
        offers_one_article=state.choices.one_article or any(MANY in own for own in preview.warnings),
    )

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from slantlab_annotations.articles.columns import proposed_language
from slantlab_annotations.formats.answer_columns import fields_of
from slantlab_annotations.formats.peers.marks import MEANINGS
from slantlab_annotations.formats.read import SUFFIXES
from slantlab_annotations.formats.records import FIELD_NAMES
from slantlab_annotations.formats.suggestion_files import fields_for
from slantlab_annotations.http import Paging
from slantlab_annotations.imports import api
from slantlab_annotations.projects.access import MANAGE, Access, allow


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
        return access.page(
            "imports/report.html", record=record, state=state, kinds=kinds, proposed=proposed_language(access.project)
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
        dates=state.choices.dates,
    )

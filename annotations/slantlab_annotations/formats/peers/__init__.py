"""Other annotation tools' records, as an article's fields and each person's marks."""

from slantlab_annotations.formats.nesting import flattened
from slantlab_annotations.formats.peers import argilla, doccano, label_studio, label_studio_rows, maven, prodigy
from slantlab_annotations.formats.peers.marks import Origin
from slantlab_annotations.formats.reading import Record
from slantlab_annotations.formats.records import storable
from slantlab_ml.errors import SlantlabError

_TOOLS = (
    ("Label Studio", label_studio),
    ("Label Studio", label_studio_rows),
    ("Prodigy", prodigy),
    ("Argilla", argilla),
    ("doccano", doccano),
    ("MAVEN-ERE", maven),
)


def translated(record: Record, origin: Origin) -> Record:
    if any(name[:1] == "\0" and not isinstance(value, tuple) for name, value in record.items()):
        record = storable(record)  # such names are for our own readers, whose values no file can hold
    for tool, peer in _TOOLS:
        try:
            if peer.recognises(record):
                return flattened(dict(peer.record_of(record, origin)), origin.choices)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            fault = (
                f"{error} is missing" if isinstance(error, KeyError) else "a value is not of the kind that it writes"
            )
            raise SlantlabError(f"this looks like a record from {tool}, but a damaged one: {fault}") from error
    return flattened(record, origin.choices)

"""Other annotation tools' records, as an article's fields and each person's marks."""

from slantlab_annotations.formats.peers import doccano, label_studio, maven
from slantlab_annotations.formats.peers.marks import MARKS
from slantlab_annotations.formats.reading import Record
from slantlab_annotations.formats.records import storable
from slantlab_ml.errors import SlantlabError


def translated(record: Record, file_stem: str) -> Record:
    if any(name[:1] == "\0" for name in record) and not isinstance(record.get(MARKS), tuple):
        record = storable(record)  # such names are ours
    for tool, peer in (("Label Studio", label_studio), ("doccano", doccano), ("MAVEN-ERE", maven)):
        try:
            if peer.recognises(record):
                return dict(peer.record_of(record, file_stem))
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            fault = (
                f"{error} is missing" if isinstance(error, KeyError) else "a value is not of the kind that it writes"
            )
            raise SlantlabError(f"this looks like a record from {tool}, but a damaged one: {fault}") from error
    return record

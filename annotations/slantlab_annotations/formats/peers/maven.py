"""MAVEN-ERE's JSONL."""

import msgspec

from slantlab_annotations.formats.peers.marks import Origin
from slantlab_annotations.formats.reading import Record
from slantlab_ml.document import Labels
from slantlab_ml.events.corrections import indexed


def recognises(record: Record) -> bool:
    return isinstance(record.get("tokens"), list) and ("temporal_relations" in record or "event_mentions" in record)


def record_of(record: Record, origin: Origin) -> Record:
    """The relations that it lists become labels. Its test files list none."""
    from slantlab_annotations.formats.writers import maven  # which imports the readers
    from slantlab_ml.corpora.maven import official_example  # numpy, which `convert` otherwise does without

    if exact := maven.as_it_was_written(record):
        return exact
    unlabelled: Record = {"events": [], "temporal_relations": {}, "causal_relations": {}, "subevent_relations": []}
    example = official_example(unlabelled | record)
    edges = {
        (*pair, family): (kinds[0], None) for pair, known in example.pairs.items() for family, kinds in known.items()
    }
    graph, document = indexed(example.events, dict(edges)), example.document
    labels = Labels(events=graph.events, relations=graph.relations) if graph.events else None
    fields = {"id": document.id, "text": document.text, "sentences": document.sentences, "labels": labels}
    return {"title": record.get("title", ""), **msgspec.to_builtins(fields)}

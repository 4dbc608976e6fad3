"""Whatever a file holds, reading it gives documents or a message. `--hypothesis-profile=fuzz` tries far more."""

import csv
import io
import json
import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.writers import STREAMS
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from tests.formats import exports
from tests.formats.test_kinds import peer_file
from tests.formats.test_peers import RECORDS, WEBANNO
from tests.formats.test_read import CLEAN
from tests.ml.test_evaluation import MAVEN

NEXIS = (
    "1 of 1 DOCUMENTS\n\nCourier\n\nMarch 14, 2026\n\nFerry\n\nLENGTH: 2 words\n\nIt sailed.\n\nLOAD-DATE: May 1, 2026"
)
FEED = "<rss><channel><item><title>A</title><pubDate>1 May 2026</pubDate>"
FEED += "<description>It &lt;b&gt;sailed.</description></item></channel></rss>"
OURS = {
    "text": "Talks failed.",
    "date": "1.2.2026",
    "sentences": [{"start": 0, "end": 13}],
    "not_content": [],
    "part": "dev",
    "prediction": {"bias": [0.5], "edus": [{"start": 0, "end": 13}], "tree": [-1]},
    "annotations": [{"annotator": "a", "bias": [True]}],
    "labels": {"bias": [True], "provenance": {"bias": [{"votes": {}}], "relations": [], "leaning": None}},
}
FILES = {f"{layout.__name__}.txt": exports.as_txt(layout()) for layout in exports.LAYOUTS} | {
    "a.docx": exports.as_docx(exports.nexis_uni()),
    "a.rtf": exports.as_rtf(exports.factiva()),
    "a.html": exports.factiva_page().encode(),
    "a.xml": exports.factiva_xml().encode(),
    "a.warc": exports.crawl((200, "text/html", b"<html><body><p>The pier shut on Monday.</p></body></html>")),
    "a.tsv": WEBANNO.encode(),
    "sentences.csv": b"".join(STREAMS["csv"][0]([msgspec.convert(OURS | {"date": None}, Document)], Losses())),
}
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def check_reading(path):
    """Returns whether it was read. Only the reader may refuse. What it gives must be sound, and survive an export."""
    try:
        documents = list(read_documents([path]))
    except SlantlabError as error:
        message = str(error)
        assert path.stem in message or "No articles were found" in message
        assert not re.search(r"Traceback|Error\(|object at 0x", message)
        return False
    assert documents
    for document in documents:
        bounds = [offset for span in document.sentences for offset in (span.start, span.end)]
        assert bounds == sorted(bounds)
        assert 0 <= bounds[0] < bounds[-1] <= len(document.text)
        for labels in filter(None, (document.labels, *document.annotations)):
            assert len(labels.bias) in (0, len(document.sentences))
            assert all(document.quote(span) for span in (*labels.events, *labels.biased_spans))
            assert all(max(edge.source, edge.target) < len(labels.events) for edge in labels.relations)
    written = {name: b"".join(writer(documents, Losses())) for name, (writer, *_) in STREAMS.items()}
    assert len(list(csv.reader(io.StringIO(written["csv"].decode(), newline="")))) == 1 + sum(
        len(d.sentences) for d in documents
    )
    assert len(json.loads(written["label-studio"])) == len(documents)
    (again := path.with_name("again.jsonl")).write_bytes(written["jsonl"])
    assert list(read_documents([again])) == documents
    return True


def mutated(data, value):
    """With one value, at any depth, replaced or removed."""
    if not value or not isinstance(value, dict | list) or not data.draw(st.integers(0, 5)):
        return data.draw(values)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    if data.draw(st.integers(0, 7)):
        copy[key] = mutated(data, value[key])
    else:
        del copy[key]
    return copy


@pytest.mark.parametrize(
    "tool",
    [
        "doccano",
        "label studio",
        "maven",
        "ours",
        "prodigy",
        "argilla",
        "argilla 1",
        "early doccano",
        "JSON-MIN",
        "a page",
    ],
)
def test_damaged_records(write, tool):
    records = {"maven": MAVEN, "ours": OURS} | {name: record for name, (record, _) in RECORDS.items()}
    sound = records.get(tool) or json.loads(peer_file(write, tool, 0).read_bytes())
    outcomes = set()

    @given(st.data())
    def fuzz(data):
        outcomes.add(check_reading(write("damaged.json", json.dumps(mutated(data, sound)))))

    assert check_reading(write("sound.json", json.dumps(sound)))
    fuzz()
    assert outcomes == {True, False}


def test_an_id_that_is_no_text_is_read_and_an_endless_offset_is_refused(write):
    event = {"id": [], "type": "labels", "value": {"start": 0, "end": 2, "labels": ["event"]}}
    task = {"data": {"text": "Go."}, "annotations": [{"result": [event]}]}
    [document] = read_documents([write("task.json", json.dumps(task))])
    assert list(map(document.quote, document.labels.events)) == ["Go"]
    with pytest.raises(SlantlabError, match="from doccano, but a damaged one"):
        list(read_documents([write("spans.jsonl", '{"text": "Go.", "label": [[0, 1e999, "biased"]]}')]))


@pytest.mark.parametrize("name", ["a.csv", "b.txt", "a.ann", "a.rss", "a.jsonl", *FILES])
def test_damaged_bytes(write, name):
    brat = peer_file(write, "brat", 0).with_suffix(".ann").read_text()
    sound = {"a.csv": CLEAN, "b.txt": NEXIS, "a.ann": brat, "a.rss": FEED, "a.jsonl": json.dumps(OURS)}.get(
        name, ""
    ).encode()
    sound = sound or FILES[name]
    junk = st.binary(max_size=6) | st.text('\n\t",;0 9<>/-', max_size=6).map(str.encode)
    outcomes = []

    @given(st.integers(0, len(sound) - 1), st.integers(0, 12), junk)
    def fuzz(place, cut, inserted):
        outcomes.append(check_reading(write(name, sound[:place] + inserted + sound[place + cut :])))

    assert check_reading(write(name, sound))
    fuzz()
    assert sum(outcomes) > 1 or name == "a.docx"  # or refusing every change would pass; a ZIP file has checksums

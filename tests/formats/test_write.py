import csv
import io
import json
from itertools import combinations
from xml.etree import ElementTree

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from slantlab_annotations.formats.textless import with_text, without_text
from slantlab_annotations.formats.writers import STREAMS, write_dataset
from slantlab_annotations.formats.writers.card import About
from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation, BiasedSpan, Document, Prediction, Relation, Span
from slantlab_ml.events.corrections import edges_by_span
from slantlab_ml.relations import FAMILIES
from slantlab_ml.sentences import split_sentences
from slantlab_ml.study.resolution import resolve
from tests.formats.test_read import read
from tests.samples import document

words = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12).map(str.strip)


@st.composite
def articles(draw):
    text = draw(words) + " Talks failed.\r\n" + draw(words) + " Drivers  struck."
    sentences, spans = (
        split_sentences(text),
        st.tuples(*[st.integers(0, len(text))] * 2).map(sorted).filter(lambda p: p[0] < p[1]),
    )

    def each(values):
        return draw(st.lists(values, min_size=len(sentences), max_size=len(sentences)))

    def annotation(name):
        events = sorted(draw(st.sets(spans.map(lambda ends: Span(*ends)), max_size=3)))
        pairs = [
            (*pair, family)
            for pair in combinations(range(len(events)), 2)
            for family in FAMILIES
            if draw(st.booleans())
        ]
        return Annotation(
            annotator=name,
            bias=each(st.none() | st.booleans()),
            quoted=each(st.none() | st.booleans()),
            biased_spans=[BiasedSpan(*draw(spans), "lexical", draw(words), "negative")],
            events=events,
            relations=[Relation(*pair, draw(st.sampled_from([*FAMILIES[pair[2]], "none"]))) for pair in pairs],
            leaning=draw(st.sampled_from([None, "left"])),
            suggestions_shown=draw(st.booleans()),
            seconds=draw(st.none() | st.floats(0, 1e4)),
        )

    made = Document(
        id=draw(words.filter(bool)),
        title=draw(words),
        text=text,
        source=draw(words),
        date=draw(st.none() | st.dates()),
        story=draw(words),
        meta=draw(
            st.dictionaries(
                words | st.sampled_from(["text", "date", "meta"]),
                words | st.integers(-(2**60), 2**60) | st.lists(words),
            )
        ),
        sentences=sentences,
        not_content=draw(st.sampled_from([[], [0]])),
        part=draw(st.sampled_from(["", "dev"])),
        prediction=draw(st.none() | st.just(Prediction(bias=each(st.floats(0, 1)), leaning={"b": 0.25, "a": 0.75}))),
        annotations=list(map(annotation, draw(st.sampled_from(["", "a", "ab"])))),
    )
    return replace(made, labels=resolve(made.annotations, made, Codebook()))


def written(format_, *documents):
    return b"".join(STREAMS[format_][0](documents, losses := Losses())), +losses


@given(articles())
def test_our_jsonl_round_trips_without_loss(write, article):
    assert read(write("a.jsonl", written("jsonl", article)[0])) == [article]


@given(articles())
def test_label_studios_format_keeps_each_persons_labels(write, article):
    article.annotations = [replace(made, biased_spans=[]) for made in article.annotations if made.events]
    article.labels, article.prediction = resolve(article.annotations, article, Codebook()), None
    [back] = read(write("a.json", written("label-studio", article)[0]))

    def views(found):
        return [
            (m.annotator, m.bias or [None] * len(found.sentences), edges_by_span(m), m.leaning, m.suggestions_shown)
            for m in found.annotations
        ]

    assert (back.text, back.sentences, back.meta, views(back)) == (
        article.text,
        article.sentences,
        article.meta,
        views(article),
    )


@pytest.fixture
def labelled():
    article = document(
        "=Talks failed. The walkout's start followed. Drivers struck.", id="a", title="@home", part="train"
    )
    events = [Span(7, 13), Span(19, 26), Span(53, 59)]
    links = [
        Relation(1, 2, "coreference", "coreference"),
        Relation(1, 0, "causal", "caused_by"),
        Relation(0, 2, "temporal", "none"),
    ]
    article.annotations = [
        Annotation(annotator="a", bias=[True, False, None], events=events, relations=links, leaning="-1")
    ]
    return replace(article, labels=resolve(article.annotations, article, Codebook()))


@pytest.mark.parametrize(("format_", "column"), [("csv", "sentence"), ("articles-csv", "text")])
def test_formulas_are_inert_in_a_spreadsheet(labelled, format_, column):
    content, losses = written(format_, labelled)
    first, *_ = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert (first[column][:7], first["title"], first["leaning"], first["biased"]) == ("'=Talks", "'@home", "'-1", "1")
    assert losses["relations"] == 3


def test_maven_ere_joins_mentions_into_chains_and_counts_what_it_drops(write, labelled):
    content, losses = written("maven-ere", labelled)
    [exact] = read(write("a.jsonl", content))
    assert (exact.text, exact.labels.relations) == (labelled.text, labelled.labels.relations)
    [back] = read(write("a.jsonl", json.dumps(json.loads(content) | {"title": "Changed since"})))
    assert json.loads(content)["causal_relations"]["CAUSE"] == [["EVENT_0", "EVENT_1"]]
    assert {(back.quote(a), kind, back.quote(b)) for (a, b, _), (kind, _) in edges_by_span(back.labels).items()} == {
        ("failed", "causes", "walkout"),
        ("failed", "causes", "struck"),
        ("walkout", "coreference", "struck"),
    }
    assert (losses["rejected relations"], losses["sentence labels"]) == (1, 2)


def test_hugging_face_opens_the_parquet_folder_with_its_splits(labelled, tmp_path):
    parts = [replace(labelled, id=part, part=part) for part in ("test", "train", "dev")]
    write_dataset(parts, "parquet", tmp_path / "set", About())
    loaded = datasets.load_dataset(str(tmp_path / "set"), cache_dir=str(tmp_path / "cache"))
    assert {split: list(rows["id"]) for split, rows in loaded.items()} == {
        "train": ["train"],
        "validation": ["dev"],
        "test": ["test"],
    }
    assert loaded["train"][0]["bias"] == [True, False, None]
    assert read(*sorted((tmp_path / "set").glob("*.parquet"))) == parts


def test_the_labelling_config_names_every_label_in_the_tasks(labelled, tmp_path):
    write_dataset([labelled], "label-studio", tmp_path / "set", About(codebook=Codebook(leaning_labels=['<"odd">'])))
    offered = {tag.get("value") for tag in ElementTree.parse(tmp_path / "set/label_config.xml").iter()}
    [task] = json.loads((tmp_path / "set/tasks.json").read_bytes())
    values = [item.get("value", item) for item in task["annotations"][0]["result"]]
    assert {
        '<"odd">',
        *(label for value in values for label in value.get("labels", value.get("choices", []))),
    } <= offered


def test_the_text_is_joined_back_only_where_it_is_exactly_the_same(write, labelled):
    other = document("It rained.", id="b")
    export = write("a.jsonl", written("jsonl", *map(without_text, (labelled, other)))[0])
    assert b"Talks" not in export.read_bytes()
    assert list(with_text(export, [document(labelled.text), document("It rained. ")])) == [
        labelled,
        without_text(other),
    ]

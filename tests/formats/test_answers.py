"""A codebook's file, and answers to its variables on their way in and out."""

import csv
import io
import json

import pandas as pd
import pytest

from slantlab_annotations.formats import codebooks
from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Choices, Reading
from slantlab_annotations.formats.writers import write_dataset
from slantlab_annotations.formats.writers.card import About
from slantlab_ml.codebook.checks import check_codebook
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Annotation
from slantlab_ml.errors import SlantlabError
from slantlab_ml.study.resolution import resolve
from tests.codebooks import EVERY_KIND, codebook_of, mark, variable
from tests.samples import document, jsonl

CODEBOOK = codebook_of(*EVERY_KIND)
TEXT = "Talks failed. Drivers struck."
ANSWERS = {
    "frame": "money",
    "tone": "-1",
    "topics": ["work", "transport"],
    "note": "=1+1",
    "voice": ["official", "nobody"],
    "named": ["no", None],
    "actors": [[], [mark(14, 21, "hero")]],
}


def read(path, **choices):
    return list(read_documents([path], Reading(choices=Choices(**choices), codebook=CODEBOOK)))


@pytest.fixture
def written(tmp_path):
    def written(format_):
        made = document(TEXT, id="a1", annotations=[Annotation(annotator="ada", answers=ANSWERS)])
        made.labels = resolve(made.annotations, made, CODEBOOK)
        articles = [made, document("Nobody read this.", id="a2")]
        write_dataset(articles, format_, tmp_path / format_, About("Harbour", codebook=CODEBOOK))
        return tmp_path / format_

    return written


@pytest.mark.parametrize(
    ("format_", "file"), [("jsonl", "articles.jsonl"), ("label-studio", "tasks.json"), ("parquet", "")]
)
def test_answers_come_back_whole(written, format_, file):
    folder = written(format_)
    labelled, other = read(folder / file)
    assert ([made.answers for made in labelled.annotations], other.annotations) == ([ANSWERS], [])
    assert codebooks.read_codebook(folder / codebooks.FILE) == CODEBOOK
    assert "Which frame?" in (folder / "README.md").read_text()


def test_tables_have_a_column_for_each_variable(written):
    labelled, other = csv.DictReader(io.StringIO((written("articles-csv") / "articles.csv").read_text("utf-8-sig")))
    expected = {
        "frame": "money",
        "tone": "-1",
        "topics": "work; transport",
        "topics_work": "1",
        "topics_health": "0",
        "note": "'=1+1",
        "voice_answered": "2",
        "voice_official": "1",
        "voice_citizen": "0",
        "actors_hero": "1",
    }
    assert {name: labelled[name] for name in expected} == expected
    assert {other[name] for name in expected if name != "voice_answered"} == {""}

    sentences = pd.read_csv(written("csv") / "sentences.csv")
    assert sentences["voice"].fillna("").tolist() == ["official", "nobody", ""]
    assert sentences["actors"][1] == "hero: “Drivers”"
    assert sentences["tone"].mean() == -1
    assert all(name.isidentifier() for name in sentences)
    assert pd.read_parquet(next(written("parquet").rglob("*.parquet")))["tone"].mean() == -1


@pytest.mark.parametrize(
    "row",
    [
        "money;-1;work, transport",
        " MONEY ;−1;Transport|work",
        'Money;-1.0;"work;transport;"',
        "money;'-1;work,transport",
    ],
)
def test_a_spreadsheets_columns_are_answers_however_they_are_spelt(write, row):
    first, empty = read(write("a.csv", f"Text;Frame;TONE;topics\n{TEXT};{row}\nIt rained.;;NA;\n"))
    assert first.known.answers == {"frame": "money", "tone": "-1", "topics": ["work", "transport"]}
    assert empty.known.answers == {}


def test_a_column_of_another_name_can_be_chosen(write):
    [found] = read(write("a.csv", f"text,Q1\n{TEXT},morality\n"), columns={"frame": "Q1"})
    assert found.known.answers == {"frame": "morality"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "text,frame\nOne.,money\nTwo.,mony\n",
            r"a.csv, (line|row) 3.*'mony' is not among its options \(conflict, money, morality\)",
        ),
        (
            "a.jsonl",
            jsonl({"text": TEXT, "labels": {"answers": {"colour": "red"}}}),
            "line 1.*no variable called 'colour'",
        ),
        ("a.jsonl", jsonl({"text": TEXT, "labels": {"answers": {"voice": ["nobody"]}}}), "1 answers for 2 sentences"),
        (
            "a.jsonl",
            jsonl({"text": TEXT, "labels": {"answers": {"actors": [[mark(0, 20, "hero")], []]}}}),
            "outside its sentence",
        ),
    ],
)
def test_nothing_is_guessed(write, name, content, message):
    with pytest.raises(SlantlabError, match=message):
        read(write(name, content))


def test_doccanos_labels_can_mean_a_variables_options(write):
    path = write("a.jsonl", json.dumps({"id": 1, "text": TEXT, "label": [[14, 21, "GOOD"]], "Comments": []}))
    [found] = read(path, labels={"GOOD": "actors:hero"})
    assert [made.answers for made in found.annotations or [found.known]] == [{"actors": ANSWERS["actors"]}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_codebook_as_people_write_it(write, encoding):
    text = """
    Variables:
      - name: café
        Unit: Article
        kind: one
        question: Which café?
        options: [no, yes, 1.0, {name: null, definition: , examples: One.}]
    built_in: {bias: no}
    """
    options = ["no", "yes", "1.0", {"name": "null", "examples": ["One."]}]
    expected = codebook_of(variable("café", "article", "one", *options), built_in={"bias": False})
    assert codebooks.read_codebook(write("c.yaml", text, encoding)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variables:\n  - name: a\n bad", "line 3 is not valid YAML"),
        ("- a", "under `variables:`"),
        ("variables: [{name: a, unit: word, kind: one, question: Q}]", "word"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "over 200,000 values",
        ),
        ("[" * 5000, "not valid YAML"),
    ],
)
def test_a_bad_codebook_is_refused_with_its_cause(write, text, message):
    with pytest.raises(SlantlabError, match=message):
        codebooks.read_codebook(write("c.yaml", text))


def test_the_templates_fit_together_and_give_credit():
    variables = [own for template in codebooks.templates() for own in template.variables]
    check_codebook(Codebook(variables=variables))
    assert all(own.credit for own in variables)

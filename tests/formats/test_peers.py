"""Every label of another tool is on the right words for the right person, or it is reported."""

import csv
import io
import json

import pytest

from slantlab_annotations.formats.read import read_documents
from slantlab_annotations.formats.reading import Choices, Reading
from tests.samples import jsonl

TEXT = "The pier shut. It was a shameful waste."
WORDS, START, END = "shameful waste", 24, 38
SPAN = {"start": START, "end": END, "label": "biased"}
REGION = {"start": START, "end": END, "text": WORDS, "labels": ["biased"]}
WEBANNO = (
    "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Slant|value\n\n\n#Text=The pier shut.\n1-1\t0-3\tThe\t_\t\n\n"
    "#Text=It was a shameful waste.\n2-1\t15-17\tIt\t_\t\n"
    "2-4\t24-32\tshameful\tbiased[1]\t\n2-5\t33-38\twaste\tbiased[1]\t\n"
)


def task(*results, **data):
    made = [{"completed_by": number, "result": own} for number, own in enumerate(results, 1)]
    return {"data": {"text": TEXT} | data, "annotations": made}


def marked(to_name="text", kind="labels", **value):
    return [{"id": "a", "type": kind, "from_name": "label", "to_name": to_name, "value": REGION | value}]


def as_csv(row):
    writer = csv.DictWriter(table := io.StringIO(), list(row))
    writer.writeheader()
    writer.writerow({name: json.dumps(cell) if isinstance(cell, list) else cell for name, cell in row.items()})
    return table.getvalue()


ROW = {"text": TEXT, "label": [REGION], "annotator": 1, "annotation_id": 7, "lead_time": 3.5}
ON_HTML = marked(kind="hypertextlabels", start="/p[2]/text()[1]", end="/p[2]/text()[1]", hypertextlabels=["biased"])
RECORDS = {
    "prodigy": ({"text": TEXT, "_task_hash": 1, "_annotator_id": "kim", "answer": "accept", "spans": [SPAN]}, "kim"),
    "argilla": ({"fields": {"text": TEXT}, "responses": {"q": [{"user_id": "kim", "value": [SPAN]}]}}, "kim"),
    "argilla 1": ({"text": TEXT, "annotation": [SPAN], "annotation_agent": "kim"}, "kim"),
    "early doccano": (
        {"text": TEXT, "annotations": [{"label": 3, "start_offset": START, "end_offset": END, "user": 2}]},
        "doccano-2",
    ),
    "doccano's intents": ({"text": TEXT, "entities": [[START, END, "biased"]], "cats": []}, "kim"),
    "doccano on Windows": ({"text": f"A\r\n\r\n{TEXT}", "label": [[START + 3, END + 3, "biased"]]}, "kim"),
    "JSON-MIN": (ROW, "label-studio-1"),
    "a page": (task(ON_HTML, text="<p>The pier shut.</p><p>It was a <b>shameful</b> waste.</p>"), "label-studio-1"),
    "no quoted words": (task(marked(start=START + 5, end=END + 5, text=None), text=f"😀😀 {TEXT}"), "label-studio-1"),
}
FILES = {name: ("kim.jsonl", jsonl(record), person) for name, (record, person) in RECORDS.items()}
FILES |= {"CSV": ("a.csv", as_csv(ROW), "label-studio-1"), "INCEpTION": ("kim.tsv", WEBANNO, "kim")}


def noted(*paths):
    reading = Reading(Choices(labels={"3": "biased"}))
    return list(read_documents(paths, reading)), reading.notes


@pytest.mark.parametrize("tool", FILES)
def test_a_mark_is_on_its_words_for_its_person(write, tool):
    name, content, person = FILES[tool]
    [found], notes = noted(write(name, content))
    [made] = found.annotations
    assert (made.annotator, made.bias[-2:], list(map(found.quote, made.biased_spans))) == (
        person,
        [False, True],
        [WORDS],
    )
    assert notes.counts == {}


def test_someone_who_found_nothing_votes_so_if_the_file_is_about_bias(write):
    (nobody, tie), _ = noted(write("a.json", json.dumps([task([], text="It rained."), task(marked(), [])])))
    assert (nobody.labels.bias, tie.labels.bias) == ([False], [False, None])
    (empty, _), notes = noted(write("b.json", json.dumps([task([]), task(marked(labels=["event"]))])))
    assert (empty.annotations, notes.counts) == ([], {"labels not read": 1})


@pytest.mark.parametrize("to_name", ["title", "heading"])
def test_a_mark_on_the_title_does_not_land_on_the_text(write, to_name):
    on_the_title = marked(to_name, start=0, end=8, text="Shameful")
    (found, _), notes = noted(write("a.jsonl", jsonl(task(on_the_title, title="Shameful waste"), task(marked()))))
    assert (found.annotations, notes.counts) == ([], {"labels not read": 1})


def test_a_mark_over_a_windows_line_end(write):
    over = marked(start=0, end=18, text="The pier shut.\\n\\nIt")
    [found], _ = noted(write("a.jsonl", jsonl(task(over, text=TEXT.replace(". ", ".\r\n")))))
    assert found.labels.bias == [True, True]


def test_each_of_brats_folders_is_a_person(write, tmp_path):
    for person in ("kim", "ari"):
        write(f"study/{person}/a.txt", TEXT)
        write(f"study/{person}/a.ann", f"T1\tbiased {START} {END}\t{WORDS}\n")
    for paths in ([tmp_path / "study"], [tmp_path / "study/ari", tmp_path / "study/kim/a.txt"]):
        assert [found.annotations[0].annotator for found in noted(*paths)[0]] == ["ari", "kim"]


def test_a_sites_topics_are_no_labels_and_unknown_spans_are_reported(write):
    [found], notes = noted(write("a.jsonl", jsonl({"text": TEXT, "labels": ["ports"], "marks": [SPAN]})))
    assert (found.meta, found.annotations) == ({"labels": ["ports"], "marks": [SPAN]}, [])
    assert notes.counts == {"labels not read": 1}


def test_drafts_and_rejected_tasks_are_no_votes(write):
    draft = {"fields": {"text": TEXT}, "responses": {"q": [{"user_id": "kim", "value": [SPAN], "status": "draft"}]}}
    found, notes = noted(write("a.jsonl", jsonl(draft, RECORDS["prodigy"][0] | {"answer": "reject"})))
    assert ([own.annotations for own in found], notes.counts) == ([[], []], {"labels not read": 1})

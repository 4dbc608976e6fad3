"""Machines' answers from files, and what they are used for."""

import json
import random

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from sklearn.metrics import roc_auc_score

from slantlab_annotations.datasets.snapshots import read_training_set, take_training_set
from slantlab_annotations.formats.reading import Choices, Reading
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.indexing.jobs import regroup
from slantlab_annotations.jobs.models import Kind
from slantlab_annotations.projects.setup import create_project
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import silent
from tests.apps.conftest import API, PAGES, configure, documents, run_jobs, text_of
from tests.apps.test_findings import COUNT, label, text
from tests.codebooks import EVERY_KIND, FRAME, VOICE, mark, variable
from tests.samples import jsonl


@pytest.fixture
def suggest(project, write):
    def suggest(content, name="gpt", file="answers.jsonl", encoding="utf-8", **choices):
        content = content if isinstance(content, str) else jsonl(*content)
        return import_paths(project, [write(file, content, encoding)], Reading(Choices(machine=name, **choices))).report

    return suggest


@pytest.fixture
def admin(member):
    return member("admin")


@pytest.fixture
def three(project, add_articles, admin):
    admin.call("PUT", "codebook/", variables=EVERY_KIND)
    return add_articles([0.2, 0.2], [0.2, 0.2], [0.2, 0.2], id=lambda n: f"a{n}")


def by_gpt(project):
    return [(document.suggestions or {}).get("gpt") for document in documents(project)]


def machine(admin, name="gpt"):
    return next(f"machines/{own['id']}/" for own in admin.read("machines/") if own["name"] == name)


def test_jsonl_takes_probabilities_and_plain_answers_and_stores_no_label(project, three, suggest, admin):
    answers = {"Frame": {"money": 0.7}, "tone": -1, "topics": ["work"], "voice": ["official", None], "note": "Hm."}
    answers["actors"] = [[mark(0, 5, "hero")], []]
    lines = [
        {"id": "a0", "prediction": {"bias": [0.9, False], "leaning": "Left", "answers": answers}},
        {"id": "zz", "prediction": {}},
    ]
    report = suggest(lines)
    assert (report["suggestions"], report["notes"]["counts"]) == ({"gpt": 1}, {"no such article": 1})
    made, *others = by_gpt(project)
    assert (made.bias, made.leaning, others) == ([0.9, 0.0], {"left": 1, "center": 0, "right": 0}, [None, None])
    assert made.answers["frame"] == {"conflict": 0.15, "money": 0.7, "morality": 0.15}
    assert (made.answers["tone"]["-1"], made.answers["voice"][1], made.marks["actors"]) == (1, None, answers["actors"])
    assert (project.annotations.count(), project.outcomes.count(), admin.read("")["labelled"]) == (0, 0, 0)

    suggest([{"id": "a0", "prediction": {"bias": [0.1, 0.2]}}], name="GPT")
    assert (by_gpt(project)[0].bias, by_gpt(project)[0].leaning, len(admin.read("machines/"))) == (
        [0.1, 0.2],
        made.leaning,
        1,
    )


@pytest.mark.parametrize(
    "table",
    [
        "id,sentence,bias,frame\na0,0,0.9,money\na0,1,0.25,money\n",
        "Coded by a model\n\nArticle ID;Number;Biased;FRAME\n\na0;2;0,25;\na0;1;90%;Money\n",
        "article_id\tsentence\tbias\tframe_money\tframe_conflict\na0\tTalks failed.\t.9\t1\t0\n"
        "a0\tDrivers struck n0 at dock0 on day0.\t.25\t1\t0\n",
        "id,number,start,bias,answer_frame\na0,7,0,0.9,money\na0,8,14,0.25,money\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_is_read_however_it_was_saved(project, three, suggest, table, encoding):
    suggest(table, file="answers.CSV", encoding=encoding)
    made = by_gpt(project)[0]
    assert (made.bias, made.answers) == ([0.9, 0.25], {"frame": {"conflict": 0, "money": 1, "morality": 0}})


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        (
            "a.jsonl",
            [{"id": "a1", "prediction": {"bias": [0.5]}}],
            "line 2: the variable 'bias': there are 1 entries for 2",
        ),
        ("a.jsonl", [{"id": "a1", "prediction": {"bias": [4, 7]}}], "'4' is no probability"),
        ("a.jsonl", [{"id": "a1", "prediction": {"answers": {"frame": "sport"}}}], "'sport' is not among its options"),
        ("a.jsonl", [{"id": "a1", "prediction": {"answers": {"mood": "low"}}}], "no variable called 'mood'"),
        ("a.jsonl", [{"id": "a1", "text": "Another.", "prediction": {"leaning": "left"}}], "has another text"),
        ("a.jsonl", [{"id": "a0", "prediction": {"leaning": "right"}}], "an earlier line has other answers"),
        ("a.jsonl", [{"prediction": {"leaning": "left"}}], "no field holds the article's id"),
        ("a.csv", "id,sentence,bias\na0,1,1\n", "counted from 0 or from 1"),
        ("a.csv", "id,bias\na0,1\n", "needs a column `sentence`"),
        ("a.csv", "id,frame\na0,money\na0,conflict\n", "line 3 gives another answer"),
        ("a.csv", "id,verdict\na0,money\n", "no column for any of"),
        ("a.csv", "id,frame\nb7,money\n", "no article here has the id 'b7'"),
        ("a.txt", "Talks failed.", "come as JSONL"),
    ],
)
def test_a_bad_file_names_its_fault_and_stores_nothing(project, three, suggest, file, content, words):
    content = content if isinstance(content, str) else [{"id": "a0", "prediction": {"leaning": "left"}}, *content]
    with pytest.raises(SlantlabError, match=words):
        suggest(content, file=file)
    assert not project.sources.exists()


def test_label_studios_predictions_are_suggestions_with_or_without_their_articles(project, three, suggest, write):
    def task(number, *spans):
        result = [{"type": "labels", "value": {"start": a, "end": b, "labels": ["biased"]}} for a, b in spans]
        predictions = [{"model_version": "gpt", "result": result}, {"model_version": "old", "result": []}]
        return {"id": number, "data": {"text": text_of(number)}, "predictions": predictions}

    suggest(json.dumps([task(0, (0, 5)), task(1)]), file="tasks.json")
    report = import_paths(project, [write("new.json", json.dumps([task(7, (14, 20))]))]).report
    assert report["suggestions"] == {"gpt": 1, "old": 1}
    assert [made and made.bias for made in by_gpt(project)] == [[1, 0], [0, 0], None, [0, 1]]
    assert not project.annotations.exists()


def test_the_import_page_previews_a_file_and_takes_its_columns(project, three, admin):
    file = SimpleUploadedFile("coded.csv", b"id,verdict\na0,money\n")
    key = admin.post(f"{API}imports/", {"file": file, "machine": "gpt", "start": "false"}).json()["id"]
    assert "no column for any of" in admin.get(f"{PAGES}imports/{key}/").text
    admin.call("PUT", f"imports/{key}/", machine="gpt", columns={"frame": "verdict"}, start=False)
    assert admin.read(f"imports/{key}/preview/")["answered"] == {"frame": 1}
    assert "<bdi>frame</bdi> for 1." in admin.get(f"{PAGES}imports/{key}/").text
    admin.call("PUT", f"imports/{key}/", machine="gpt", columns={"frame": "verdict"})
    run_jobs(Kind.IMPORT)
    assert admin.read(f"imports/{key}/")["job"]["outcome"] == "Articles answered by gpt: 1."
    assert admin.get(f"{PAGES}imports/{key}/").status_code == 200


def test_suggestions_follow_renamings_splits_and_an_export(project, three, suggest, admin, write):
    suggest(
        [
            {
                "id": "a0",
                "prediction": {"bias": [0.9, 0.2], "answers": {"frame": "money", "voice": ["citizen", "nobody"]}},
            }
        ]
    )
    renamed = variable(
        "angle", "article", "one", "conflict", {"name": "costs", "formerly": ["money", "morality"]}, formerly=["frame"]
    )
    assert admin.call("PUT", "codebook/", variables=[renamed, VOICE], confirm=True).status_code == 200
    assert admin.call("POST", f"articles/{three[0].pk}/split/", start=14, before="at dock").status_code < 300
    project.reload_settings()
    made = by_gpt(project)[0]
    assert (made.bias, made.answers["angle"], len(made.answers["voice"])) == (
        [0.9, 0.2, 0.2],
        {"conflict": 0, "costs": 1},
        3,
    )
    [figure] = admin.read("findings/", what="voice:nobody")["figures"]
    assert (figure["value"], figure["note"][:36]) == (
        pytest.approx(2 / 3, abs=1e-4),
        "Unvalidated: gpt alone, on 1 article",
    )
    assert admin.read("findings/", what="angle:costs")["figures"][0]["value"] == 1

    other = create_project("Other")
    other.stored_codebook = project.stored_codebook
    other.save()
    import_paths(other, [write("export.jsonl", b"".join(admin.get(f"{API}export/").streaming_content))])
    assert by_gpt(other) == by_gpt(project)


def test_a_machines_answers_are_hidden_from_whoever_may_yet_label_blind(project, add_articles, suggest, admin):
    configure(project, goal="measure")
    [article] = add_articles(None, id="a0")
    suggest([{"id": "a0", "prediction": {"bias": [0.93, 0.2]}}])
    assert "suggestions" not in admin.read(f"articles/{article.pk}/", keep_blind=True)
    assert "gpt says" not in admin.get(f"{PAGES}articles/{article.pk}/").text
    assert b"0.93" not in b"".join(admin.get(f"{API}export/?keep_blind=true").streaming_content)
    assert not article.exposures.exists()
    assert admin.read(f"articles/{article.pk}/")["suggestions"]["gpt"]["bias"] == [0.93, 0.2]
    assert "gpt says biased, 93%" in admin.get(f"{PAGES}articles/{article.pk}/").text
    assert article.exposures.get().scores


def annotated(number, **by_whom):
    return {
        "id": f"a{number}",
        "text": text_of(number),
        "annotations": [{"annotator": n, "bias": b} for n, b in by_whom.items()],
    }


def test_an_annotator_named_like_a_model_or_said_to_be_one_does_not_vote(project, write):
    votes = {
        "Claude": [True, False],
        "GPT-4o": [False, True],
        "coder 3": [False, True],
        "gpt_fan@example.org": [True, False],
    }
    choices = Choices(annotators={"coder 3": "machine", "gpt_fan@example.org": "person"})
    report = import_paths(project, [write("a.jsonl", jsonl(annotated(0, **votes)))], Reading(choices)).report
    assert (report["annotations"], report["notes"]["counts"]) == (2, {"taken for a machine": 1})
    import_paths(project, [write("b.jsonl", jsonl(annotated(1, **{"coder 3": [True, True]})))])
    first, second = documents(project)
    assert (first.labels.bias, sorted(first.suggestions)) == ([True, False], ["GPT-4o", "coder 3"])
    assert (second.labels, second.suggestions["coder 3"].bias) == (None, [1, 1])
    with pytest.raises(SlantlabError, match="No file has an annotator called 'Coder 3'"):
        import_paths(
            project,
            [write("b.jsonl", jsonl(annotated(2, **votes)))],
            Reading(Choices(annotators={"Coder 3": "machine"})),
        )


def test_marking_an_annotator_afterwards_takes_back_the_finding_and_can_be_undone(project, admin, write):
    records = [annotated(n, coder=[n % 2 == 0, False], **({"ada": [False, False]} if n < 6 else {})) for n in range(30)]
    import_paths(project, [write("a.jsonl", jsonl(*records))])
    regroup(project, silent)
    before, as_labelled = admin.read("findings/"), documents(project)
    assert before["figures"][0]["low"] is not None
    assert admin.read("machines/annotators/") == {"coder": 30, "ada": 6}

    admin.call("POST", "machines/annotators/", annotator="coder")
    run_jobs(Kind.MARKING)
    [figure] = admin.read("findings/")["figures"]
    assert (figure["low"], figure["basis"], figure["value"], figure["articles"]) == (None, "model", 0.25, 6)
    assert (admin.read("")["labelled"], admin.read("articles/", status="disputed")["results"]) == (6, [])
    assert [len(document.annotations) for document in documents(project)] == [1] * 6 + [0] * 24
    admin.read("report/")
    run_jobs(Kind.REPORT)
    assert admin.read("report/")["report"]["agreement"][0]["alpha"][0]["articles"] == 0

    import_paths(project, [write("b.jsonl", jsonl(annotated(30, coder=[True, True])))])
    admin.call("POST", "machines/annotators/", annotator="coder", kind="person")
    run_jobs(Kind.MARKING)
    *again, late = documents(project)
    assert (again, late.labels.bias, admin.read("machines/")) == (as_labelled, [True, True], [])


def test_the_shown_source_is_what_annotators_get_and_is_recorded(project, three, suggest, admin, member):
    suggest([{"id": "a0", "prediction": {"bias": [0.9, 0.1], "answers": {"frame": "money"}}}])
    admin.call("PATCH", machine(admin), shown=True)
    annotator = member("annotator")
    work = annotator.take()
    assert (work["prediction"]["bias"], work["prediction"]["source"], work["suggested_answers"]) == (
        [0.9, 0.1],
        "gpt",
        {"frame": "money"},
    )
    assert (
        len(work["prediction"]["events"]),
        annotator.call("POST", f"assignments/{work['id']}/explanation/").status_code,
    ) == (2, 400)
    assert admin.call("DELETE", machine(admin)).status_code == 204
    annotator.submit(work, bias=[None, False], accept_suggestions=True)
    annotator.label(False, False)
    made = [document.annotations[0] for document in documents(project)[:2]]
    assert [(own.suggested_by, own.suggestions_shown, own.untouched) for own in made] == [
        ("gpt", True, [0]),
        ("starter", True, []),
    ]


def test_the_queue_can_put_first_what_the_machines_disagree_on(project, add_articles, suggest, admin, member):
    add_articles(*[[0.1, 0.1]] * 5, id=lambda n: f"a{n}")
    admin.call("PATCH", "settings/", strategy="machines")
    scores = {1: [0.9, 0.1], 3: [0.9, 0.9]}
    project.reload_settings()
    suggest([{"id": f"a{n}", "prediction": {"bias": scores.get(n, [0.2, 0.2])}} for n in range(5)])
    run_jobs(Kind.SELECTION)
    work = [member("annotator").label(False, False) for _ in range(3)]
    assert [(own["title"], own["selected_by"]) for own in work[:2]] == [
        ("Article 3", "machines"),
        ("Article 1", "machines"),
    ]
    assert work[2]["selected_by"] == "uncertainty"


def test_an_outside_source_narrows_findings_and_is_compared_with_people(project, add_articles, suggest, admin, member):
    chance = random.Random(0)
    rates = [chance.uniform(0, 0.8) for _ in range(150)]
    truth = {f"Article {n}": [k < round(rate * COUNT) for k in range(COUNT)] for n, rate in enumerate(rates)}
    add_articles(*[[0.3] * COUNT] * 150, text=text, id=lambda n: f"a{n}", source="Courier")
    configure(project, goal="measure")
    label(member("annotator"), truth, 40)
    alone = admin.read("findings/", scope="corpus")

    def lines(numbers):
        """Right but for its last sentence, which it always flags."""
        return [{"id": f"a{n}", "prediction": {"bias": [*truth[f"Article {n}"][:-1], True]}} for n in numbers]

    sampled = [int(document.id[1:]) for document in documents(project, status="blind")]
    suggest(lines(sampled))
    assert admin.read("findings/", scope="corpus")["figures"] == alone["figures"]
    suggest(lines(range(150)))
    found = admin.read("findings/", scope="corpus")
    assert (found["predictors"], alone["predictors"]) == (["gpt"], [])
    assert found["figures"][0]["value"] == pytest.approx(np.mean(list(truth.values())), abs=1e-4)
    assert "The scores of “gpt” (imported on " in found["methods"]

    admin.read("report/")
    run_jobs(Kind.REPORT)
    [comparison] = admin.read("report/")["report"]["comparisons"]
    people, own, gpt = comparison["matches"]
    assert (people["alpha"]["articles"], own["source"], gpt["same"]["value"]) == (0, "The project's model", 0.9)
    biased, values = sum(sum(truth[f"Article {n}"]) for n in sampled), 2 * 40 * COUNT
    by_chance = 2 * (2 * biased + 40) * (values - 2 * biased - 40) / (values * (values - 1))
    assert gpt["alpha"]["value"] == pytest.approx(1 - 0.1 / by_chance, abs=1e-4)
    assert "Agreement on bias" in admin.get(f"{PAGES}machines/").text

    admin.call("PATCH", machine(admin), saw_labels=True)
    assert admin.read("findings/", scope="corpus")["figures"] == alone["figures"]


def test_a_source_teaches_only_training_articles_and_only_if_chosen(project, add_articles, suggest, admin, demo):
    sentences = [
        article.quote(span) for article in demo for span in article.sentences if '"' not in article.quote(span)
    ]
    admin.call("PUT", "codebook/", variables=[FRAME])

    def article(n):
        own = random.Random(n).sample(sentences, 4)
        return "\n".join([*own[: n % 4], f"The vote was {n} to {n + 3}.", *own[n % 4 :]])

    add_articles(*[None] * 24, text=article, id=lambda n: f"a{n}", sentences=None)
    project.articles.update(not_content=[], part="train")
    project.articles.filter(given_id__in=["a20", "a21", "a22", "a23"]).update(part="test")
    rule = {d.id: ["vote was" in d.quote(span) for span in d.sentences] for d in documents(project)}
    suggest([{"id": key, "prediction": {"bias": flags, "answers": {"frame": "money"}}} for key, flags in rule.items()])
    assert "nothing to learn" in admin.call("POST", "retrain/").json()["detail"]

    admin.call("PATCH", machine(admin), teaching_weight=0.5)
    project.reload_settings()
    snapshot = read_training_set(take_training_set(project))
    assert [(own.id, own.labels, own.suggestions["gpt"].weight) for own in snapshot] == [
        (f"a{n}", None, 0.5) for n in range(20)
    ]
    admin.call("POST", "retrain/")
    run_jobs(Kind.TRAINING)
    [version, _] = admin.read("versions/")["results"]
    assert not version["serving"]
    admin.call("POST", "versions/1/promote/")
    run_jobs(Kind.ANALYSIS)
    test = documents(project, part="test")
    assert (
        roc_auc_score([flag for d in test for flag in rule[d.id]], [s for d in test for s in d.prediction.bias]) > 0.95
    )
    assert (test[0].prediction.answers, project.annotations.count()) == ({}, 0)


def test_an_annotator_may_be_called_like_a_method_of_a_dictionary(project, admin):
    made = jsonl({"text": "It rained.", "annotations": [{"annotator": "items", "bias": [False]}]})
    upload = {"file": SimpleUploadedFile("a.jsonl", made.encode()), "start": "false"}
    key = admin.post(f"{API}imports/", upload).json()["id"]
    assert 'name="annotators.items"' in admin.get(f"{PAGES}imports/{key}/").text

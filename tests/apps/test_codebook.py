"""A codebook that changes while people answer it."""

import pytest

from slantlab_annotations.labelling import recounting
from tests.apps.conftest import API, PAGES, configure, documents, run_jobs
from tests.codebooks import ACTORS, EVERY_KIND, FRAME, NAMED, ONLY_OWN, TONE, VOICE, mark, variable


def ask(admin, *variables, **fields):
    response = admin.call("PUT", "codebook/", variables=variables, **fields)
    assert response.status_code == 200, response.text
    return response.json()


def answer(person, **answers):
    work = person.take()
    response = person.submit(work, answers=answers, revision=work["revision"])
    assert response.status_code == 200, response.text
    return work


def frames(project):
    return [document.known.answers.get("frame") for document in documents(project)]


def shares(reader, what):
    parts = reader.read("findings/", what=what, scope="corpus")["parts"]
    return {part["what"].partition(":")[2]: part["figures"][0]["value"] for part in parts}


@pytest.fixture
def admin(member):
    return member("admin")


@pytest.fixture
def coded(project, admin, member, add_articles):
    """Ada has given four articles a frame."""
    configure(project, blind_share=1)
    add_articles(*[None] * 4)
    ask(admin, FRAME, built_in=ONLY_OWN)
    ada = member("annotator", "ada")
    for frame in ("conflict", "money", "money", "morality"):
        answer(ada, frame=frame)
    return ada


def test_every_kind_is_stored_shown_and_exported(project, admin, member, add_articles):
    [article] = add_articles([0.9, 0.1])
    version = ask(admin, *EVERY_KIND)["version"]
    given = {
        "frame": "money",
        "tone": "-1",
        "topics": [],
        "note": "<b>odd</b>",
        "voice": ["official", "nobody"],
        "named": ["no", None],
        "actors": [[], [mark(14, 21, "hero")]],
    }
    work = answer(ada := member("annotator"), **given | {"frame": "MONEY", "tone": -1, "named": ["no", "yes"]})
    project.reload_settings()
    [document] = documents(project)
    assert (document.labels.answers, document.annotations[0].guidelines) == (given, version)
    assert "Which frame?" in ada.get(f"{PAGES}annotate/{work['id']}/").text
    assert "&lt;b&gt;odd" in admin.get(f"{PAGES}articles/{article.pk}/").text
    run_jobs("report")
    for page in (
        "",
        "articles/",
        "codebook/",
        "dashboard/",
        "findings/?what=*",
        "guidelines/",
        "models/",
        f"review/{article.pk}/",
    ):
        assert admin.get(PAGES + page).status_code == 200, page
    assert [len(admin.read("articles/", label=f"voice:{own}")["results"]) for own in ("official", "citizen")] == [1, 0]


def test_a_wrong_answer_is_refused_and_the_draft_stays(admin, member, add_articles):
    add_articles(None)
    ask(admin, FRAME)
    work = (ada := member("annotator")).take()
    ada.call("PUT", f"assignments/{work['id']}/draft/", answers={"frame": "money"})
    refused = ada.submit(work, answers={"frame": "sport"}, revision=1)
    assert (refused.status_code, "'sport' is not among its options" in refused.text) == (400, True)
    assert ada.take()["draft"]["answers"] == {"frame": "money"}


def test_renaming_keeps_answers(project, admin, coded):
    renamed = variable(
        "angle",
        "article",
        "one",
        "conflict",
        {"name": "economy", "formerly": ["money"]},
        "morality",
        formerly=["frame"],
    )
    ask(admin, renamed)
    project.reload_settings()
    assert [d.labels.answers for d in documents(project)] == [
        {"angle": a} for a in ("conflict", "economy", "economy", "morality")
    ]
    assert shares(admin, "angle") == {"conflict": 0.25, "economy": 0.5, "morality": 0.25}
    assert coded.take() is None


def test_a_merge_says_what_it_touches_and_can_be_undone(project, admin, coded):
    merged = variable("frame", "article", "one", {"name": "conflict", "formerly": ["money"]}, "morality")
    refused = admin.call("PUT", "codebook/", variables=[merged])
    assert (refused.status_code, "2 answers of “money” will count as “conflict”" in refused.json()["detail"]) == (
        409,
        True,
    )
    assert shares(admin, "frame")["money"] == 0.5

    ask(admin, merged, confirm=True)
    assert shares(admin, "frame") == {"conflict": 0.75, "morality": 0.25}
    for row in coded.read("assignments/")["results"]:  # she opens her work and submits it again
        work = coded.read(f"assignments/{row['id']}/")
        assert coded.submit(work, answers=work["draft"]["answers"], revision=work["revision"]).status_code == 200

    ask(admin, FRAME, confirm=True)
    project.reload_settings()
    assert frames(project) == ["conflict", "money", "money", "morality"]


def test_what_is_left_out_is_retired_with_its_answers(project, admin, coded):
    saved = ask(admin, variable("frame", "article", "one", "conflict", "morality", "sport"), confirm=True)
    assert [option["name"] for option in saved["variables"][0]["options"] if option.get("retired")] == ["money"]
    saved = ask(admin, TONE, confirm=True)
    assert [(own["name"], own.get("retired")) for own in saved["variables"]] == [("frame", True), ("tone", None)]
    project.reload_settings()
    assert frames(project) == ["conflict", "money", "money", "morality"]
    assert "unit and kind must stay" in admin.call("PUT", "codebook/", variables=[FRAME | {"unit": "sentence"}]).text


def test_a_late_variable_sends_finished_articles_back_for_itself_alone(project, admin, coded):
    late = TONE | {"asked_if": {"frame": ["money"]}}
    version = ask(admin, FRAME, late)["version"]
    assert [answer(coded, tone=tone)["owed"] for tone in ("1", "2")] == [["tone"]] * 2
    assert coded.take() is None
    project.reload_settings()
    assert [d.labels.answers.get("tone") for d in documents(project)] == [None, "1", "2", None]
    assert frames(project) == ["conflict", "money", "money", "morality"]
    [made] = documents(project)[1].annotations
    assert (made.guidelines, made.answered_under, made.suggestions_shown) == (version, {"frame": version - 1}, False)


def test_a_late_question_can_be_skipped_without_losing_the_rest(project, admin, coded):
    ask(admin, FRAME, TONE)
    for _ in range(4):
        assert coded.call("POST", f"assignments/{coded.take()['id']}/skip/").status_code < 300
    project.reload_settings()
    assert (coded.take(), frames(project)) == (None, ["conflict", "money", "money", "morality"])


def test_two_admins_do_not_overwrite_each_other(admin, member):
    version = ask(admin, FRAME)["version"]
    ask(member("admin", "other"), FRAME, TONE, version=version)
    assert admin.call("PUT", "codebook/", variables=[FRAME, VOICE], version=version).status_code == 409
    assert member("reviewer").call("PUT", "codebook/", variables=[FRAME]).status_code == 403


def test_a_large_project_gives_no_findings_until_it_is_counted_again(admin, coded, monkeypatch):
    monkeypatch.setattr(recounting, "RECOUNTED_AT_ONCE", 3)
    ask(
        admin,
        variable("frame", "article", "one", {"name": "conflict", "formerly": ["money"]}, "morality"),
        confirm=True,
    )
    assert admin.get(f"{API}findings/").status_code == 409
    run_jobs("recount")
    assert shares(admin, "frame") == {"conflict": 0.75, "morality": 0.25}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ([variable("Bias", "article", "one", "a", "b")], "uses the name"),
        ([variable("frame", "article", "one", "a", "A")], "two options are called"),
        ([variable("frame", "article", "one", "a")], "at least two options"),
        ([NAMED, VOICE], "must be asked before it"),
        ([VOICE, FRAME | {"asked_if": {"voice": ["official"]}}], "cannot depend on"),
        ([FRAME, FRAME], "Two variables are called"),
    ],
)
def test_a_codebook_that_cannot_work_is_refused(admin, variables, message):
    response = admin.call("PUT", "codebook/", variables=variables)
    assert (response.status_code, message in response.json()["detail"]) == (400, True)


def test_a_confusion_leads_to_its_cases_and_a_ruling_settles_them(project, admin, member, add_articles):
    configure(project, blind_share=1, overlap_share=1)
    articles = add_articles(*[None] * 6)
    ask(admin, FRAME, ACTORS, built_in=ONLY_OWN)
    views = {
        "ada": "conflict conflict money money morality money",
        "ben": "conflict money money money morality morality",
    }
    for name, given in views.items():
        person = member("annotator", name)
        for number, frame in enumerate(given.split()):
            answer(person, frame=frame, actors=[[], [mark(14, 21, "hero")] if (name, number) == ("ada", 1) else []])
    admin.read("report/")
    run_jobs("report")
    report = admin.read("report/")["report"]
    # Of 12 ratings, 3 are conflict, 6 money and 3 morality, and two articles have a disagreement.
    [of_frame] = [figure for figure in report["agreement"][0]["alpha"] if figure["name"] == "frame"]
    assert of_frame["value"] == round(1 - 4 / (2 * (18 + 18 + 9) / 11), 4)
    assert report["confusions"][0]["counts"] == [[1, 1, 0], [1, 2, 1], [0, 1, 1]]
    [confused] = admin.read("articles/", confused="frame:money; conflict")["results"]
    assert confused["id"] == articles[1].pk

    case = admin.read(route := f"articles/{confused['id']}/adjudication/")
    asked = {question["variable"]: question for question in case["questions"]}
    [marked] = [option for option, words in asked["actors"]["wordings"].items() if words == "hero: “Drivers”"]
    ruling = {asked["frame"]["place"]: "morality", asked["actors"]["place"]: marked}
    assert admin.call("PUT", route, seen=case["seen"], answers=ruling).status_code == 204
    project.reload_settings()
    assert documents(project)[1].labels.answers == {"frame": "morality", "actors": [[], [mark(14, 21, "hero")]]}


def test_shares_and_means_by_a_column_against_a_worked_case(project, admin, member, add_articles):
    configure(project, blind_share=1, overlap_share=1)
    add_articles(*[None] * 3, source=lambda n: "Lantern" if n else "Courier")
    ask(admin, TONE, VOICE, NAMED, built_in=ONLY_OWN)
    views = {
        "ada": [
            ("-2", "official official", ["yes", "no"]),
            ("1", "nobody citizen", [None, "yes"]),
            ("2", "nobody nobody", None),
        ],
        "ben": [
            ("-1", "official nobody", ["yes", None]),
            ("1", "nobody citizen", [None, "yes"]),
            ("0", "nobody nobody", None),
        ],
    }
    for name, given in views.items():
        person = member("annotator", name)
        for tone, voices, named in given:
            answer(person, tone=tone, voice=voices.split(), named=named)

    def figures(what):
        found = admin.read("findings/", what=what, by="source", first="Courier", second="Lantern", scope="corpus")
        return [figure["value"] for figure in (*found["figures"], found["difference"])]

    assert figures("mean:tone") == pytest.approx([1 / 6, -1.5, 1, -2.5], abs=1e-4)
    assert figures("voice:official") == [0.25, 0.75, 0, 0.75]
    # It was asked of one and a half sentences in the Courier, and of one in the Lantern.
    assert figures("named:yes") == pytest.approx([2 / 2.5, 1 / 1.5, 1, -1 / 3], abs=1e-4)
    assert (
        '"tone: mean, from -2 to 2",Courier,-1.5,'
        in admin.get(f"{API}findings/csv/", {"by": "source", "scope": "corpus"}).text
    )


def test_a_column_of_the_articles_becomes_answers(project, admin, add_articles):
    add_articles(*[None] * 3, angle=lambda n: ["Money", "", "sport"][n])
    ask(admin, FRAME)
    refused = admin.call("POST", "codebook/column/", variable="frame", column="angle")
    assert (refused.status_code, "line 3" in refused.text, "'sport'" in refused.text) == (400, True, True)
    admin.call("POST", "codebook/column/", variable="frame", column="angle", skip_unknown=True)
    run_jobs("column")
    project.reload_settings()
    assert frames(project) == ["money", None, None]


def test_a_pilot_gives_a_first_look_and_articles_that_the_model_chose_do_not(project, admin, member, add_articles):
    configure(project, blind_share=1)
    add_articles(*[None] * 30)
    ask(admin, FRAME, built_in=ONLY_OWN)
    ada = member("annotator", "ada")
    admin.call("POST", "rounds/", name="Pilot", members=["ada"], articles=5)
    for frame in ("money", "money", "conflict", "money", "money", "morality", "morality"):
        answer(ada, frame=frame)
    project.tickets.filter(round=None).update(selected_by="mixed")
    [figure] = admin.read("findings/", what="frame:money")["figures"]
    assert (figure["value"], figure["low"], figure["note"][:27]) == (0.8, None, "A first look, at 5 articles")

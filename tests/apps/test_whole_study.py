"""Random studies, checked after every step against `reference`. SLANTLAB_STUDIES=200 runs more, and longer ones.

Who has seen what is read off the answers that they really got, not off the product's own record.
"""

import json
import os
import random
from collections import Counter

import numpy as np
import pytest

from slantlab_annotations.datasets.snapshots import read_training_set
from slantlab_annotations.imports.importing import import_paths
from slantlab_annotations.training import runs
from slantlab_ml.errors import SlantlabError
from slantlab_ml.progress import silent
from tests.apps import reference
from tests.apps.conftest import API, PAGES, configure, documents, run_jobs
from tests.apps.reference import BIASED, LEANING, NEUTRAL, NOT_CONTENT
from tests.samples import jsonl

STUDIES = int(os.environ.get("SLANTLAB_STUDIES", 0))
STEPS = 300 if STUDIES else 130
TEAM = {"lead": "admin", "rita": "reviewer", "ada": "annotator", "ben": "annotator", "rex": "reader"}
LABELLERS, REVIEWERS, READERS = ("lead", "rita", "ada", "ada", "ben", "ben"), ("lead", "rita"), ("lead", "rita", "rex")
MOST_ARTICLES = 12  # too few for a sample's interval, whose numbers have tests of their own


class Study:
    def __init__(self, project, member, write, seed):
        self.project, self.write, self.random = project, write, random.Random(seed)
        self.clients = {name: member(role, name) for name, role in TEAM.items()}
        self.auditor = member("reader", "auditor")
        self.articles, self.assignments, self.done = {}, [], Counter()
        configure(
            project, overlap_share=0.8, blind_share=0.7, held_out_share=0.2, goal=("train", "measure")[seed % 4 == 3]
        )

    def step(self):
        """Actions that can be refused say whether they were done."""
        weights = {self.label: 30, self.revise: 12, self.look: 10, self.adjudicate: 12, self.split: 5, self.merge: 6}
        weights |= {self.skip: 3, self.add: 4, self.withdraw: 2, self.start_round: 2, self.export: 1, self.retrain: 1}
        [action] = self.random.choices(list(weights), list(weights.values()))
        self.done[action.__name__] += bool(action())
        run_jobs("grouping", "analysis")

    def add(self):
        for number in range(len(self.articles), min(len(self.articles) + 4, MOST_ARTICLES)):
            words = [f"Talks{number}x{k} failed{number}x{k} badly{number}x{k}." for k in range(4)]
            text, source = " ".join(words), self.random.choice(["Courier", "Lantern"])
            sentences = [(text.index(sentence), text.index(sentence) + len(sentence)) for sentence in words]
            record = {"title": f"Article {number}", "text": text, "source": source}
            if came_labelled := self.random.random() < 0.2:
                record["labels"] = {"bias": [self.random.random() < 0.5 for _ in sentences]}
            import_paths(self.project, [self.write("more.jsonl", jsonl(record))])
            article = reference.Article(self.project.articles.latest("id").pk, source, text, sentences)
            if came_labelled:
                given = {
                    item: (NEUTRAL, BIASED)[x] for item, x in zip(sentences, record["labels"]["bias"], strict=True)
                }
                article.from_file = reference.Answers(
                    "imported", given, set(), {i: (a, False) for i, a in given.items()}
                )
            self.articles[record["title"]] = article

    def take(self):
        name = self.random.choice(LABELLERS)
        if work := self.clients[name].take():
            self.assignments.append((name, work["id"]))
            if work["prediction"]:
                self.articles[work["title"]].saw_scores.add(name)
        return name, work

    def label(self):
        name, work = self.take()
        return bool(work) and self.submit(name, work)

    def skip(self):
        name, work = self.take()
        return bool(work) and self.clients[name].call("POST", f"assignments/{work['id']}/skip/").status_code == 204

    def revise(self):
        if not self.assignments:
            return False
        name, key = self.random.choice(self.assignments)
        return self.submit(name, self.clients[name].read(f"assignments/{key}/"))

    def submit(self, name, work):
        article, shown = self.articles[work["title"]], work["prediction"]
        said = self.random.choices([BIASED, NEUTRAL, NOT_CONTENT, None], [4, 8, 1, 2], k=len(article.sentences))
        leaning, accept = self.random.choice(["left", "right"]), self.random.random() < 0.7
        response = self.clients[name].submit(
            work,
            bias=[{BIASED: True, NEUTRAL: False}.get(answer) for answer in said],
            not_content=[index for index, answer in enumerate(said) if answer == NOT_CONTENT],
            leaning=leaning,
            accept_suggestions=accept,
            revision=work["revision"],
        )
        assert response.status_code == 200, response.text
        given = {item: answer for item, answer in zip(article.sentences, said, strict=True) if answer}
        untouched = set(article.sentences) - set(given) if shown and accept else set()
        for item in untouched:
            given[item] = BIASED if shown["bias"][article.sentences.index(item)] > shown["threshold"] else NEUTRAL
        article.submit(name, given | {LEANING: leaning}, untouched, bool(shown))
        return True

    def any_article(self):
        return self.random.choice(list(self.articles.values()))

    def note(self, name, article, *, scores=False, answers=False):
        if scores:
            article.saw_scores.add(name)
        if answers and article.answered_by_others(name):
            article.saw_answers.add(name)

    def note_document(self, name, shown):
        flags = any(made["suggested"] for made in shown["annotations"])
        self.note(name, self.articles[shown["title"]], scores=shown["prediction"] or flags, answers=shown["labels"])

    def look(self):
        name, article = self.random.choice(READERS), self.any_article()
        client, keep_blind = self.clients[name], self.random.random() < 0.6
        match self.random.choice(["page", "page", "click", "call", "list"]):
            case "page" | "click" as how:
                if how == "click":
                    client.post(f"{PAGES}do/reveal_article/{article.key}/")
                page = client.get(f"{PAGES}articles/{article.key}/").text
                labels = (">Biased", "Not biased", "Tied", "Not content", "People labelled")
                self.note(name, article, scores="It flags a sentence" in page, answers=any(x in page for x in labels))
            case "call":
                if (
                    answer := client.get(f"{API}articles/{article.key}/", {"keep_blind": keep_blind})
                ).status_code == 200:
                    self.note_document(name, answer.json())
            case "list":
                for row in client.read("articles/", keep_blind=keep_blind)["results"]:
                    assert not row["hidden"] or (row["biased"], row["leaning"]) == (None, None)
                    if not row["yours"]:
                        self.note(name, self.articles[row["title"]], answers=not row["hidden"])

    def export(self):
        name = self.random.choice(READERS)
        content = self.clients[name].get(f"{API}export/", {"keep_blind": self.random.random() < 0.7}).getvalue()
        shown = list(map(json.loads, content.splitlines()))
        assert len(shown) == len(self.in_use)
        for document in shown:
            self.note_document(name, document)

    def adjudicate(self):
        labelled = [article for article in self.articles.values() if article.everyone]
        if not labelled:
            return False
        name, article = self.random.choice(REVIEWERS), self.random.choice(labelled)
        client, route = self.clients[name], f"articles/{article.key}/adjudication/"
        if (answer := client.get(API + route)).status_code in (403, 409):
            return False
        case, items = answer.json(), {article.text[start:end]: (start, end) for start, end in article.sentences}
        self.note(name, article, answers=True)
        asked = [(items.get(question["subject"], LEANING), question) for question in case["questions"] + case["others"]]
        assert {item for item, question in asked if question["open"]} == article.disputes
        chosen = [
            (item, question["place"], self.random.choice([*question["options"], ""]))
            for item, question in asked
            if self.random.random() < (0.8 if question["open"] else 0.15)
        ]
        answers = {place: answer for _, place, answer in chosen}
        assert client.call("PUT", route, seen=case["seen"], answers=answers).status_code == 204
        article.rule(name, {item: answer for item, _, answer in chosen})
        return True

    def edit(self, article, route, **body):
        client = self.clients[self.random.choice(REVIEWERS)]
        status = client.call("PUT" if route == "withdrawal" else "POST", f"articles/{article.key}/{route}/", **body)
        assert status.status_code in (204, 403), status.text
        return status.status_code == 204

    def split(self):
        article = self.any_article()
        start, end = whole = self.random.choice(article.sentences)
        if not (later_words := article.text[start:end].split()[1:]):
            return False
        cut = article.text.index(word := self.random.choice(later_words))
        if not self.edit(article, "split", start=start, before=word):
            return False
        article.resegment([whole], [(start, cut - 1), (cut, end)])
        return True

    def merge(self):
        article = self.any_article()
        place = self.random.randrange(max(len(article.sentences) - 1, 1))
        if len(pair := article.sentences[place : place + 2]) < 2 or not self.edit(article, "merge", start=pair[0][0]):
            return False
        article.resegment(pair, [(pair[0][0], pair[1][1])])
        return True

    def withdraw(self):
        article = self.any_article()
        if not self.edit(article, "withdrawal", withdrawn=not article.withdrawn):
            return False
        article.withdrawn = not article.withdrawn
        return True

    def start_round(self):
        members, kind = self.random.sample(sorted(set(LABELLERS)), 3), self.random.choice(["pilot", "batch"])
        body = {"name": f"Round {self.done.total()}", "members": members, "kind": kind, "articles": 2}
        return self.clients["lead"].call("POST", "rounds/", **body).status_code == 200

    def retrain(self):
        try:
            version, _ = runs.train_now(self.project, "quick", silent)
        except SlantlabError as error:
            assert "nothing to learn from" in str(error)  # noqa: PT017  # which a young study may well have
            return False
        for document in read_training_set(version.training_run.snapshot):
            assert (document.part in ("train", "dev"), self.articles[document.title].withdrawn) == (True, False)
            self.check_labels(document)
        runs.promote(version)
        return True

    @property
    def in_use(self):
        return [article for article in self.articles.values() if not article.withdrawn]

    def check(self):
        exported = documents(self.project)
        assert [self.articles[document.title] for document in exported] == self.in_use
        for document in exported:
            self.check_labels(document)
        rows = self.auditor.read("articles/")["results"]
        assert [row["disputes"] for row in rows] == [len(article.disputes) for article in self.in_use]
        self.check_findings()
        self.check_agreement()

    def check_labels(self, document):
        article, labels = self.articles[document.title], document.known
        assert [(span.start, span.end) for span in document.sentences] == article.sentences
        shown = {made.annotator: made.suggestions_shown for made in document.annotations if made.selected_by}
        pseudonym = {name: self.project.pseudonym(client.user.pk) for name, client in self.clients.items()}
        assert shown == {pseudonym[name]: each.origin != "blind" for name, each in article.people.items()}
        if not article.everyone:
            assert document.labels is None
            return
        answers = [{True: BIASED, False: NEUTRAL}.get(label) for label in labels.bias]
        answers = [NOT_CONTENT if index in labels.not_content else answer for index, answer in enumerate(answers)]
        tallies = zip([*answers, labels.leaning], [*labels.provenance.bias, labels.provenance.leaning], strict=True)
        found = [(answer, tally and tally.origin, tally and tally.votes) for answer, tally in tallies]
        assert found == [article.settled(item) for item in (*article.sentences, LEANING)]

    def check_findings(self):
        for figure in self.auditor.read("findings/", by="source", scope="corpus")["figures"]:
            articles = [article for article in self.in_use if figure["group"] in (None, article.source)]
            assert figure["corpus_articles"] == len(articles)
            if expected := reference.finding(articles):
                self.done["findings"] += 1
                assert (figure["basis"], figure["value"]) == ("people", pytest.approx(expected[0], abs=1e-5))
                assert (figure["articles"], figure["low"] is not None) == (expected[1], expected[1] == len(articles))
            else:
                assert (figure["basis"] != "people", figure["low"]) == (True, None)

    def check_agreement(self):
        self.auditor.read("report/")
        run_jobs("report")
        kinds = {kind["name"]: kind["alpha"][0] for kind in self.auditor.read("report/")["report"]["agreement"]}
        for origin in ("blind", "assisted"):
            value, articles = reference.alpha(self.in_use, origin)
            figure = kinds[origin.capitalize()]
            assert figure["articles"] == articles
            if "value" in figure:
                self.done["agreement"] += 1
                assert figure["value"] == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("seed", range(STUDIES or 1))
def test_a_study_matches_the_reference_after_every_step(project, member, write, monkeypatch, seed):
    generator = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda given=seed: generator(given))
    study = Study(project, member, write, seed)
    for _ in range(2 + seed % 2):
        study.add()
    run_jobs("grouping", "analysis")
    for _ in range(STEPS):
        study.step()
        study.check()
    study.retrain()
    study.export()
    study.check()
    assert min(study.done[name] for name in ("label", "revise", "adjudicate", "split", "merge", "findings")) > 0

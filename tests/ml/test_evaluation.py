from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from slantlab_ml.corpora.biasedsents import read_biasedsents, read_mean_ratings
from slantlab_ml.corpora.maven import read_official
from slantlab_ml.document import Labels
from slantlab_ml.evaluation import folds
from slantlab_ml.evaluation.bias import evaluate_bias, scored
from slantlab_ml.evaluation.coreference import coreference_scores
from slantlab_ml.evaluation.events import evaluate_maven
from slantlab_ml.metrics import Score, average_precision
from slantlab_ml.presets import FULL, QUICK
from slantlab_ml.progress import silent
from slantlab_ml.relations import CLASSES
from tests.samples import basil_files, document, jsonl


def chain(name, *places):
    return {"id": name, "mention": [{"sent_id": sentence, "offset": [word, word + 1]} for sentence, word in places]}


MAVEN = {
    "id": "made-up",
    "tokens": [["The", "strike", "followed", "a", "lockout", "."], ["Pickets", "marked", "the", "walkout", "."]],
    "events": [chain("strike", (0, 1), (1, 3)), chain("lockout", (0, 4)), chain("pickets", (1, 0))],
    "temporal_relations": {
        "BEFORE": [["lockout", "strike"], ["strike", "pickets"], ["TIME_1", "strike"]],
        "CONTAINS": [["strike", "pickets"]],
    },
    "causal_relations": {"CAUSE": [], "PRECONDITION": [["lockout", "strike"]]},
    "subevent_relations": [["strike", "pickets"]],
}


def test_official_maven_labels_map_to_mention_pairs_in_text_order(write):
    [example] = read_official(write("train.jsonl", jsonl(MAVEN)))
    found = {
        tuple(map(example.document.quote, pair)): {kind for [kind] in known.values()} - {"none"}
        for pair, known in example.pairs.items()
    }
    assert example.document.text == "The strike followed a lockout. Pickets marked the walkout."
    assert found == {
        ("strike", "lockout"): {"after", "caused_by"},
        ("strike", "Pickets"): {"overlap", "contains"},
        ("strike", "walkout"): {"coreference"},
        ("lockout", "walkout"): {"before", "causes"},
        ("Pickets", "walkout"): {"overlap", "contained_by"},
    }
    pairs, allowed = example.allowed(implied=False)
    lockout_and_pickets = allowed[pairs.tolist().index([1, 2])]
    assert (len(pairs), lockout_and_pickets.tolist()) == (6, [kind == "none" for _, kind in CLASSES])


def test_biasedsents_counts_a_tie_as_biased_and_drops_empty_sentences(write, tmp_path):
    texts = ["[0]: Tied.", "[1]: Mild: very.", *[""] * 18]
    header = ["url", "event", "reftitle", "doctitle", *(f"s{n}" for n in range(20)), "t", *map(str, range(20))]
    rows = [["u", "vote", "Ref", "Title", *texts, "4", first, "2", *["4"] * 18] for first in "13"]
    write("Sora_biasedsentences.csv", "\n".join(map(",".join, [header, *rows])))
    [article] = read_biasedsents(tmp_path)
    assert list(map(article.quote, article.sentences)) == ["Title", "Tied.", "Mild: very."]
    assert article.labels.bias == [True, True, False]
    assert [means for _, means in read_mean_ratings(tmp_path)] == [[2, 2]]


@pytest.mark.parametrize("preset", [QUICK, FULL], ids=["quick", "full"])
def test_maven_trains_and_scores_in_one_step(write, tmp_path, tiny_encoder, preset):
    write("train.jsonl", jsonl(*[MAVEN] * 10))
    write("valid.jsonl", jsonl(MAVEN))
    schedule = replace(QUICK.extractor_schedule, epochs=40, batch=3, rate=0.01, patience=40)
    settings = replace(QUICK.extractor, dropout=0.0)
    preset = replace(preset, encoder=tiny_encoder.spec, extractor=settings, extractor_schedule=schedule)
    [table] = evaluate_maven(tmp_path, preset, silent)
    assert {row.name: row.measured["F1"] for row in table.rows if "positive" in row.name} == {
        f"{task}, positive": 100 for task in ("trigger", "coreference", "temporal", "causal", "subevent")
    }


def test_folds_keep_stories_apart_and_a_second_run_trains_nothing(write, tmp_path, monkeypatch):
    for name, content in basil_files(4).items():
        write(name, content)
    runs, train_bias = [], folds.train_bias

    def watched(model, train, validation, *rest):
        runs.append([{example.input.passage.document.story for example in part} for part in (train, validation)])
        return train_bias(model, train, validation, *rest)

    monkeypatch.setattr(folds, "train_bias", watched)
    first, second = (evaluate_bias("basil", tmp_path, QUICK, 1, False, silent) for _ in range(2))
    assert first == second
    assert [(len(train), len(train | validation)) for train, validation in runs] == [(2, 3)] * 4
    assert {row.name: row.measured["F1"] for row in first[0].rows[:2]} == {"All positive": 50, "Full model": 100}
    assert "Not measured" in str(first[1])


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_precision_recall_and_f1(rows):
    predicted, gold = np.array(rows).T
    expected = precision_recall_fscore_support(gold, predicted, average="binary", zero_division=0)[:3]
    score = Score.of(predicted, gold)
    assert (score.precision, score.recall, score.f1) == pytest.approx(expected)


@given(st.lists(st.booleans(), min_size=1).filter(any))
def test_average_precision(gold):
    scores = np.random.default_rng(0).random(len(gold))
    assert average_precision(scores, np.array(gold), sum(gold)) == pytest.approx(average_precision_score(gold, scores))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=7))
def test_coreference_metrics_against_their_definitions(mentions):
    gold, predicted = np.array(mentions).T
    keys, responses = ([set(np.flatnonzero(ids == c)) for c in set(ids)] for ids in (gold, predicted))

    def recalls(ours, theirs):
        links, found = ({p for group in side for p in combinations(sorted(group), 2)} for side in (ours, theirs))
        apart, kept_apart = (set(combinations(range(len(mentions)), 2)) - side for side in (links, found))
        matchings = permutations([*theirs, *[set()] * (len(ours) - len(theirs))], len(ours))
        return {
            "MUC": sum(len(k) - sum(bool(k & r) for r in theirs) for k in ours) / max(len(mentions) - len(ours), 1),
            "B³": sum(len(k & r) ** 2 / len(k) for k in ours for r in theirs) / len(mentions),
            "CEAFe": max(
                sum(2 * len(k & r) / (len(k) + len(r)) for k, r in zip(ours, m, strict=True)) for m in matchings
            )
            / len(ours),
            "BLANC": (len(links & found) / max(len(links), 1) + len(apart & kept_apart) / max(len(apart), 1)) / 2,
        }

    scores = coreference_scores([(gold, predicted)])
    assert {name: score.recall for name, score in scores.items()} == pytest.approx(recalls(keys, responses))
    assert {name: score.precision for name, score in scores.items()} == pytest.approx(recalls(responses, keys))


@pytest.mark.intervals
def test_the_bootstrap_interval_covers_the_true_f1():
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        gold = random.random((100, 10)) < 0.5
        flags = gold ^ (random.random((100, 10)) < random.uniform(0, 0.6, (100, 1)))  # errors cluster by article
        articles = [document("A.", labels=Labels(bias=row)) for row in gold.tolist()]
        low, high = scored("", articles, [flags.tolist()]).intervals["F1"]
        covered += low <= 70 <= high
    assert 180 <= covered <= 198

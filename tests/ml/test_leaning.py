import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score

from slantlab_ml.bundle import Bundle
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document, Labels
from slantlab_ml.encoder.shared import shared_encoder
from slantlab_ml.evaluation.bootstrap import accuracy_row
from slantlab_ml.evaluation.leaning import ablations
from slantlab_ml.evaluation.leaning_behaviour import MASTHEADS
from slantlab_ml.evaluation.restylings import RESTYLINGS
from slantlab_ml.leaning import predict
from slantlab_ml.leaning.baseline import train_baseline
from slantlab_ml.leaning.examples import balanced, leaning_examples, unseen_outlets, without_furniture
from slantlab_ml.leaning.house_style import content_words
from slantlab_ml.leaning.predict import network_logits, probabilities
from slantlab_ml.leaning.settings import NO_CLEAR_LEANING, is_clear
from slantlab_ml.leaning.train import gold_of, new_leaning_model, train_leaning
from slantlab_ml.leaning.words import Lexicon
from slantlab_ml.outlets import hide_masthead, hide_outlet
from slantlab_ml.presets import PAPER, QUICK
from slantlab_ml.progress import silent
from slantlab_ml.retrain import retrain
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule
from tests.ml.test_tree import is_tree
from tests.samples import document

TONES = {"calm": "The council calmly approved the plan", "angry": "These crooks betrayed us all"}
SMALL = replace(QUICK.leaning, labels=tuple(TONES))


def toned(count, start=0):
    return [
        document(
            f"{TONES[tone]} on day {'x' * (number % 7)}, because the ferry was late. It rained. " * (1 + number % 3),
            source=f"Outlet {number % 4}",
            labels=Labels(leaning=tone),
        )
        for number in range(start, start + count)
        for tone in [list(TONES)[number % 2]]
    ]


def examples_of(documents, encoder, settings):
    return leaning_examples(documents, Lexicon(encoder, settings), settings, None, silent)


def learn(encoder, settings, schedule):
    train, test = (examples_of(part, encoder, settings) for part in (toned(48), toned(8, 100)))
    model = new_leaning_model(settings, train, schedule)
    before = {name: value.clone() for name, value in model.scorer.state_dict().items()}
    train_leaning(model, train, [], schedule, Run())
    for scores in (network_logits, probabilities):
        assert scores(model, [example.units for example in test]).argmax(1).tolist() == [0, 1] * 4
    return model, any(not torch.equal(value, before[name]) for name, value in model.scorer.state_dict().items())


@pytest.mark.parametrize("settings", [SMALL, *ablations(SMALL).values()], ids=["full", *ablations(SMALL)])
def test_each_variant_learns_and_only_a_learnt_tree_moves_its_scorer(tiny_encoder, settings):
    _, scorer_moved = learn(tiny_encoder, settings, Schedule(epochs=12, rate=0.01, weight_decay=0))
    assert scorer_moved == (settings.tree == "learnt")


def test_the_paper_preset_learns_from_a_glove_file(tiny_encoder, write):
    random, words = np.random.default_rng(0), " ".join(TONES.values()).lower().split()
    glove = write("glove.txt", "".join(f"{word} {' '.join(map(str, random.normal(size=8)))}\n" for word in words))
    learn(tiny_encoder, replace(PAPER.leaning, labels=tuple(TONES), glove=str(glove)), PAPER.leaning_schedule)


def test_the_sliding_window_baseline_learns(tiny_encoder):
    encoder = shared_encoder(replace(tiny_encoder.spec, window=32))
    examples = [(encoder.read(article), number % 2) for number, article in enumerate(toned(24))]
    model = train_baseline(examples, 2, Schedule(epochs=8, batch=4, rate=3e-3, encoder_rate=3e-3), Run())
    assert model.predict(list(map(encoder.read, toned(6, 100)))).tolist() == [0, 1] * 3


def test_the_adversarys_gradient_is_reversed(tiny_encoder):
    model = new_leaning_model(SMALL, examples_of(toned(48), tiny_encoder, SMALL), QUICK.leaning_schedule).eval()
    units = torch.randn(1, 1, SMALL.semantic_width + SMALL.structure_width, requires_grad=True, device=model.device)
    present = torch.ones(1, 1, dtype=torch.bool, device=model.device)
    [reversed_], [plain] = (
        torch.autograd.grad(logits[0, 0], units)
        for logits in (model.outlet_logits(units, present), model.adversary(units[0]))
    )
    torch.testing.assert_close(reversed_, -SMALL.adversary * plain)


def test_the_linear_part_reads_tf_idf_of_words_and_pairs(tiny_encoder):
    articles = toned(8)
    examples = examples_of(articles, tiny_encoder, SMALL)
    model = new_leaning_model(SMALL, examples, QUICK.leaning_schedule)
    model.linear.fit(examples, gold_of(model, examples))
    plain = TfidfVectorizer(
        tokenizer=lambda text: [form for _, form in content_words(text)],
        lowercase=False,
        token_pattern=None,
        ngram_range=(1, 2),
        min_df=2,
        sublinear_tf=True,
        smooth_idf=False,
    ).fit_transform([article.text for article in articles])
    ours = model.linear._features([example.units for example in examples])
    np.testing.assert_allclose((ours @ ours.T).toarray(), (plain @ plain.T).toarray(), atol=1e-5)


def test_weights_even_out_the_labels_within_a_topic(tiny_encoder):
    articles = [replace(a, meta={"topic": n % 2 if n < 400 else n // 2 % 2}) for n, a in enumerate(toned(800))]
    weights = balanced(examples_of(articles, tiny_encoder, SMALL))
    calm, angry = (weights[side::2][[a.meta["topic"] == 0 for a in articles[side::2]]].sum() for side in (0, 1))
    assert calm / angry == pytest.approx(1, abs=0.02)  # by count it is 3


def test_padding_does_not_change_an_articles_vector(starter, demo):
    model = starter.leaning
    units = [example.units for example in examples_of(demo, starter.encoder, model.settings)]
    alone = torch.cat([model.structure(*model.encode_units([article])).vector for article in units])
    torch.testing.assert_close(model.structure(*model.encode_units(units)).vector, alone, atol=1e-5, rtol=1e-4)


def test_the_starter_gives_units_a_tree_and_a_leaning(starter, demo):
    made = starter.analyze(demo[2])
    units = list(map(demo[2].quote, made.edus))
    assert {"The strike began", "when talks over night shifts collapsed.", "because commuters stayed home."} < set(
        units
    )
    assert "".join("".join(units).split()) == "".join(demo[2].text.split())
    assert len(made.tree) == len(units)
    assert is_tree(made.tree)
    assert list(made.leaning) == ["left", "center", "right"]
    assert sum(made.leaning.values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("text", ["…", "Taxes are theft."])
def test_a_short_text_says_so(starter, text):
    made = starter.analyze(document(text))
    assert (made.leaning, made.tree) == (None, [-1])
    assert "too short" in made.leaning_note


def test_a_very_long_article_becomes_several_trees(starter, demo, monkeypatch):
    monkeypatch.setattr(predict, "LARGEST_TREE", 8)
    made = starter.analyze(demo[0])
    assert made.tree.count(-1) == -(-len(made.edus) // 8) > 1
    assert all(abs(head - unit) < 8 for unit, head in enumerate(made.tree) if head >= 0)


@pytest.mark.parametrize("masthead", MASTHEADS)
def test_a_masthead_barely_moves_the_starter(starter, demo, masthead):
    text = "\n\n".join(article.text for article in demo)
    plain, marked = (starter.analyze(document(version)).leaning for version in (text, MASTHEADS[masthead](text)))
    assert marked == pytest.approx(plain, abs=0.04)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("President Donald J. Trump said Sunday", "Mr. Trump said on Sunday"),
        ("Sen. Mitch McConnell, R-Ky., told reporters", "Senator McConnell stated to reporters"),
        ("on Nov. 3, 2020, at 9 a.m. ET", "last Tuesday morning, 3rd November"),
        ("The U.S. defense program's center", "the United States' Defence Programme’s centre"),
        ("health care and re-election front-runners", "healthcare and reelection frontrunners"),
        ("criticized the neighbors who traveled", "criticised the neighbours that travelled"),
        ("$3 billion, or 12%, isn't “free” — GOP", 'three bn dollars, or twelve per cent, is not "free" - Republican'),
    ],
)
def test_two_house_styles_read_alike(one, other):
    assert [form for _, form in content_words(one)] == [form for _, form in content_words(other)]


def test_what_is_said_of_whom_is_kept():
    words = content_words("Mr. Obama's reckless plan won't help illegal aliens, Republicans said on Monday.")
    assert " ".join(form for _, form in words) == "obama reckless plan not help illegal aliens republicans said"


REPORT = (
    "President Trump said Sunday that he won't sign the health care bill before Nov. 3, 2020. Sen. Mitch McConnell, "
    "R-Ky., criticized the defense program, which costs $3 billion, or 12 percent of the U.S. labor budget. “It's a "
    "bad deal for our neighbors,” Pelosi said Monday. Trump told reporters — two of them from Texas — that Obama "
    "didn't favor the plan. The governor of Ohio, a Democrat, organized five meetings with teachers on Friday. "
    "Biden said that schools and hospitals need the money before winter, and unions promised to campaign for it."
)


@pytest.mark.parametrize("restyling", RESTYLINGS)
def test_a_restyling_barely_moves_the_starter(starter, restyling):
    plain, restyled = (starter.analyze(document(text)).leaning for text in (REPORT, RESTYLINGS[restyling](REPORT)))
    assert restyled["right"] - restyled["left"] == pytest.approx(plain["right"] - plain["left"], abs=0.05)


def test_the_starter_goes_by_who_is_blamed_and_admits_doubt(starter):
    attack = "The reckless {0} lied again, and their {1} agenda will hurt families. {2} has failed this country. " * 4
    from_the_right = starter.analyze(document(attack.format("Democrats", "leftist, socialist", "Obama")))
    from_the_left = starter.analyze(document(attack.format("Republicans", "racist, far-right", "Trump")))
    assert (from_the_right.likeliest_leaning, from_the_left.likeliest_leaning) == ("right", "left")
    for made in (from_the_right, from_the_left, starter.analyze(document(REPORT))):
        assert made.leaning_note == (None if is_clear(made.leaning.values()) else NO_CLEAR_LEANING)


@pytest.mark.parametrize(
    ("chances", "clear"),
    [([0.2, 0.55, 0.25], True), ([0.45, 0.3, 0.25], False), ([0.52, 0.45, 0.03], False), ([0.45, 0.55], False)],
)
def test_a_leaning_is_clear_only_if_likelier_than_not_and_well_ahead(chances, clear):
    assert is_clear(chances) == clear


def test_labels_on_units_reach_the_units(tiny_encoder):
    examples = examples_of(toned(48), tiny_encoder, SMALL)
    examples = [dataclasses.replace(e, unit_labels=np.diff(e.units.words.bounds).clip(max=3) // 3) for e in examples]
    schedule = Schedule(epochs=12, rate=0.01)
    model = new_leaning_model(SMALL, examples, schedule)
    train_leaning(model, examples, [], schedule, Run())
    logits = model.unit_classifier(model.structure(*model.encode_units([examples[2].units])).units[0])
    assert logits.argmax(1).tolist() == examples[2].unit_labels.tolist()
    assert set(examples[2].unit_labels) == {0, 1}


def test_many_leanings_overrule_the_starter_and_the_version_reloads(starter, demo, tmp_path):
    """The project goes by a word that the starter has never met."""
    sentences, random = (
        [article.quote(span) for article in demo for span in article.sentences],
        np.random.default_rng(0),
    )
    signs = {"left": "Zorblat", "center": "Quimby", "right": "Vexmoor"}

    def article(label):
        text = " ".join([*random.choice(sentences, 5), *[f"{signs[label]} met {signs[label]}."] * 3])
        return document(text, labels=Labels(leaning=label))

    train, test = ([article(label) for label in [*signs] * count] for count in (12, 4))
    retrain(train, starter, Codebook(leaning_labels=list(signs)), "quick", "test", Run())[0].save(tmp_path / "model")
    before, after = (
        np.mean([bundle.analyze(one).likeliest_leaning == one.labels.leaning for one in test])
        for bundle in (starter, Bundle.load(tmp_path / "model"))
    )
    assert before <= 0.5 < 0.8 < after


def test_corrected_leanings_move_the_starter_and_other_labels_get_a_new_model(starter, demo):
    before = starter.analyze(demo[0]).leaning
    demo[0].labels = Labels(leaning=min(before, key=before.get))
    bundle, _ = retrain(demo[:1], starter, Codebook(leaning_labels=list(before)), "quick", "test", Run())
    assert bundle.analyze(demo[0]).leaning[demo[0].labels.leaning] > min(before.values())
    assert bundle.analyze(demo[3]).leaning == pytest.approx(starter.analyze(demo[3]).leaning, abs=0.03)

    for article, tone in zip(demo, ["calm", "angry"] * 3, strict=True):
        article.labels = Labels(leaning=tone)
    bundle, [*_, measure] = retrain(demo, starter, Codebook(leaning_labels=list(TONES)), "quick", "test", Run())
    assert list(bundle.analyze(demo[0]).leaning) == list(TONES)
    assert (measure.name, measure.value, measure.before) == ("Leaning labels learnt", 1, None)


def test_an_outlets_recurring_lines_are_not_trained_on():
    articles = [document(f"Ferry {'x' * n} left. Story {n} continues below.", source="Courier") for n in range(1, 5)]
    assert [len(article.sentences) for article in without_furniture(articles)] == [1] * 4
    assert without_furniture(articles[:3]) == articles[:3]


def test_validation_outlets_are_never_trained_on(tiny_encoder):
    articles = [replace(article, source=f"Outlet {number % 16}") for number, article in enumerate(toned(64))]
    train, validation = unseen_outlets(examples_of(articles, tiny_encoder, SMALL), 3)
    assert {example.outlet for example in train}.isdisjoint(example.outlet for example in validation)
    assert (len(train), len(validation), {example.label for example in validation}) == (48, 12, set(TONES))


@pytest.mark.parametrize(
    ("source", "url", "text", "hidden"),
    [
        ("CNN (Web News)", "", "(CNN) He told CNN's desk.", "(███) He told ███'s desk."),
        ("Fox Online News", "http://www.foxnews.com/a", "FOX NEWS, foxnews.com, a fox", "████████, ███████.com, a fox"),
        ("The Hill", "https://thehill.com/a", "The Hill ran up the hill.", "████████ ran up the hill."),
        ("The New York Times", "", "The Times, NYT, many times", "The █████, ███, many times"),
        ("C++ (daily)", "http://[bad", "C++ said so.", "███ said so."),
        ("", "", "Nothing here.", "Nothing here."),
    ],
)
def test_an_outlets_own_name_is_blacked_out(source, url, text, hidden):
    assert hide_outlet(Document(text=text, source=source, url=url), text) == hidden


def test_the_model_reads_neither_other_outlets_names_nor_calls_to_subscribe():
    article = document("(CNN) Voters sign up today. Sign up for our newsletter.")
    assert hide_masthead(article) == "(███) Voters sign up today. " + 27 * "█"


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_accuracy_and_macro_f1(rows):
    predicted, gold = np.array(rows).T
    expected = [100 * accuracy_score(gold, predicted), 100 * f1_score(gold, predicted, average="macro")]
    assert list(accuracy_row("", predicted, gold).measured.values()) == pytest.approx(expected, abs=0.006)

"""What a flag found."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.names import Names
from slantlab_ml.bias.reasons.predict import _SHARE_OF_THE_PEAK, _likeliest_words, reasons_for
from slantlab_ml.bias.reasons.train import train_reasons
from slantlab_ml.checks import check_document
from slantlab_ml.corpora.model_labelled.bias import ratings
from slantlab_ml.document import BiasedSpan, Labels, Reason, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.evaluation.reasons import cases_of, reason_row
from slantlab_ml.presets import QUICK
from slantlab_ml.training.head import new_head
from slantlab_ml.training.loop import Run
from slantlab_ml.training.schedule import Schedule
from tests.samples import document


def test_mentions_of_one_name_go_together_and_ordinary_words_are_no_names():
    article = document(
        "The Republicans met Mayor Ann O'Neill on Monday. Talks failed, and O'Neill blamed the GOP for the talks. "
        "But O'Neill's aides praised the Harbour Act."
    )
    names = Names.of(article)
    assert list(map(article.quote, names.shown)) == ["Republicans", "O'Neill", "Harbour Act"]
    assert names.name_of.tolist() == [0, 1, 1, 0, 1, 2]


def test_the_starter_says_what_it_found_in_each_flagged_sentence(starter):
    article = document(
        "Senator Marlow presented a tax bill on Monday. The vote is set for June. "
        "Marlow ranted about the plan for an hour. "
        '"Senator Marlow is a liar who has betrayed every family in this state," a rival said.',
        title="Marlow presents tax bill",
    )
    article.prediction = made = starter.analyze(article)
    check_document(article)
    assert (
        [article.sentence_at(reason.start) for reason in made.reasons] == np.flatnonzero(made.flags).tolist() == [2, 3]
    )
    ranted, quoted = made.reasons
    assert (ranted.type, ranted.polarity, article.quote(ranted)) == ("lexical", "negative", "ranted")
    assert (quoted.polarity, article.quote(quoted.target).split()[-1]) == ("negative", "Marlow")


@pytest.mark.parametrize("text", ["…", "they lied, the crooks.", "Ünal 😀 lied."])
def test_a_text_without_names_or_words_still_gets_a_valid_reason(starter, text):
    [reason] = reasons_for(starter.bias, starter.encoder.read(document(text)), [0])
    assert 0 <= reason.start < reason.end <= len(text)


def test_a_reason_outside_the_text_is_refused(starter):
    article = document("They lied.")
    article.prediction = replace(starter.analyze(article), reasons=[Reason(0, 4, "lexical", "negative", Span(5, 99))])
    with pytest.raises(SlantlabError, match="the target from 5 to 99"):
        check_document(article)


@given(st.permutations([0.05, 0.11, 0.23, 0.47, 0.6, 0.97]))
def test_the_words_are_the_best_of_all_runs(tiny_encoder, chances):
    passage = tiny_encoder.read(document("one two three four five six"))
    gains = np.array(chances) - _SHARE_OF_THE_PEAK * max(chances)
    first, stop = max(itertools.combinations(range(7), 2), key=lambda run: gains[slice(*run)].sum())
    found = _likeliest_words(passage, 0, np.array(chances, dtype=np.float32))
    assert passage.document.quote(found).split() == passage.document.text.split()[first:stop]


def test_reasons_are_learnt_from_marked_spans(tiny_encoder):
    def marked(first, second, verb, kind, polarity):
        text = f"Mayor {first} met {second}. Then {first} {verb} a lot."
        span = BiasedSpan(text.index(verb), text.index(verb) + len(verb), kind, f"Ann {first}", polarity)
        return tiny_encoder.read(document(text, labels=Labels(bias=[False, True], biased_spans=[span])))

    passages = [
        marked(*names, *mark)
        for names in itertools.permutations(["Smith", "Jones", "Brown"], 2)
        for mark in (("lied", "lexical", "negative"), ("donated", "informational", "positive"))
    ]
    model = new_head(lambda: BiasModel(tiny_encoder, QUICK.bias), passages, 0)
    train_reasons(model, passages, Schedule(epochs=40, batch=4, rate=0.01), Run())
    assert set(reason_row("", cases_of(model, passages)).measured.values()) == {100}


def test_the_scores_of_reasons_on_a_case_worked_by_hand():
    article = document("Smith lied to Jones today.")
    lied = BiasedSpan(6, 10, "lexical", "Ann Smith", "negative")
    said = [
        Reason(6, 10, "lexical", "negative", Span(0, 5)),
        Reason(6, 18, "informational", "negative", Span(14, 19)),
        Reason(20, 25, "lexical", "positive", None),
        Reason(6, 10, "lexical", "negative", None),
    ]
    figures = reason_row("", [(article, [lied], reason) for reason in said]).measured
    assert [figures[name] for name in ("Type right", "Words F1", "Target named", "Target right")] == [75, 62.5, 50, 50]


def test_the_model_labelled_ratings_are_whole():
    labelled = ratings()
    assert len({rating.id for rating in labelled}) == len(labelled)
    for rating in labelled:
        assert {len(rating.digits), len(rating.polarity), len(rating.sides)} - {0} == {len(rating.sentences)}
        assert all(0 <= start < end <= rating.sentence_spans()[-1].end for start, end in rating.loaded)

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ms. Tern met Sen. Gull, D-N.Y., in the U.S. capital.", "She left."],
        ["“We lost.", "We will try again,” he said.", "“Who pays?” she asked."],
        ["They chose plan B\u00a0.", "It failed."],
        ['He said, "It is over."', "Nobody 😀 agreed."],
    ],
)
def test_news_sentences(sentences):
    text = " ".join(sentences)
    assert [text[span.start : span.end] for span in split_sentences(text)] == sentences


def test_a_line_break_ends_a_sentence_unless_the_text_is_wrapped():
    assert len(split_sentences("ADVERTISEMENT\nThe council met\nMore news")) == 3
    wrapped = (
        "The council of the small harbour town met on Tuesday and then\n"
        "voted to sell the old ferry yard to a firm from the town of\n"
        "Ansley. It rained."
    )
    assert [wrapped[span.end - 7 : span.end] for span in split_sentences(wrapped)] == ["Ansley.", "rained."]


@given(st.text("aAB .!?\"“”'\n\r\x85\u00a0\u2028\x0c😀é", max_size=80))
def test_sentences_cover_every_visible_character_once(text):
    spans = split_sentences(text)
    assert all(text[span.start : span.end].strip() == text[span.start : span.end] != "" for span in spans)
    assert all(earlier.end <= later.start for earlier, later in pairwise(spans))
    assert "".join("".join(text[span.start : span.end] for span in spans).split()) == "".join(text.split())

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.document import Document
from slantlab_ml.errors import SlantlabError
from slantlab_ml.explain.bias import explain_bias
from slantlab_ml.explain.leaning import explain_leaning
from slantlab_ml.languages import code_for, detected, direction_of, language_of
from slantlab_ml.quotations import quotations
from slantlab_ml.sentences import split_sentences
from tests.languages import ARABIC, GERMAN
from tests.samples import TEXT

SENTENCES = {
    "de": ["Am 3. Oktober kam Dr. Müller z. B. in die 2. Runde.", "Er rief: „Das geht nicht.", "Nie.“", "»Doch.«"],
    "fr": ["M. Dupont a dit : « Non.", "Jamais. »", "« Pourquoi ? » demande-t-il.", "L'État a cédé."],
    "es": ["El Sr. Pérez llegó.", "¿Por qué?", "¡Nadie lo sabe!"],
    "ar": ["قال الوزير إن الأمر انتهى.", "هل هذا صحيح؟", "نعم."],
    "hi": ["वह आया।", "वह गया।"],
    "zh": ["今天下雨。", "他说：“不行。", "我不去。”", "我们走了！"],
    "ja": ["今日は雨です。", "彼は「だめだ。」と言った。", "次です。"],
}


@pytest.mark.parametrize("language", SENTENCES)
def test_sentences_are_split_by_their_language(language):
    text = ("" if language in ("zh", "ja") else " ").join(SENTENCES[language])
    assert [text[span.start : span.end] for span in split_sentences(text, language)] == SENTENCES[language]


@given(st.text("aA3 .!?\n„“«»。」今؟"), st.sampled_from([*SENTENCES, "xx"]))
def test_no_letter_is_lost_or_repeated(text, language):
    sentences = [text[span.start : span.end] for span in split_sentences(text, language)]
    assert all(sentence == sentence.strip() != "" for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "quoted", ["„Das geht nicht“", "»Nein«", "« Non. Jamais. »", "«Нет»", "「だめだ。」", "“No”", '"No"']
)
def test_quotations_are_found_by_each_languages_marks(quoted):
    text = f"Home » News. X {quoted} Y."
    assert [text[span.start : span.end] for span in quotations(text)] == [quoted]


def test_a_language_is_told_from_the_text_or_left_open(demo):
    assert [detected(text) for text in (GERMAN, ARABIC, TEXT, "Trump, Merkel", "12 34")] == [
        "de",
        "ar",
        "en",
        None,
        None,
    ]
    assert {language_of(article.quote(span)) for article in demo for span in article.sentences} == {"en"}
    assert [language_of(text, "de-AT") for text in ("Ja.", demo[0].text)] == ["de", "en"]
    assert list(map(direction_of, (ARABIC, GERMAN, ""))) == ["rtl", "ltr", "ltr"]
    assert list(map(code_for, ("DE", "German", "de_AT", "deu", "no"))) == ["de", "de", "de-AT", "de", "no"]


def test_the_starter_says_why_it_is_silent(starter):
    article = Document(text=GERMAN * 3, sentences=split_sentences(GERMAN * 3, "de"))
    made = starter.analyze(article)
    assert (made.bias, made.events, made.leaning) == ([], [], None)
    assert (
        made.note
        == made.leaning_note
        == "The starter's models know only English, and this article seems to be in German."
    )
    assert explain_leaning(starter, article, "edus").note == made.note
    with pytest.raises(SlantlabError, match="German"):
        explain_bias(starter, article, 0)

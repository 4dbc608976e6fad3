import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slantlab_ml.document import Document
from slantlab_ml.study.masking import for_display, mask_outlet


@pytest.mark.parametrize(
    ("source", "url", "text"),
    [
        ("HuffPost", "", "He told the [Huffington Post], or [HuffPo], at the post office."),
        ("HPO", "https://www.huffingtonpost.com/a", "Follow [HuffPost] at [huffingtonpost].com."),
        ("The Huffington Post", "", "Asked by [HuffPost], she left."),
        ("Fox News", "", "Follow her @[brookefoxnews], #[FoxNewsSunday] or @[Anna_Fox], but not @foxhunters."),
        ("Fox News", "", "Vicente Fox spoke. Fox said so, and Mr. Fox told [Fox] and [Fox News] of a fox."),
        ("fox", "", "On [Fox & Friends], a [Fox] host said so. Watch [Fox] tonight."),
        ("The Hill", "", "On Capitol Hill, Anita Hill told [The Hill] so. @HillaryClinton did not."),
        ("nyt", "", "The [New York Times] wrote to the [Times] from Times Square, many times."),
        ("Vice", "", "The Vice President spoke to [Vice News]."),
        ("Bloomberg", "", "([Bloomberg]) Michael Bloomberg ran. Bloomberg lost."),
        ("CNN (Web News)", "", "([CNN]) Write to @[danacnn] or @[CNNPolitics]."),
        ("Associated Press", "", "([AP]) @apple and @[AP_Jo] saw it."),
        ("Harbour Courier", "", "Senior [Harbour Courier] staff, such as @[jo_harbourcourier], told the [Courier]."),
        ("HuffPost UK", "", "The [Huffington Post] is at twitter.com/[HuffPostPol] and on [HuffPostLive]."),
        ("Fox News", "", "VICENTE FOX spoke. Vicente\u00a0Fox left. WATCH [FOX] NOW."),
        ("", "", "Nothing @here."),
    ],
)
def test_only_the_outlet_is_masked_and_no_mask_shows_its_length(source, url, text):
    plain = text.replace("[", "").replace("]", "")
    masked = mask_outlet(Document(text=plain, source=source, url=url), plain)
    assert for_display(masked) == re.sub(r"\[.*?\]", "████", text)
    assert (len(masked), "██" in masked) == (len(plain), False)


def test_a_headlines_capitals_make_no_first_name_and_a_renamed_outlet_stays_hidden():
    article = Document(text="Vicente Fox spoke.", source="Harbour Media", meta={"source_as_imported": "Fox News"})
    titles = [for_display(mask_outlet(article, title)) for title in ("Mayor Slams Fox Over Poll", "Vicente Fox Speaks")]
    assert titles == ["Mayor Slams ████ Over Poll", "Vicente Fox Speaks"]


@given(st.text(max_size=12), st.lists(st.sampled_from(["Fox", "News", " ", "@", "The ", "Mr. ", "(", "é", "\n"])))
def test_offsets_hold_whatever_the_source_is(source, words):
    text = "".join(words)
    for name in (source, "Fox News"):
        masked = mask_outlet(Document(text=text, source=name), text)
        assert all(after in (before, "█", "\u2060") for before, after in zip(text, masked, strict=True))

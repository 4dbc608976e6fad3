"""Rewrites of a news article into other house styles that leave its content and framing alone."""

import re
from collections.abc import Callable
from functools import reduce

Rewrite = Callable[[str], str]


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.strip().split("=") for pair in pairs.split(","))


MEN = """Donald Trump, Barack Obama, Joe Biden, Mitt Romney, Bernie Sanders, Mike Pence, Mitch McConnell, John Boehner,
    Paul Ryan, Ted Cruz, Marco Rubio, John McCain, Chuck Schumer, Harry Reid, Robert Mueller, James Comey, John Kerry"""
WOMEN = "Hillary Clinton, Nancy Pelosi, Elizabeth Warren, Kamala Harris, Ilhan Omar, Susan Collins, Dianne Feinstein"
PEOPLE = [(title, *name.split()) for title, names in (("Mr.", MEN), ("Ms.", WOMEN)) for name in names.split(",")]
JOBS = _table("Sen.=Senator, Rep.=Representative, Gov.=Governor, Gen.=General, Lt.=Lieutenant, Sens.=Senators")
MONTHS = _table("Jan.=January, Feb.=February, Aug.=August, Sept.=September, Oct.=October, Nov.=November, Dec.=December")
STATES = _table("""Ala.=Alabama, Ariz.=Arizona, Calif.=California, Colo.=Colorado, Conn.=Connecticut, Fla.=Florida,
    Ga.=Georgia, Ill.=Illinois, Ky.=Kentucky, La.=Louisiana, Md.=Maryland, Mass.=Massachusetts, Mich.=Michigan,
    Minn.=Minnesota, Nev.=Nevada, N.J.=New Jersey, N.Y.=New York, N.C.=North Carolina, Pa.=Pennsylvania, Vt.=Vermont,
    S.C.=South Carolina, Tenn.=Tennessee, Va.=Virginia, Wis.=Wisconsin, Texas=Texas, Ohio=Ohio, Iowa=Iowa, Utah=Utah""")
PARTIES = _table("D=Democrat, R=Republican, I=independent")
BRITISH = _table("""labor=labour, favor=favour, honor=honour, color=colour, neighbor=neighbour, behavior=behaviour,
    rumor=rumour, center=centre, defense=defence, offense=offence, program=programme, traveled=travelled,
    canceled=cancelled, skeptical=sceptical, toward=towards, organization=organisation, criticized=criticised,
    recognize=recognise, recognized=recognised, apologized=apologised, emphasized=emphasised, authorized=authorised""")
COMPOUNDS = _table("""health care=healthcare, re-election=reelection, front-runner=frontrunner, e-mail=email,
    work force=workforce, Web site=website, fund-raising=fundraising, fund-raiser=fundraiser, pre-existing=preexisting,
    long-standing=longstanding, bi-partisan=bipartisan, mid-term=midterm, policy maker=policymaker""")
CONTRACTIONS = _table("""don't=do not, doesn't=does not, didn't=did not, isn't=is not, aren't=are not, wasn't=was not,
    won't=will not, can't=cannot, hasn't=has not, haven't=have not, wouldn't=would not, couldn't=could not""")
NUMBERS = _table("two=2, three=3, four=4, five=5, six=6, seven=7, eight=8, nine=9")
DAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b(?!['’])"
MONTH = "|".join([*MONTHS.values(), "March", "April", "May", "June", "July"])
VERB = "(?:said|announced|wrote|tweeted|reported|released|voted|met|spoke|added|reporters|statement|interview)"
COURTESY = r"\b(?:Mr|Mrs|Ms)\.? "
QUOTATION = re.compile(r"""([“"][^“”"\n]*(?:[”"]|$))""", re.MULTILINE)


def _sub(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Rewrite:
    return lambda text: re.sub(pattern, replacement, text)


def _swap(table: dict[str, str], after: str = r"(?!\w)") -> Rewrite:
    return _sub(rf"\b(?:{'|'.join(map(re.escape, table))}){after}", lambda match: table[match[0]])


def _chain(*rewrites: Rewrite) -> Rewrite:
    return lambda text: reduce(lambda draft, rewrite: rewrite(draft), rewrites, text)


def _unquoted(*rewrites: Rewrite) -> Rewrite:
    """Rewrite only outside quotations: a desk respells a speaker's words but does not change them."""
    rewrite = _chain(*rewrites)
    return lambda text: "".join(part if i % 2 else rewrite(part) for i, part in enumerate(QUOTATION.split(text)))


def _rename(text: str, form: str) -> str:
    for title, first, last in PEOPLE:
        forenames = set(re.findall(rf"(?<=[a-z,] )([A-Z][a-z]+) {last}\b", text))
        namesakes = forenames - {first, "President", "Speaker", "Senator", "Secretary", "Mr", "Mrs", "Ms"}
        if namesakes or not re.search(rf"\b(?:{first}|President) {last}\b", text):
            continue
        # Skips "the Trump campaign" and "Trump Tower", and any name that already has a forename or a job title.
        mention = rf"(\b(?:[A-Z][\w.]*|[Tt]he|an?) )?(?<![\w-]){last}\b(?!-| [A-Z]| administration| campaign)"
        name = form.format(title=title, first=first, last=last)
        text = _unquoted(_rename_mentions(mention, name))(text)
    return text


def _rename_mentions(mention: str, name: str) -> Rewrite:
    def rename(match: re.Match[str]) -> str:
        before = match[1] or ""
        if re.fullmatch(COURTESY, before):
            return name
        if re.fullmatch(r"|(?:But|And|When|While|If|As|After|[A-Z][a-z]{4,}\.) ", before):
            return before + name
        return match[0]

    return _sub(mention, rename)


def courtesy_titles(text: str) -> str:
    return _rename(text, "{title} {last}")


def full_names(text: str) -> str:
    return _rename(text, "{first} {last}")


def _party_tag(match: re.Match[str]) -> str:
    ends_sentence = match["state"].endswith(".") and re.match(r"\n|$| [A-Z]", match.string[match.end() :])
    closing = "." if ends_sentence else "," if match["close"] else ""
    return f", {PARTIES[match['party']]} of {STATES[match['state']]}{closing}"


_STATE = "|".join(map(re.escape, STATES))
bare_surnames = _unquoted(_sub(rf"(?<!Mr\. and ){COURTESY}(?!and |President|Speaker)", ""))
titles_and_parties_spelt_out = _chain(
    _swap(JOBS, after=r"(?= [A-Z])"),
    _sub(rf"(?:,| ?\() ?(?P<party>[DRI])-(?P<state>{_STATE})(?P<close>\),?(?= [a-z])|(?=[^\w)]|$))", _party_tag),
)
wire_abbreviations = _unquoted(
    _swap({full: short for short, full in JOBS.items()}, after=r"(?<!Attorney General)(?= [A-Z][a-z]+ [A-Z])"),
    _swap({full: short for short, full in MONTHS.items()}, after=r"(?= \d{1,2}\b)"),
    _sub(r"(?<=[Tt]he )United States\b\.?", "U.S."),
    _sub(rf"\b({VERB}) on ({DAY})", r"\1 \2"),
)
british_dates = _chain(
    _unquoted(_sub(rf"\b({VERB}) ({DAY})", r"\1 on \2")),
    _swap(MONTHS, after=r"(?= \d)"),
    _sub(rf"\b({MONTH}) (\d{{1,2}})(?:st|nd|rd|th)?\b(?!-)(?:,( \d{{4}}))?", r"\2 \1\3"),
)
british_spelling = _chain(_swap(BRITISH, after=r"(?=s?\b)"), _sub(r"\b(Mr|Mrs|Ms|Dr)\.", r"\1"))
figures_and_symbols = _chain(
    _sub(r"(?<=\d) per ?cent\b", "%"),
    _sub(r"(\$[\d.,]+) (m|b|tr)illion\b", lambda match: match[1] + {"m": "m", "b": "bn", "tr": "tn"}[match[2]]),
    _swap(NUMBERS, after=r"(?= (?:year|month|week|day|hour|point|vote|seat|state)s\b)"),
)
plain_punctuation = _chain(
    _sub(r",([”\"])(?= )", r"\1,"),
    _sub(r"[“”‘’\"]", "'"),
    _sub(r" ?(?:—|--) ?", " - "),
    _sub(r"\b(?:U\.[SN]|F\.B\.I|C\.I\.A|G\.O\.P)(?:\.(?=,| [a-z])|(?=\.\n))", lambda match: match[0].replace(".", "")),
)
closed_compounds = _swap(COMPOUNDS, after=r"(?=s?\b)")
no_contractions = _unquoted(_swap(CONTRACTIONS | {word.replace("'", "’"): full for word, full in CONTRACTIONS.items()}))
verb_first_attribution = _sub(r"(,[”\"]) ((?:[A-Z][\w.-]+ ){0,2}[A-Z][\w-]+) (said|added|wrote)(?=[.,])", r"\1 \3 \2")
british_desk = _chain(courtesy_titles, titles_and_parties_spelt_out, british_dates, british_spelling, plain_punctuation)

RESTYLINGS: dict[str, Callable[[str], str]] = {
    "courtesy titles": courtesy_titles,
    "bare surnames": bare_surnames,
    "full names": full_names,
    "titles and parties spelt out": titles_and_parties_spelt_out,
    "wire abbreviations": wire_abbreviations,
    "British dates": british_dates,
    "British spelling": british_spelling,
    "figures and symbols": figures_and_symbols,
    "plain punctuation": plain_punctuation,
    "closed compounds": closed_compounds,
    "no contractions": no_contractions,
    "verb-first attribution": verb_first_attribution,
    "British desk": british_desk,
}

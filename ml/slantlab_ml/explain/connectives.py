"""English words and phrases that tie one statement to another, or say how to take it."""

import re

_BY_SENSE = {
    "addition": "additionally, again, also, and, besides, further, furthermore, in addition, likewise, moreover, "
    "nor, plus, similarly, what is more",
    "alternative": "alternately, alternatively, either, else, instead, or, otherwise, preferably, rather",
    "contrast": "albeit, although, but, by comparison, by contrast, conversely, despite, even so, even though, "
    "however, in contrast, nevertheless, nonetheless, on the contrary, on the other hand, regardless, still, though, "
    "whereas, while, yet",
    "cause": "accordingly, as a result, because, by doing this, consequently, given that, hence, in turn, since, "
    "so, so that, thereby, therefore, thus",
    "condition": "as long as, if, provided that, unless, until",
    "example": "especially, for example, for instance, in other words, in particular, mainly, mostly, namely, "
    "notably, particularly, specifically, such as",
    "summary": "all in all, altogether, basically, essentially, generally, in conclusion, in short, in sum, "
    "in the end, overall, ultimately",
    "sequence": "after, afterward, afterwards, already, before, by then, currently, earlier, eventually, finally, "
    "first, firstly, gradually, immediately, in the meantime, initially, lastly, lately, later, meantime, meanwhile, "
    "next, now, once, originally, presently, previously, recently, second, secondly, simultaneously, soon, "
    "subsequently, suddenly, then, thereafter, third, thirdly, when",
    "frequency": "frequently, historically, increasingly, normally, occasionally, often, sometimes, traditionally, "
    "typically, usually",
    "certainty": "absolutely, actually, admittedly, apparently, arguably, certainly, clearly, evidently, in fact, "
    "indeed, inevitably, maybe, naturally, obviously, of course, perhaps, presumably, probably, really, "
    "realistically, reportedly, supposedly, surely, technically, theoretically, truly, undoubtedly",
    "attitude": "amazingly, anyway, curiously, fortunately, frankly, happily, honestly, hopefully, ideally, "
    "importantly, incidentally, interestingly, ironically, luckily, oddly, personally, remarkably, sadly, seriously, "
    "significantly, strangely, surprisingly, thankfully, truthfully, unfortunately, unsurprisingly",
}
CONNECTIVES = frozenset(phrase for phrases in _BY_SENSE.values() for phrase in phrases.split(", "))
CONNECTIVE = re.compile(
    r"\b(?:{})\b".format("|".join(p.replace(" ", r"\s+") for p in sorted(CONNECTIVES, key=len, reverse=True))),
    re.IGNORECASE,
)

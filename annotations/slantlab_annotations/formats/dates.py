"""Dates as people and programs spell them."""

import datetime
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from dateutil import parser
from dateutil.relativedelta import relativedelta

from slantlab_ml.errors import SlantlabError

_MISSING = {"", "-", "n/a", "na", "nan", "nat", "none", "null", "unknown"}
_TWO_NUMBERS_FIRST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
_EPOCHS = {"excel": datetime.date(1899, 12, 30), "r": datetime.date(1970, 1, 1), "stata": datetime.date(1960, 1, 1)}
_SURELY_EXCEL = 30_000  # in 1982 for Excel, and after 2040 for the others
_MONTHS_IN = ("en", "de", "fr", "es", "it", "nl", "pt", "sv", "da", "nb", "ru", "tr", "ca", "de_AT")
_WRITTEN = [
    re.compile(
        r"(?<!\d)(?P<day>\d{1,2})(?:\.|er|º|st|nd|rd|th)? (?:de )?(?P<month>[^\W\d]+)[.,]? (?:de )?(?P<year>\d{4})"
    ),
    re.compile(r"\b(?P<month>[^\W\d]+)\.? (?P<day>\d{1,2})(?:st|nd|rd|th)?,? (?P<year>\d{4})"),
    re.compile(r"(?P<year>\d{4}) ?[年년-] ?(?P<month>\d{1,2}) ?[月월-] ?(?P<day>\d{1,2})"),
]


def is_missing(value: object) -> bool:
    return str(value).strip().casefold() in _MISSING


def day_comes_first(values: Iterable[object]) -> bool | None:
    """How one file orders day and month, or `None` if its dates do not settle that."""
    pairs = {(int(m[1]), int(m[3])) for value in values if (m := _TWO_NUMBERS_FIRST.match(str(value).strip()))}
    day_first, month_first = (any(pair[side] > 12 for pair in pairs) for side in (0, 1))
    return day_first if day_first != month_first else None


def written_date(line: str) -> datetime.date | None:
    """The day in a line such as "Mittwoch 4. März 2026, Final Edition"."""
    for found in (found for pattern in _WRITTEN for found in pattern.finditer(line[:200])):
        with suppress(ValueError, KeyError):
            month = int(found["month"]) if found["month"].isdecimal() else _months()[found["month"].casefold()]
            return datetime.date(int(found["year"]), month, int(found["day"]))
    return None


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names  # reads its tables

    return {"sept": 9} | {
        name.casefold().rstrip("."): number
        for language in reversed(_MONTHS_IN)
        for names in (get_month_names("abbreviated", locale=language), get_month_names("wide", locale=language))
        for number, name in names.items()
    }


def is_doubtful_day_number(value: object) -> bool:
    """Excel, R and Stata each count from another day, and only a large number shows which it was."""
    number = _NUMBER.fullmatch(str(value).strip())
    return bool(number and len(number[1]) == 5 and int(number[1]) < _SURELY_EXCEL)


def parse_date(value: object, order: Callable[[], bool | None], style: str | None = None) -> datetime.date | None:
    """The calendar day as written, or `None` if it names none. `order` says whether the file puts days first."""
    text = str(value).strip()[:100]
    with suppress(ValueError):
        return datetime.datetime.fromisoformat(text).date()
    if number := _NUMBER.fullmatch(text):
        digits = number[1]
        if len(digits) == 5 or (len(digits) < 5 and style in _EPOCHS):
            return _EPOCHS.get(style or "", _EPOCHS["excel"]) + datetime.timedelta(days=int(digits))
        if len(digits) in (9, 10, 13) or (len(digits) == 12 and digits.endswith("000") and digits >= "3"):
            seconds = int(digits) // 1000 if len(digits) > 10 else int(digits)  # pandas writes milliseconds
            return datetime.datetime.fromtimestamp(seconds, datetime.UTC).date()
    day_first = False
    if numeric := _TWO_NUMBERS_FIRST.match(text):
        first, second = int(numeric[1]), int(numeric[3])
        known = order() if first != second and max(first, second) <= 12 else first > 12
        if known is None and numeric[2] != ".":
            raise SlantlabError(f"the date {text!r} could be day-first or month-first; say which, or write YYYY-MM-DD")
        day_first = known is not False
    try:
        # Parts that the text leaves out come from the default, so two defaults reveal them.
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))  # noqa: DTZ001
        )
    except (ValueError, ArithmeticError):
        return written_date(text)
    if one != other:
        return None
    is_in_the_future = one.year > datetime.datetime.now(datetime.UTC).year + 1
    return one - relativedelta(years=100) if is_in_the_future and str(one.year) not in text else one

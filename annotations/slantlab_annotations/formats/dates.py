"""Dates as people and programs spell them."""

import datetime
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from dateutil import parser

from slantlab_ml.errors import SlantlabError

_MISSING = {"", "-", "n/a", "na", "nan", "nat", "none", "null", "unknown"}
_TWO_NUMBERS_FIRST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_NUMBER = re.compile(r"(\d+)(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)


def is_missing(value: object) -> bool:
    return str(value).strip().casefold() in _MISSING


def day_comes_first(values: Iterable[object]) -> bool | None:
    """How one file orders day and month, or `None` if its dates do not settle that."""
    pairs = {(int(m[1]), int(m[3])) for value in values if (m := _TWO_NUMBERS_FIRST.match(str(value).strip()))}
    day_first, month_first = (any(pair[side] > 12 for pair in pairs) for side in (0, 1))
    return day_first if day_first != month_first else None


def parse_date(value: object, order: Callable[[], bool | None]) -> datetime.date | None:
    """The calendar day as written, or `None` if it names none. `order` says whether the file puts days first."""
    text = str(value).strip()[:100]
    with suppress(ValueError):
        return datetime.datetime.fromisoformat(text).date()
    if number := _NUMBER.fullmatch(text):
        digits = number[1]
        if len(digits) == 5:
            return _SPREADSHEET_EPOCH + datetime.timedelta(days=int(digits))
        if len(digits) in (9, 10, 13):
            seconds = int(digits[:10])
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
        return None
    return one if one == other else None

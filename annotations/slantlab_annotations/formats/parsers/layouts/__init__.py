"""How the news archives lay many articles out in one text, whatever kind of file it came in."""

from collections.abc import Callable, Iterator

from slantlab_annotations.formats.parsers.layouts import factiva, nexis, proquest
from slantlab_annotations.formats.parsers.layouts.cutting import Lines, Placed

Layout = Callable[[Lines], Placed]


def layout_of(lines: Callable[[], Iterator[str]]) -> Layout | None:
    """ProQuest comes first, since it may number its articles as Nexis does."""
    if proquest.recognises(lines()):
        return proquest.articles_in
    if nexis.is_numbered(lines()):
        return nexis.numbered_articles
    if nexis.has_ends(lines()):
        return nexis.ended_articles
    return factiva.articles_in if factiva.recognises(lines()) else None

"""Which of a file's articles the project has already."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from django.db import connection
from django.db.models import Exists, OuterRef

from slantlab_annotations.articles.models import Alias, Article
from slantlab_annotations.formats.dates import is_missing
from slantlab_annotations.formats.markup import without_markup
from slantlab_annotations.formats.reading import Reading
from slantlab_annotations.formats.records import identity
from slantlab_annotations.projects.models import Project
from slantlab_ml.document import FIRST_SOURCE, Document

_AT_ONCE = 500
_WORDING = "w"  # begins the key of a wording; an identity is hexadecimal
_NOT_ASCII_LETTERS, _NOT_LETTERS = re.compile(r"[^A-Za-z0-9]+"), re.compile(r"[\W_]+")


class Repeats:
    """An article is known by its identity, or by the one that a correction gave it.

    An earlier release may have read its file otherwise, and a table of sentences does not hold its very text. Those
    are known by their wording, if nothing else about them differs.
    """

    def __init__(self, project: Project, reading: Reading) -> None:
        self.project, self.reading = project, reading
        self._has_earlier_readings = _index_earlier_readings(project)
        self._has_aliases = project.aliases.exists()
        self._matched: dict[int, str] = {}  # each article stands for one identity, since a paper may print a text twice

    def identities_of(self, documents: Sequence[Document]) -> tuple[list[str], set[str]]:
        """Each one's, as it is or will be stored, and those that are stored."""
        given = list(map(identity, documents))
        stored = {key: key for key in self._stored_among(given)}
        if self._has_aliases:
            aliases = self.project.aliases.filter(key__in=set(given) - set(stored))
            stored |= dict(aliases.values_list("key", "article__identity"))
        stored |= self._by_wording({key: own for key, own in zip(given, documents, strict=True) if key not in stored})
        return [stored.get(key, key) for key in given], set(stored.values())

    def _stored_among(self, identities: list[str]) -> list[str]:
        with connection.cursor() as cursor:
            # A lookup for each, which stays fast while the planner still takes the table for empty.
            cursor.execute(
                "SELECT given FROM unnest(%s::varchar[]) given, LATERAL (SELECT FROM articles_article "
                "WHERE project_id = %s AND identity = given ORDER BY project_id, identity LIMIT 1) found",
                [identities, self.project.pk],
            )
            return [key for (key,) in cursor]

    def _by_wording(self, documents: dict[str, Document]) -> dict[str, str]:
        rebuilt = self.reading.rebuilt.intersection(document.id for document in documents.values())
        if not (rebuilt or self._has_earlier_readings):
            return {}
        wordings = {key: wording_of(document.text) for key, document in documents.items()}
        candidates = defaultdict[str, list[Article]](list)
        for alias in self.project.aliases.filter(key__in=wordings.values()).select_related("article").order_by("id"):
            candidates[alias.key].append(alias.article)
        for article in self.project.articles.filter(given_id__in=rebuilt).order_by("id") if rebuilt else ():
            candidates[wording_of(article.text)].append(article)
        found = {}
        for key, document in documents.items():
            for article in candidates[wordings[key]]:
                if _could_be(article, document) and self._matched.setdefault(article.pk, key) == key:
                    found[key] = article.identity
                    break
        return found


def wording_of(text: str) -> str:
    """The same whatever became of a text's tags, spaces and accents."""
    plain = without_markup(text)
    letters = _NOT_ASCII_LETTERS.sub("", plain)
    if 2 * len(letters) < len(plain):  # it is in another script
        letters = _NOT_LETTERS.sub("", plain)
    return _WORDING + hashlib.sha256(letters.encode()).hexdigest()[:31]


def _could_be(article: Article, document: Document) -> bool:
    """Two outlets' copies of a wire story have the same wording."""
    sources = {wording_of(str(own).casefold()) for own in (article.source, article.meta.get(FIRST_SOURCE, ""))}
    has_its_source = is_missing(article.source) or wording_of(document.source.casefold()) in sources
    has_its_url = is_missing(article.url) or article.url == document.url
    then, now = (day and (day.year % 100, day.month, day.day) for day in (article.date, document.date))
    return has_its_source and has_its_url and (not then or then == now)


def _index_earlier_readings(project: Project) -> bool:
    """Once, at the first import after an upgrade. Returns whether the project has any."""
    if not (imports := list(project.imports.filter(is_traced=False).values_list("pk", flat=True))):
        return False
    is_indexed = Exists(Alias.objects.filter(article=OuterRef("pk"), key__startswith=_WORDING))
    articles = project.articles.filter(~is_indexed, batch__in=imports).iterator(_AT_ONCE)
    while batch := list(islice(articles, _AT_ONCE)):
        aliases = [
            Alias(project=project, article=article, key=key)
            for article in batch
            for key in {wording_of(article.text), identity(article.document())} - {article.identity}
        ]
        Alias.objects.bulk_create(aliases, ignore_conflicts=True)
    return True

"""The index of articles' words, and the searches that it answers."""

import re
import unicodedata
from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

import regex
from django.contrib.postgres.search import SearchQuery
from django.db import connection, transaction
from django.db.models import BooleanField, Exists, F, Func, OuterRef, Q, QuerySet

from slantlab_annotations.articles.models import Article, SearchEntry
from slantlab_annotations.http import ConflictError
from slantlab_annotations.projects.models import Project
from slantlab_ml.languages import without_region

# PostgreSQL's stemmers. Our configurations keep the stop words: "against" and "WHO" matter in news.
_STEMMERS = {
    "ar": "arabic",
    "ca": "catalan",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "es": "spanish",
    "eu": "basque",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nb": "norwegian",
    "ne": "nepali",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
    "yi": "yiddish",
}
CONFIGS = sorted({f"slantlab_{stemmer}" for stemmer in _STEMMERS.values()})
AT_ONCE = 500
_SEARCHED = 200_000  # characters of an article; PostgreSQL's index entry has a limit
# An entry keeps only the first 255 places of a word, so a long article's phrases are checked in overlapping passages.
_PASSAGE, _OVERLAP = 2000, 250  # words
_INDEXED_WHILE_WAITING = 2000  # articles
# In a script without spaces each letter is a word, and what someone types is looked for as a phrase.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+|[{_UNSPACED}]", regex.VERSION1)
_OPTIONAL_MARKS = re.compile("[\u0307\u0591-\u05bd\u0640\u064b-\u0652]")  # as of vowels in Hebrew and Arabic
# The Arabic stemmer cuts some words differently with and without their article, so that goes first.
_ARABIC_ARTICLE = regex.compile(r"\b(?:[وفبك]?ال|لل)(?=\p{Arabic}{3})")
_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"'))
_TERM = re.compile(r'(-?)("[^"]*"?|[^\s"]+)')


class _InAnyPassage(Func):
    template, arg_joiner, output_field = "(%(expressions)s))", " @@ ANY(", BooleanField()


def search_config(language: str) -> str:
    stemmer = _STEMMERS.get(without_region(language))
    return f"slantlab_{stemmer}" if stemmer else "simple"


def words_of(text: str) -> list[str]:
    """Found here, since what PostgreSQL takes for a letter or a capital depends on its cluster's locale."""
    plain = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", text).casefold())
    return list(_WORD.findall(plain if plain.isascii() else _ARABIC_ARTICLE.sub("", plain)))


def matching(project: Project, search: str, entry: str = "") -> Q:
    """A condition on a `SearchEntry`, reached through `entry`. As on the web: "a phrase", this or that, -without."""
    alternatives: list[list[Q]] = [[]]
    for minus, term in _TERM.findall(search.translate(_QUOTES)):
        if not minus and term.lower() == "or":
            alternatives.append([])
        elif words := words_of(term):
            condition = _has_phrase(words, entry, search_config(project.codebook.language))
            alternatives[-1].append(~condition if minus else condition)
    conditions = [reduce(and_, terms) for terms in alternatives if terms]
    return reduce(or_, conditions) if conditions else Q(pk__isnull=True)


def _has_phrase(words: list[str], entry: str, config: str) -> Q:
    has_each = Q(**{f"{entry}words": SearchQuery(" ".join(words), config=config)})
    if len(words) == 1:
        return has_each
    phrase = SearchQuery(" ".join(words), config=config, search_type="phrase")
    in_a_passage = Q(_InAnyPassage(phrase, F(f"{entry}passages")), **{f"{entry}passages__isnull": False})
    return has_each & (Q(**{f"{entry}words": phrase}) | in_a_passage)


@transaction.atomic
def index_some(project: Project, after: int) -> list[int]:
    """Add the next articles that the index lacks, and return their ids."""
    project.reload_settings()
    config = search_config(project.codebook.language)
    rows = list(_unindexed(project).filter(pk__gt=after).order_by("id").values_list("id", "title", "text")[:AT_ONCE])
    with connection.cursor() as cursor:
        cursor.executemany(
            f"""INSERT INTO articles_searchentry (article_id, words, passages) VALUES (
                %s, to_tsvector('{config}', %s),
                (SELECT array_agg(to_tsvector('{config}', passage)) FROM unnest(%s::text[]) passage)
            ) ON CONFLICT DO NOTHING""",
            [_entry(*row) for row in rows],
        )
    # A change of language empties the index. Under this lock it comes either before the check, or after these entries.
    project.lock()
    project.reload_settings()
    if config != search_config(project.codebook.language):
        SearchEntry.objects.filter(pk__in=[key for key, *_ in rows]).delete()
        return index_some(project, after)
    return [key for key, *_ in rows]


def complete_index(project: Project) -> None:
    """For an export, which must not miss the articles that no worker has come to yet."""
    after = 0
    while added := index_some(project, after):
        after = added[-1]


def require_index(project: Project) -> None:
    if _unindexed(project)[_INDEXED_WHILE_WAITING:].exists():
        raise ConflictError("The search index is still being built. Try again later, or make a snapshot.")


def _unindexed(project: Project) -> QuerySet[Article]:
    return project.articles.filter(~Exists(SearchEntry.objects.filter(pk=OuterRef("pk"))))


def _entry(key: int, title: str, text: str) -> tuple[int, str, list[str]]:
    words = words_of(f"{title[:1000]} {text[:_SEARCHED]}")
    return key, " ".join(words), list(_passages(words))


def _passages(words: list[str]) -> Iterator[str]:
    for start in range(0, len(words), _PASSAGE - _OVERLAP) if len(words) > _PASSAGE else ():
        yield " ".join(words[start : start + _PASSAGE])

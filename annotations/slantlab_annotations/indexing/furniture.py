"""Lines that an outlet repeats across its articles, which are no part of any."""

import numpy as np
from django.db.models import Count

from slantlab_annotations.articles.models import Article, Fingerprint
from slantlab_annotations.indexing.bulk import update_articles
from slantlab_annotations.indexing.fingerprints import lines_of
from slantlab_annotations.labelling.changes import changing
from slantlab_annotations.projects.models import Project
from slantlab_ml.progress import Progress, tracked

FEWEST_STORIES, LEAST_SHARE = 5, 0.02  # copies of one story count once
_AT_ONCE = 500


def mark_furniture(project: Project, group_of: dict[int, int], progress: Progress) -> None:
    """A line stays on the list once it is there, so that an article does not change as the outlet grows."""
    sizes = project.articles.values_list("source").annotate(articles=Count("id"))
    outlets = {source for source, articles in sizes if articles >= FEWEST_STORIES}
    for source in tracked(sorted(outlets), "Finding page furniture", progress):
        prints = Fingerprint.objects.filter(article__project=project, article__source=source)
        rows = [
            row for row in prints.values_list("pk", "lines", "article__not_content").iterator() if row[0] in group_of
        ]
        lines = [np.frombuffer(row[1], np.int64) for row in rows]
        _list_new_lines(project, source, [row[0] for row in rows], lines, [group_of[row[0]] for row in rows])
        listed = dict(project.furniture.filter(source=source).values_list("digest", "is_content"))
        changes = []
        for (key, _, before), own in zip(rows, lines, strict=True) if listed else ():
            # What its file said stays, unless an admin has spoken on that very line.
            after = [i for i, digest in enumerate(own.tolist()) if not listed.get(digest, i not in before)]
            if after != before:
                changes.append((key, after))
        for start in range(0, len(changes), _AT_ONCE):
            _apply(project, dict(changes[start : start + _AT_ONCE]))


def _list_new_lines(project: Project, source: str, keys: list[int], lines: list[np.ndarray], groups: list[int]) -> None:
    by_group: dict[int, list[np.ndarray]] = {}
    for group, own in zip(groups, lines, strict=True):
        by_group.setdefault(group, []).append(own)
    if len(by_group) < FEWEST_STORIES:
        return
    digests, counts = np.unique(
        np.concatenate([np.unique(np.concatenate(own)) for own in by_group.values()]), return_counts=True
    )
    common = (counts >= max(FEWEST_STORIES, LEAST_SHARE * len(by_group))) & (digests != 0)
    listed = set(project.furniture.filter(source=source).values_list("digest", flat=True))
    new = {
        digest: count
        for digest, count in zip(digests[common].tolist(), counts[common].tolist(), strict=True)
        if digest not in listed
    }
    for key, own in zip(keys, lines, strict=True):
        if new and not new.keys().isdisjoint(own.tolist()):
            for digest, text in zip(own.tolist(), lines_of(Article.objects.get(pk=key).document()), strict=False):
                if digest in new:
                    project.furniture.create(source=source, digest=digest, text=text, articles=new.pop(digest))


def _apply(project: Project, changes: dict[int, list[int]]) -> None:
    with changing(project, changes, sentences=True):
        # An article that was split or merged meanwhile has lost its fingerprint, and gets another turn.
        unchanged = Fingerprint.objects.filter(pk__in=changes).values_list("pk", flat=True)
        update_articles({"not_content": "integer[]"}, [(key, changes[key]) for key in unchanged])

"""What a manifest says of a variable's head. The web process reads this, so it must not import torch."""

from msgspec import Struct

from slantlab_ml.codebook.variables import Variable

FEWEST_ARTICLES = 15


class Check(Struct, kw_only=True):
    """The head beside always giving the commonest answer, each on articles that it had not learnt from."""

    articles: int
    right: float | None = None  # none with too few articles
    commonest: str = ""
    commonest_right: float = 0.0
    lead: tuple[float, float] = (0.0, 0.0)  # the 95% interval of the difference
    balanced: bool = False  # each answer counts alike, however rare

    @property
    def passed(self) -> bool:
        return self.lead[0] > 0

    @property
    def articles_needed(self) -> int | None:
        """In all, if its lead stays as it is. An interval narrows with the root of their number."""
        if self.right is None or (lead := self.right - self.commonest_right) <= 0:
            return None
        return max(self.articles + 1, round(self.articles * ((lead - self.lead[0]) / lead) ** 2))

    def __str__(self) -> str:
        if self.right is None:
            return f"It has {self.articles} of the {FEWEST_ARTICLES} labelled articles that a first try takes."
        scores = (
            f"On {self.articles:,} articles that it had not learnt from, it was right {self.right:.0%} of the time. "
            f"Always answering “{self.commonest}” is right {self.commonest_right:.0%} of the time."
        )
        if self.balanced:
            scores += " The two answers count alike here, however rare."
        if self.passed:
            return scores
        if needed := self.articles_needed:
            return f"{scores} That lead may be luck. If it holds, about {needed:,} articles in all will show it."
        return f"{scores} It needs more labelled articles, above all with the rarer answers."


class Card(Struct, kw_only=True):
    variable: Variable  # as it was at the training
    check: Check
    seen: str = ""  # as in a `Component`

    @property
    def seen_digests(self) -> set[str]:
        return set(self.seen.split())

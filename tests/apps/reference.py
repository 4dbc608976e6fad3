"""A study as the manual describes it, kept in plain dictionaries and worked out the slow way.

It shares no code with the product. An item is a sentence's (start, end), or LEANING.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import permutations

BIASED, NEUTRAL, NOT_CONTENT, LEANING = "biased", "not biased", "not content", "leaning"
RANKS = {"untouched": 0, "imported": 1, "assisted": 2, "blind": 2, "adjudicated": 3}


@dataclass
class Answers:
    origin: str
    given: dict
    untouched: set = field(default_factory=set)
    as_submitted: dict = field(default_factory=dict)  # each item's answer, and whether it was untouched
    last_blind: dict | None = None  # what its author last submitted blind, on the sentences that there were then
    saw_scores: bool = False  # of a ruling

    def origin_of(self, item):
        return "untouched" if item in self.untouched else self.origin


@dataclass
class Article:
    key: int
    source: str
    text: str
    sentences: list
    withdrawn: bool = False
    people: dict = field(default_factory=dict)
    from_file: Answers | None = None
    ruling: Answers | None = None
    overruled: set = field(default_factory=set)
    saw_answers: set = field(default_factory=set)
    saw_scores: set = field(default_factory=set)

    @property
    def everyone(self):
        return [answers for answers in (*self.people.values(), self.from_file, self.ruling) if answers]

    def answered_by_others(self, name):
        return any(answers is not self.people.get(name) for answers in self.everyone)

    def submit(self, name, given, untouched, with_suggestions):
        blind = not with_suggestions and name not in self.saw_answers | self.saw_scores
        before = self.people.get(name)
        if before and before.origin == "blind" and before.given == given:
            return
        new = Answers("blind" if blind else "assisted", given, untouched)
        new.as_submitted = {item: (given.get(item), item in untouched) for item in self.sentences}
        new.last_blind = self.on_every_item(given) if blind else before and before.last_blind
        self.people[name] = new

    def rule(self, name, changes):
        before = self.ruling
        given = {item: answer for item, answer in ((before.given if before else {}) | changes).items() if answer}
        if before and not before.saw_scores and before.given == given:
            if self.overruled == self.dissent(tied=False):
                return
            saw_scores = False
        else:
            saw_scores = name in self.saw_scores or bool(before and before.saw_scores)
        self.ruling = Answers("adjudicated", given, saw_scores=saw_scores)
        self.ruling.last_blind = before and before.last_blind if saw_scores else self.on_every_item(given)
        self.ruling.as_submitted = {item: (given.get(item), False) for item in self.sentences}
        self.overruled = self.dissent(tied=False)

    def on_every_item(self, given):
        return {item: given.get(item) for item in (*self.sentences, LEANING)}

    def blind_version(self, answers):
        """Of someone who has seen more since, on the sentences that there are now."""
        if not answers.last_blind:
            return None
        given = {LEANING: answers.last_blind[LEANING]}
        for start, end in self.sentences:
            parts = [
                a for item, a in answers.last_blind.items() if item != LEANING and item[0] < end and start < item[1]
            ]
            said = set(parts) - {NOT_CONTENT} or set(parts)
            given[start, end] = BIASED if BIASED in said else said.pop() if len(said) == 1 else None
        return Answers("blind", {item: answer for item, answer in given.items() if answer})

    def independent(self):
        people = self.people.items()
        return {name: each if each.origin == "blind" else self.blind_version(each) or each for name, each in people}

    def settled(self, item):
        """The answer, its origin and the votes that are shown with it."""
        votes = [(each.origin_of(item), each.given[item]) for each in self.everyone if item in each.given]
        if not votes:
            return None, None, None
        best = max(RANKS[origin] for origin, _ in votes)
        deciding = [(origin, answer) for origin, answer in votes if RANKS[origin] == best]
        counts = Counter(answer for _, answer in deciding)
        winners = [answer for answer, count in counts.items() if count > len(deciding) / 2]
        if not winners:
            return None, None, counts
        origins = {origin for origin, answer in deciding if answer == winners[0]}
        if "adjudicated" in origins:
            return winners[0], "adjudicated", Counter(answer for origin, answer in votes if origin != "adjudicated")
        return winners[0], "assisted" if "assisted" in origins else origins.pop(), counts

    def dissent(self, tied):
        found = set()
        for item in (*self.sentences, LEANING):
            views = {name: each.given[item] for name, each in self.people.items() if item in each.given}
            result = self.settled(item)[0]
            if (len(set(views.values())) > 1 or (self.ruling and item in self.ruling.given)) and tied == (not result):
                found |= {(item, name, answer) for name, answer in views.items() if answer != result}
        return found

    @property
    def disputes(self):
        return {item for item, _, _ in self.dissent(tied=True) | (self.dissent(tied=False) - self.overruled)}

    def resegment(self, old, new):
        """The sentences `old` become `new`."""
        disputes, results = self.disputes, {item: self.settled(item)[0] for item in old}
        for each in self.everyone:
            _carry_over(each, old, new, any(each is person for person in self.people.values()), results)
        place = self.sentences.index(old[0])
        self.sentences[place : place + len(old)] = new
        if self.ruling:
            still_open = disputes | (set(new) if disputes & set(old) else set())
            self.overruled = {answer for answer in self.dissent(tied=False) if answer[0] not in still_open}

    def blind_people(self):
        return {name: each for name, each in self.independent().items() if each.origin == "blind"}

    def blind_votes(self, item):
        people = [each.given[item] for each in self.blind_people().values() if item in each.given]
        ruling = self.ruling if self.blind_people() or self.from_file or not self.people else None
        if ruling and ruling.saw_scores and len(set(people)) < 2:
            ruling = self.blind_version(ruling)
        if ruling and item in ruling.given:
            return [ruling.given[item]]
        return people or ([self.from_file.given[item]] if self.from_file and item in self.from_file.given else [])

    def all_votes(self, item):
        votes = [(RANKS[each.origin_of(item)], each.given[item]) for each in self.everyone if item in each.given]
        return [answer for rank, answer in votes if rank == max(votes)[0]]

    def counts(self, votes_on):
        """Biased and judged sentences, or nothing if under half of the content is labelled."""
        votes = [votes_on(item) for item in self.sentences]
        labelled = [given for given in votes if set(given) - {NOT_CONTENT}]
        if not any(votes) or len(labelled) < votes.count([]):
            return None
        biased = sum(given.count(BIASED) / len(given) for given in labelled)
        return biased, sum(1 - given.count(NOT_CONTENT) / len(given) for given in labelled)


def _carry_over(answers, old, new, asked_again, results):
    parts = [(answers.given.pop(item, None), item in answers.untouched) for item in old]
    answers.untouched -= set(old)
    if answers.origin == "adjudicated" and any(answer for answer, _ in parts):
        parts = [(answer or results[item], False) for item, (answer, _) in zip(old, parts, strict=True)]
    content = [part for part in parts if part[0] != NOT_CONTENT] or parts
    said = {answer for answer, _ in content}
    if len(old) == 1:
        answer = None if asked_again and said != {NOT_CONTENT} else content[0][0]
    elif len(said) == 1:
        answer = content[0][0]
    else:
        answer = BIASED if BIASED in said and not asked_again else None
    left_alone = [untouched for given, untouched in content if given == answer]
    untouched = answer and (all(left_alone) if answer == BIASED else any(left_alone))
    for item in new:
        restored, was_untouched = answers.as_submitted.get(item, (answer, untouched))
        if restored:
            answers.given[item] = restored
        if was_untouched:
            answers.untouched.add(item)


def finding(articles):
    """People's rate of biased sentences and the number of blind articles, if they have labelled half of these."""
    blind = [article.counts(article.blind_votes) for article in articles]
    counts = [own or article.counts(article.all_votes) for own, article in zip(blind, articles, strict=True)]
    counts = [pair for pair in counts if pair]
    judged = sum(judged for _, judged in counts)
    if not judged or 2 * len(counts) < len(articles):
        return None
    return sum(biased for biased, _ in counts) / judged, sum(map(bool, blind))


def alpha(articles, origin):
    """Krippendorff's for sentences, from its definition, and the number of articles that it rests on."""
    units, count = [], 0
    for article in articles:
        versions = article.independent().values()
        ratings = [
            [
                each.given[item]
                for each in versions
                if each.origin_of(item) == origin and each.given.get(item) in (BIASED, NEUTRAL)
            ]
            for item in article.sentences
        ]
        shared = [given for given in ratings if len(given) > 1]
        units += shared
        count += bool(shared)
    everything = [rating for given in units for rating in given]
    if len(set(everything)) < 2:
        return None, count
    observed = sum(sum(a != b for a, b in permutations(given, 2)) / (len(given) - 1) for given in units)
    expected = sum(a != b for a, b in permutations(everything, 2)) / (len(everything) - 1)
    return 1 - observed / expected, count

"""A few words of an event's own clause that say what happened, such as "judge struck down rule"."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from slantlab_ml.document import Document, Span
from slantlab_ml.events.trees import Trees

LONGEST = 8  # words, beyond which only those are added that keep the phrase true
_NEGATIONS = {"not", "never", "no", "longer", "neither", "nor", "without", "almost", "nearly"}
_MODALS = {"will", "would", "shall", "should", "can", "could", "may", "might", "must"}
_RELATIVES = {"who", "whom", "which", "that"}
_LONGEST_NAME = 3  # further words; a headline has capitals throughout
_DEEPEST = 3  # clauses, since a predicted tree may have a cycle


def phrases(document: Document, trees: Trees, events: Sequence[Span]) -> list[list[Span]]:
    """Each event's phrase as offsets, which give nothing away where the text is masked or left out."""
    clauses, starts = _Clauses(document, trees), [word.start for word in trees.words]
    found = []
    for event in events:
        word = bisect_right(starts, event.start) - 1
        is_word = word >= 0 and event.start < trees.words[word].end
        found.append(_stretches(document, trees.words, clauses.phrase(word)) if is_word else [event])
    return found


class _Clauses:
    def __init__(self, document: Document, trees: Trees) -> None:
        self.heads, self.relations = trees.heads, trees.relations
        self.forms = [document.quote(word).lower() for word in trees.words]
        self.continues_a_name = [False] + [
            document.text[left.end : right.start] == " "
            and (document.text[left.start] + document.text[right.start]).isupper()
            for left, right in pairwise(trees.words)
        ]
        self.dependents: list[list[int]] = [[] for _ in trees.words]
        for word, head in enumerate(trees.heads):
            if head != word:
                self.dependents[head].append(word)

    def phrase(self, event: int) -> set[int]:
        """The event with its subject and complement, and then as much detail about those as fits."""
        subject, governors = self._subject(event, _DEEPEST)
        complement = self._complement(event)
        words = {*self._predicate(event), *governors, *complement, *self._name(subject)}
        nouns = [noun for noun in (*complement[-1:], subject) if noun is not None]
        details = [self._modifiers(event), *map(self._modifiers, nouns), *map(self._belonging, nouns)]
        for detail in details:
            if len(words.union(detail)) <= LONGEST:
                words.update(detail)
        return words

    def _of(self, word: int, *relations: str) -> list[int]:
        dependents = self.dependents[word]  # most words have none
        return [other for other in dependents if self.relations[other] in relations] if dependents else []

    def _predicate(self, word: int) -> list[int]:
        """With whatever says that it may not have happened."""
        hedges = [other for other in self._of(word, "advmod", "det", "mark", "case") if self.forms[other] in _NEGATIONS]
        hedges += [other for hedge in hedges for other in self._of(hedge, "advmod") if self.forms[other] == "no"]
        cases = self._preposition(word) if self._of(word, "cop") else []  # "is under pressure"
        marks = [mark for mark in self._of(word, "mark") if self.forms[mark] in ("to", "if", "unless", "whether")]
        return [word, *self._of(word, "aux", "cop", "compound:prt"), *hedges, *cases, *marks]

    def _subject(self, word: int, depth: int) -> tuple[int | None, list[int]]:
        """A clause without a subject shares one, and then also needs the words between: "plans" in "plans to veto"."""
        own, head, relation = self._of(word, "nsubj"), self.heads[word], self.relations[word]
        if own:
            return self._referent(own[0], word), []
        if relation == "acl":
            return head, self._of(word, "mark")
        if not depth or head == word or relation not in ("xcomp", "conj"):
            return None, []
        subject, governors = self._subject(head, depth - 1)
        if relation == "conj":
            return subject, [*governors, *self._shared(head, word)]
        objects = [part for noun in self._of(head, "obj", "iobj")[:1] for part in self._name(noun)]
        return subject, [*governors, *self._predicate(head), *self._of(word, "mark"), *objects]

    def _referent(self, noun: int, verb: int) -> int:
        """The noun itself, or what "who" or "which" stands for."""
        return self.heads[verb] if self.relations[verb] == "acl:relcl" and self.forms[noun] in _RELATIVES else noun

    def _shared(self, first: int, second: int) -> list[int]:
        """What a second verb takes from the first: "will not" always, but "was" only if it has no object."""
        if self._of(second, "aux", "cop"):
            return []
        shared = [word for word in self._predicate(first)[1:] if self.relations[word] != "compound:prt"]
        forms = [self.forms[word] for word in shared]
        is_hedged = any(form in _MODALS | _NEGATIONS or form.endswith(("n't", "n’t")) for form in forms)
        if is_hedged or not self._of(second, "obj"):
            return shared
        return [word for word in shared if self.relations[word] == "mark"]

    def _complement(self, word: int, depth: int = 1) -> list[int]:
        """Its words, with their head noun last."""
        objects = self._of(word, "obj") or self._of(word, "iobj")
        clauses = [*self._of(word, "xcomp"), *(other for other in self._of(word, "acl") if self._of(other, "mark"))]
        clauses = [other for other in clauses if other > word] if depth else []
        phrases = self._of(word, "obl:agent") or [other for other in self._of(word, "obl", "nmod") if other > word]
        words = [part for noun in objects[:1] for part in self._name(self._referent(noun, word))]
        if clauses and not (phrases and phrases[0] < clauses[0] and not objects):
            verb = clauses[0]
            return [*words, *self._of(verb, "mark"), *self._predicate(verb), *self._complement(verb, depth - 1)]
        if objects or not phrases or self._of(word, "ccomp"):
            return words
        return [*self._preposition(phrases[0]), *self._name(phrases[0])]

    def _name(self, noun: int | None) -> list[int]:
        """A noun, last, after the rest of its name or number."""
        if noun is None:
            return []
        negation = [word for word in self._of(noun, "det", "advmod") if self.forms[word] in _NEGATIONS]
        parts = self._of(noun, "flat", "nummod")
        return [*negation, *parts, *self._capitalised(max([noun, *parts]), 1), noun]

    def _capitalised(self, word: int, step: int) -> list[int]:
        """The words that go on with its name, in one direction. A parser often cuts "Judge Ann Lee" in two."""
        rest = []
        for other in range(word + step, word + step * (_LONGEST_NAME + 1), step):
            if not (0 <= other < len(self.forms) and self.continues_a_name[max(other, other - step)]):
                break
            rest.append(other)
        return [other for other in rest if self.relations[other] != "det"]

    def _preposition(self, noun: int) -> list[int]:
        cases = [word for word in self._of(noun, "case") if word < noun]
        return [*cases, *(word for case in cases for word in self._of(case, "fixed"))]

    def _modifiers(self, noun: int) -> list[int]:
        """What stands before it: "health care" for "bill", or else the nearest adjective."""
        compounds = self._of(noun, "compound")
        compounds += [word for part in compounds for word in self._of(part, "compound", "amod", "flat")]
        owners = [word for owner in self._of(noun, "nmod:poss") for word in self._name(owner)]
        adjectives = [word for word in self._of(noun, "amod") if word < noun]
        before = compounds or adjectives[-1:]
        names = [other for word in before for step in (-1, 1) for other in self._capitalised(word, step)]
        return [*owners, *before, *names, *self._of(noun, "nummod")]

    def _belonging(self, noun: int) -> list[int]:
        """The first phrase that follows it: "of people" for "thousands"."""
        following = [word for word in self._of(noun, "nmod") if word > noun][:1]
        return [
            part for word in following for part in (*self._preposition(word), *self._name(word), *self._modifiers(word))
        ]


def _stretches(document: Document, words: Sequence[Span], chosen: set[int]) -> list[Span]:
    """Words that only a space parts are one stretch."""
    stretches: list[Span] = []
    for word in map(words.__getitem__, sorted(chosen)):
        if stretches and document.text[stretches[-1].end : word.start] == " ":
            stretches[-1] = Span(stretches[-1].start, word.end)
        else:
            stretches.append(word)
    return stretches

"""A chat model as a suggester. Each request holds a part of one article, and nothing of any other."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import msgspec

from slantlab_ml.codebook.fields import laid_out
from slantlab_ml.codebook.kinds import MOST_MARKS, Mark
from slantlab_ml.codebook.variables import BIAS, Codebook, Variable
from slantlab_ml.document import Document, Suggested
from slantlab_ml.suggesters import Description, NoAnswerError, prompts
from slantlab_ml.suggesters.answers import checked_suggestion, offered
from slantlab_ml.suggesters.options import ChatOptions
from slantlab_ml.suggesters.prompts import CODEBOOK, READERS, Request
from slantlab_ml.suggesters.server import ChatServer, Reply, estimated_tokens
from slantlab_ml.suggesters.stretches import for_the_article, length_of, stretches_of

_MOST_FIELDS, _MOST_SENTENCES = 2000, 200  # in one request; servers limit a schema's size
_ROOM_TO_THINK = (1000, 4000, 16_000)  # tokens beyond the answer's own, at first and after each cut-off
_HALF_THE_READERS = 0.45  # the threshold that flags a sentence from five of ten

Answered = tuple[list[int], dict[str, Any]]  # a stretch's sentences, and the answer for them


class Ledger(Protocol):
    def bought(self, digest: str, most_tokens: int, buy: Callable[[], Reply]) -> Reply:
        """The reply that was kept for this request, or else a new one, which is counted and kept if it is usable."""


@dataclass(frozen=True)
class ChatSuggester:
    server: ChatServer
    options: ChatOptions
    ledger: Ledger

    def describe(self, codebook: Codebook) -> Description:
        return described(self.options, codebook)

    def suggest(self, document: Document, codebook: Codebook) -> Suggested:
        options, variables = self.options, self.options.variables_in(codebook)
        instructions, stretches = self.describe(codebook).prompt, _stretches(options, document, codebook)
        if options.template == CODEBOOK:
            ask = partial(prompts.about_a_stretch, instructions, variables, document)
            parts = [part for stretch in stretches for part in self._answers(ask, stretch)]
            answers = {variable.name: _values(variable, parts, document) for variable in variables}
            return checked_suggestion({"answers": answers, "threshold": _HALF_THE_READERS}, document, codebook)
        made = Suggested(bias=[None] * len(document.sentences))
        for stretch in stretches:
            for index in stretch:
                request = prompts.about_a_sentence(instructions, options.template, document, stretch, index)
                made.bias[index] = float(self._is_biased(request, index))
        return made

    def _answers(
        self, ask: Callable[[list[int]], Request], stretch: list[int], cut_offs: int = 0
    ) -> Iterator[Answered]:
        """A cut-off answer may have run out of room or of context, so the next try has more room and less text."""
        reply = self._reply(ask(stretch), cut_offs)
        if reply.outcome == "answered":
            yield stretch, reply.answer
            return
        cut_offs += reply.outcome == "cut off"
        is_hopeless = reply.outcome == "unusable" or (reply.outcome == "too long" and len(stretch) == 1)
        if is_hopeless or cut_offs == len(_ROOM_TO_THINK):
            raise NoAnswerError(reply.problem)
        for half in filter(None, (stretch[: len(stretch) // 2], stretch[len(stretch) // 2 :])):
            yield from self._answers(ask, half, cut_offs)

    def _is_biased(self, request: Request, index: int) -> bool:
        [(_, answer)] = self._answers(lambda _: request, [index])
        return bool(answer["biased"])

    def _reply(self, request: Request, cut_offs: int) -> Reply:
        most = 2 * request.answer_tokens + _ROOM_TO_THINK[cut_offs]
        digest = hashlib.sha256(msgspec.json.encode([self.server.url, self.options.model, request, most])).hexdigest()
        return self.ledger.bought(
            digest, request.size + most, partial(self.server.ask, self.options.model, request, most)
        )


def described(options: ChatOptions, codebook: Codebook) -> Description:
    prompt = prompts.instructions_for(options.template, options.variables_in(codebook), options.notes)
    method = "prompted with the codebook" if options.template == CODEBOOK else "prompted after Lei and Huang, 2024"
    return Description(model=options.model, method=method, prompt=prompt)


def estimated_for(options: ChatOptions, document: Document, codebook: Codebook) -> int:
    """Tokens. Nothing is sent."""
    instructions, variables = described(options, codebook).prompt, options.variables_in(codebook)
    stretches = _stretches(options, document, codebook)
    if options.template == CODEBOOK:
        requests = [prompts.about_a_stretch(instructions, variables, document, stretch) for stretch in stretches]
    else:
        ask = partial(prompts.about_a_sentence, instructions, options.template, document)
        requests = [ask(stretch, index) for stretch in stretches for index in stretch]
    return sum(map(estimated_tokens, requests))


def _stretches(options: ChatOptions, document: Document, codebook: Codebook) -> list[list[int]]:
    by_sentence = sum(variable.by_sentence for variable in options.variables_in(codebook))
    most = min(_MOST_SENTENCES, _MOST_FIELDS // by_sentence) if by_sentence else len(document.sentences)
    return stretches_of(document, options.longest, most)


def _values(variable: Variable, parts: list[Answered], document: Document) -> Any:
    """As `checked_suggestion` takes them."""
    if not variable.by_sentence:
        rows = []
        for stretch, answer in parts:
            chosen = variable.rules.named_in(answer[variable.name])
            rows.append(
                (length_of(document, stretch), {option: float(option in chosen) for option in offered(variable)})
            )
        return for_the_article(variable, rows)
    values: dict[int | None, Any] = {}
    for stretch, answer in parts:
        if variable.unit == "span":
            marks = _marks(answer[variable.name], stretch, document)
            values |= {index: marks[index][:MOST_MARKS] for index in stretch}
        else:
            values |= {stretch[int(number) - 1]: value for number, value in answer[variable.name].items()}
    if variable.name == BIAS:
        values = {index: readers / READERS for index, readers in values.items()}
    return laid_out(variable, values, len(document.sentences))


def _marks(passages: list[dict[str, str]], stretch: list[int], document: Document) -> dict[int, list[Any]]:
    """Where the words that a model quotes are not in the sentence, the whole sentence is marked."""
    marks = defaultdict(list)
    for passage in passages:
        index = stretch[int(passage["sentence"]) - 1]
        sentence = document.sentences[index]
        words = re.compile(r"\s+".join(map(re.escape, passage["words"].split())), re.IGNORECASE)
        found = words.search(document.text, sentence.start, sentence.end)
        start, end = found.span() if found and found[0] else (sentence.start, sentence.end)
        marks[index].append(Mark(start, end, passage["option"])._asdict())
    return marks

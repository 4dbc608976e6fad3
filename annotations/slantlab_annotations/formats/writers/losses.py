from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from slantlab_ml.codebook.fields import answers_to
from slantlab_ml.codebook.variables import NO_VARIABLES, Codebook
from slantlab_ml.document import Document, Labels

_IN_LABELS: dict[str, Callable[[Labels], int]] = {
    "sentence labels": lambda labels: len(answers_to(NO_VARIABLES.bias, labels)),
    "voice marks": lambda labels: sum(mark is not None for mark in labels.quoted),
    "biased spans": lambda labels: len(labels.biased_spans),
    "events": lambda labels: len(labels.events),
    "rejected events": lambda labels: len(labels.rejected_events),
    "relations": lambda labels: len(labels.relations),
    "leaning labels": lambda labels: int(bool(labels.leaning)),
}
_IN_DOCUMENT: dict[str, Callable[[Document], int]] = {
    "annotators' own annotations": lambda document: len(document.annotations),
    "predictions": lambda document: int(bool(document.prediction)),
    "predicted graphs and trees": lambda document: int(bool(document.prediction)),
    "machines' suggestions": lambda document: len(document.suggestions or {}),
    "metadata values": lambda document: len(document.meta),
}


class Losses(Counter[str]):
    def count(self, document: Document, *names: str) -> None:
        for name in names:
            self[name] += _IN_LABELS[name](document.known) if name in _IN_LABELS else _IN_DOCUMENT[name](document)

    def count_answers(self, labels: Labels, held: Codebook) -> None:
        """Those to variables that the file has no place for."""
        self["answers to the codebook's variables"] += sum(not held.find(name) for name in labels.answers)

    def __str__(self) -> str:
        return ", ".join(f"{name}: {count:,}" for name, count in self.items() if count)


Writer = Callable[[Iterable[Document], Losses, Codebook], Iterator[bytes]]

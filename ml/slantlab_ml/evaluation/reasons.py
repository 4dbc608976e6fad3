"""How often a flag's reason is the one that BASIL's annotators gave."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy

import numpy as np
from sklearn.metrics import f1_score

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.bias.reasons.names import Names, key_of
from slantlab_ml.bias.reasons.predict import reasons_for
from slantlab_ml.bias.reasons.train import spans_by_sentence, train_reasons
from slantlab_ml.document import BiasedSpan, Document, Reason, Span
from slantlab_ml.encoder.shared import Passage
from slantlab_ml.evaluation.folds import story_folds
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.presets import REASONS_SCHEDULE
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.training.loop import Run

_FOLDS = 5
Case = tuple[Document, list[BiasedSpan], Reason]  # a biased sentence's marked spans, and what is said of it


def reasons_table(before_basil: BiasModel, passages: Sequence[Passage], progress: Progress) -> Table:
    folds = story_folds([passage.document for passage in passages], _FOLDS)
    ours: list[Case] = []
    for tested in tracked(range(max(folds) + 1), "Scoring the reasons", progress):
        model = deepcopy(before_basil)
        train = [passage for passage, fold in zip(passages, folds, strict=True) if fold != tested]
        train_reasons(model, train, REASONS_SCHEDULE, Run())
        ours += cases_of(model, [passage for passage, fold in zip(passages, folds, strict=True) if fold == tested])
    guessed = [(document, spans, _guess(document, spans[0])) for document, spans, _ in ours]
    notes = [
        f"On the {len(ours):,} sentences that people marked, in {_FOLDS} folds by story. An answer is right if one of "
        "the sentence's spans has it. Words are scored by character, and targets by their last word.",
        "The guess is always the whole sentence, informational, against the article's commonest name.",
    ]
    return Table("BASIL: what a flag found", [reason_row("Model", ours), reason_row("Guess", guessed)], notes, 1)


def cases_of(model: BiasModel, passages: Sequence[Passage]) -> list[Case]:
    cases = []
    for passage in passages:
        marked = spans_by_sentence(passage.document)
        for spans, reason in zip(marked.values(), reasons_for(model, passage, list(marked)), strict=True):
            cases.append((passage.document, spans, reason))
    return cases


def reason_row(name: str, cases: Sequence[Case]) -> Row:
    figures = {}
    for field in ("type", "polarity"):
        said = [getattr(reason, field) for _, _, reason in cases]
        marked = [[getattr(span, field) for span in spans] for _, spans, _ in cases]
        true = [answer if answer in answers else answers[0] for answer, answers in zip(said, marked, strict=True)]
        figures[f"{field.capitalize()} right"] = np.mean(np.array(said) == np.array(true))
        figures[f"{field.capitalize()} macro F1"] = f1_score(true, said, average="macro")
    figures["Words F1"] = np.mean([max(_overlap(span, reason) for span in spans) for _, spans, reason in cases])
    named = [
        key_of(document.quote(reason.target)) in {key_of(span.target) for span in spans}
        for document, spans, reason in cases
        if reason.target
    ]
    figures["Target named"] = np.float64(len(named) / len(cases))
    figures["Target right"] = np.mean(named or [False])
    return Row(name, {key: round(100 * float(value), 1) for key, value in figures.items()})


def _overlap(one: Span, other: Span) -> float:
    shared = max(0, min(one.end, other.end) - max(one.start, other.start))
    return 2 * shared / (one.end - one.start + other.end - other.start)


def _guess(document: Document, marked: Span) -> Reason:
    sentence, names = document.sentences[document.sentence_at(marked.start)], Names.of(document)
    commonest = Counter(names.name_of.tolist()).most_common(1)
    target = names.shown[commonest[0][0]] if commonest else None
    return Reason(sentence.start, sentence.end, "informational", "negative", target)

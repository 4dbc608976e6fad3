"""Rows for a data frame. Unlike a file's, their columns need not be known beforehand, so no codebook is needed."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

from slantlab_ml.document import Document, Prediction, Suggested
from slantlab_ml.events.network import network_of
from slantlab_ml.quotations import quoted_sentences
from slantlab_ml.suggesters.answers import from_prediction

Row = dict[str, Any]
Unit = Literal["sentence", "article", "edge"]


def _sentences(document: Document) -> Iterator[Row]:
    labels, prediction = document.known, document.prediction or Prediction()
    content, quoted = set(document.content_sentences), quoted_sentences(document, labels)
    flags, shared = prediction.flags, _of_the_article(document)
    for index, span in enumerate(document.sentences):
        is_scored = bool(prediction.bias) and index in content
        row = shared | {
            "number": index,
            "start": span.start,
            "end": span.end,
            "sentence": document.quote(span),
            "is_content": index in content,
            "quoted": quoted[index],
            "biased": labels.bias[index] if labels.bias else None,
            "model_score": prediction.bias[index] if is_scored else None,
            "model_flag": flags[index] if is_scored else None,
            "leaning": labels.leaning,
        }
        yield _with_answers(row, document, index)


def _article(document: Document) -> Iterator[Row]:
    bias, prediction = list(document.content_labels.values()), document.prediction or Prediction()
    row = _of_the_article(document) | {
        "text": document.text,
        "sentence_count": len(document.content_sentences),
        "labelled": len(bias),
        "biased": sum(bias) if bias else None,
        "model_flags": sum(prediction.flags) if prediction.bias else None,
        "leaning": document.known.leaning,
        "model_leaning": prediction.likeliest_leaning,
        "model_leaning_note": prediction.leaning_note,
    }
    row = _with_answers(row, document, None)
    yield row | {f"meta_{name}" if name in row else name: value for name, value in document.meta.items()}


def _edges(document: Document) -> Iterator[Row]:
    nodes, edges = network_of(document)
    for source, target, attributes in edges:
        ends = {"from": nodes[source], "to": nodes[target]}
        named = {f"{end}_{name}": node[name] for end, node in ends.items() for name in ("label", "start", "sentence")}
        yield _of_the_article(document) | named | attributes


ROWS: dict[Unit, Callable[[Document], Iterator[Row]]] = {"sentence": _sentences, "article": _article, "edge": _edges}


def _of_the_article(document: Document) -> Row:
    fields = {name: getattr(document, name) for name in ("title", "source", "url", "date", "story", "part")}
    return {"article_id": document.id} | fields


def _with_answers(row: Row, document: Document, sentence: int | None) -> Row:
    """People's answers under each variable's name, and each machine's probabilities under its own."""
    answers = _at(document.known.answers, document, sentence)
    row = row | {f"answer_{name}" if name in row else name: answer for name, answer in answers.items()}
    machines: dict[str, Suggested] = dict(document.suggestions or {})
    for machine, made in machines.items() if sentence is not None else ():
        row |= {f"{machine}_score": made.bias[sentence or 0]} if made.bias else {}
    if document.prediction:
        machines["model"] = from_prediction(document.prediction)
    for machine, made in machines.items():
        for name, chances in _at(made.answers | {"leaning": made.leaning}, document, sentence).items():
            if isinstance(chances, dict):
                row |= {f"{machine}_{name}_{option}": chance for option, chance in chances.items()}
    return row


def _at(answers: dict[str, Any], document: Document, sentence: int | None) -> dict[str, Any]:
    """An article's row keeps a variable's list with an answer for each sentence."""
    if sentence is None:
        return answers
    return {name: own[sentence] if _goes_by_sentence(name, own, document) else own for name, own in answers.items()}


def _goes_by_sentence(name: str, values: Any, document: Document) -> bool:
    """Without a codebook only its shape can tell, and an article's chosen options may happen to be as many."""
    if not isinstance(values, list) or len(values) != len(document.sentences):
        return False
    provenance = document.known.provenance
    return isinstance(provenance.answers[name], list) if provenance and name in provenance.answers else True

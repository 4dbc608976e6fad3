"""An article's items as questions to a reviewer, each with its options and what everyone answered."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from slantlab_annotations.labelling.models import Annotation
from slantlab_annotations.labelling.outcomes import disputes_in
from slantlab_ml.codebook.answers import asked_at
from slantlab_ml.codebook.fields import NOT_CONTENT
from slantlab_ml.codebook.kinds import NONE_OF_THESE
from slantlab_ml.codebook.variables import BIAS, LEANING, Codebook
from slantlab_ml.document import Document, Span
from slantlab_ml.errors import SlantlabError
from slantlab_ml.relations import FAMILIES, NONE
from slantlab_ml.study import resolution as rule
from slantlab_ml.study.disputes import Views, is_disputed, views_of
from slantlab_ml.study.items import EDGE, EVENT, Answers, Item, answers_of, item_at, settled_answers, untouched_items
from slantlab_ml.study.masking import for_display

_EDGE_WORDINGS = {
    "coreference": "{0} is the same event as {1}",
    "before": "{0} came before {1}",
    "after": "{0} came after {1}",
    "overlap": "{0} and {1} overlap in time",
    "causes": "{0} caused {1}",
    "caused_by": "{1} caused {0}",
    "contains": "{1} is a part of {0}",
    "contained_by": "{0} is a part of {1}",
    NONE: "no such link",
}


class Question(Struct):
    place: int  # which a ruling names it by
    kind: str  # sentence, article, leaning, event or edge
    variable: str | None
    asks: str  # the question of one of the project's own variables
    subject: str
    before: str  # the sentences around it
    after: str
    views: dict[str, str]  # by annotator
    untouched: list[str]  # those whose view is a suggestion that they left alone
    options: list[str]  # where several can be chosen or words marked, these are the answers that were given
    combinable: list[str]  # an answer may also be any of these, joined by "; "
    wordings: dict[str, str]  # of the options that are not for a person to read
    definitions: dict[str, str]
    majority: str | None  # what it comes to without a reviewer's answer; none for a tie
    answer: str | None  # of an earlier adjudication
    open: bool  # a tie, or an answer that no reviewer has seen differs from the result


def earlier_answers(document: Document, codebook: Codebook) -> Answers:
    ruling = next((made for made in document.annotations if made.annotator == rule.REVIEWER), None)
    return answers_of(ruling, document, codebook) if ruling else {}


def items_of(document: Document, codebook: Codebook) -> list[Item]:
    """Disagreements first. Neither a new ruling nor a change in the page furniture moves any item's place."""
    views = _all_views(document, codebook)
    others = [made for made in document.annotations if made.annotator != rule.REVIEWER]
    asked = {
        item_at(variable, place, document)
        for variable in codebook.coded
        for place in (range(len(document.sentences)) if variable.by_sentence else [None])
    }
    asked |= {item for made in others for item in answers_of(made, document, codebook)}
    items = sorted(asked, key=lambda item: (not is_disputed(views.get(item, {})), item.order()))
    return items + sorted(set(earlier_answers(document, codebook)) - asked, key=Item.order)


def checked_answer(answer: str, item: Item, codebook: Codebook) -> str:
    if answer in _fixed_options(item, codebook):
        return answer
    if not item.is_of_the_graph and not (variable := codebook[item.variable]).is_built_in:
        rules = variable.rules
        with suppress(SlantlabError, ValueError, TypeError, RecursionError):
            return rules.answer(rules.checked(rules.value(answer), variable.spelling, item.sentence))
    raise SlantlabError("An answer is not among its question's options.")


def questions_of(rows: list[Annotation], document: Document, codebook: Codebook) -> list[Question]:
    names = {row.author: row.user.username if row.user else row.author for row in rows}
    views = _all_views(document, codebook)
    others = [made for made in document.annotations if made.annotator != rule.REVIEWER]
    majorities = settled_answers(others, document, codebook)
    earlier = earlier_answers(document, codebook)
    still_open = disputes_in(rows, document, codebook)
    untouched = {(made.annotator, item) for made in others for item in untouched_items(made, document, codebook)}
    due = _due(document, codebook)
    questions = []
    for place, item in enumerate(items_of(document, codebook)):
        given = views.get(item, {})
        if not (item.is_of_the_graph or item in due or is_disputed(given)):
            continue
        subject, before, after = _wording(item, document)
        question = Question(
            place=place,
            kind=_kind_of(item),
            variable=None if item.is_of_the_graph else item.variable,
            asks="",
            subject=subject,
            before=before,
            after=after,
            views={names[author]: view for author, view in given.items()},
            untouched=[names[author] for author in given if (author, item) in untouched],
            options=_fixed_options(item, codebook),
            combinable=[],
            wordings={},
            definitions={},
            majority=majorities.get(item),
            answer=earlier.get(item),
            open=item in still_open,
        )
        if question.variable and not codebook[question.variable].is_built_in:
            _describe_options(question, document, codebook)
        elif item.variable == EDGE:
            first, second = (f"“{for_display(document.quote(event))}”" for event in item.spans)
            question.wordings = {own: _EDGE_WORDINGS[own].format(first, second) for own in question.options}
        questions.append(question)
    return questions


def _all_views(document: Document, codebook: Codebook) -> dict[Item, Views]:
    return views_of(document.annotations, replace(document, not_content=[]), codebook)


def _due(document: Document, codebook: Codebook) -> set[Item]:
    """What can be corrected, by the labels as they stand. "Not content" is an answer to bias, and can be taken back."""
    due = set()
    for variable in (variable for variable in codebook.coded if not variable.retired):
        places = asked_at(variable, document.known, codebook, document)
        if variable is codebook.bias:
            places = {*range(len(document.sentences))}
            places -= document.furniture
        due |= {item_at(variable, place, document) for place in places}
    return due


def _kind_of(item: Item) -> str:
    if item.variable in (EVENT, EDGE, LEANING):
        return item.variable
    return "sentence" if item.sentence else "article"


def _fixed_options(item: Item, codebook: Codebook) -> list[str]:
    if item.is_of_the_graph:
        return [rule.EVENT, rule.NO_EVENT] if item.variable == EVENT else [*FAMILIES.get(item.family, ()), NONE]
    variable = codebook[item.variable]
    if not variable.rules.is_exclusive:
        return [NONE_OF_THESE]
    offered = [option.name for option in variable.options if not option.retired]
    return [*offered, NOT_CONTENT] if variable.name == BIAS else offered


def _describe_options(question: Question, document: Document, codebook: Codebook) -> None:
    variable = codebook[question.variable or ""]
    given = filter(None, (*question.views.values(), question.majority, question.answer))
    question.options = list(dict.fromkeys([*question.options, *given]))
    question.asks = variable.question
    question.definitions = {option.name: option.definition for option in variable.options if option.definition}
    if variable.unit == "span":
        wordings = (variable.rules.worded(option, document.quote) for option in question.options)
        question.wordings = dict(zip(question.options, map(for_display, wordings), strict=True))
    elif not variable.rules.is_exclusive:
        question.combinable = [option.name for option in variable.options if not option.retired]


def _wording(item: Item, document: Document) -> tuple[str, str, str]:
    """What is asked about, and two sentences that give its context."""

    def words(span: Span) -> str:
        return for_display(document.quote(span))

    def sentence(index: int) -> str:
        return words(document.sentences[index]) if 0 <= index < len(document.sentences) else ""

    if not item.spans:
        return f"The article's {item.variable}" if item.variable == LEANING else "The whole article", "", ""
    first, last = (document.sentence_at(span.start) for span in (item.spans[0], item.spans[-1]))
    if item.sentence:
        return sentence(first), sentence(first - 1), sentence(first + 1)
    subject = " … ".join(map(words, item.spans)) + (f" ({item.family})" if item.family else "")
    return subject, sentence(first), sentence(last) if last != first else ""

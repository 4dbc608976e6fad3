"""The dataset card: what someone who is handed the files needs to know to trust them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from slantlab_annotations.formats.writers.losses import Losses
from slantlab_ml.codebook.fields import content_answers, tallies_of
from slantlab_ml.codebook.variables import Codebook, Variable
from slantlab_ml.document import Annotation, Document
from slantlab_ml.study.compared import Compared
from slantlab_ml.study.figure import Figure
from slantlab_ml.study.resolution import people_of

SIGNATURE = "Written by Slantlab."


@dataclass
class About:
    name: str = "Articles"
    licence: str = ""
    filters: str = ""
    guidelines: str = ""
    codebook: Codebook = field(default_factory=Codebook)
    annotations: "Contents | None" = None  # counted before they were left out of the files
    machines: dict[str, str] = field(default_factory=dict)  # each outside source, in words, with its prompt


@dataclass
class Contents:
    codebook: Codebook
    counts: Counter[str] = field(default_factory=Counter)
    origins: Counter[str] = field(default_factory=Counter)
    chosen: Counter[str] = field(default_factory=Counter)
    leanings: Counter[str] = field(default_factory=Counter)
    answers: Counter[tuple[str, str]] = field(default_factory=Counter)  # by variable and option; "" for all
    shared: list[Compared] = field(default_factory=list)
    blind: int = 0

    def counting(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self.counts.update({"Articles": 1, "Sentences": len(document.sentences)})
            if document.part:
                self.counts[f"Articles in the {document.part} part"] += 1
            if document.labels:
                self._count_labels(document)
            yield document

    def _count_labels(self, document: Document) -> None:
        labels, people = document.known, people_of(document.annotations)
        sentences = document.content_labels
        self.counts.update(
            {
                "Labelled articles": 1,
                "Labelled sentences": len(sentences),
                "Biased sentences": sum(sentences.values()),
                "Labelled events": len(labels.events) + len(labels.rejected_events),
                "Labelled relations": len(labels.relations),
            }
        )
        self.leanings.update(made.leaning for made in (labels, *document.annotations) if made.leaning)
        for variable in self.codebook.variables:
            for answer in content_answers(variable, document).values():
                self.answers.update((variable.name, option) for option in ("", *variable.rules.options_in(answer)))
        if provenance := labels.provenance:
            tallies = [tally for own in self.codebook.coded for tally in tallies_of(own, labels).values()]
            self.counts["Unresolved ties"] += sum(not tally.origin for tally in tallies) + provenance.tied_relations
            self.origins.update(tally.origin for tally in provenance.bias if tally and tally.origin)
        self.chosen.update(made.selected_by or "not recorded" for made in people)
        self.blind += sum(not made.suggestions_shown for made in people)
        if len(people) > 1:
            compared = Compared.of(document)
            self.shared.append(compared.among(list(map(_for_agreement, compared.people))))


def _for_agreement(made: Annotation) -> Annotation:
    """Only what the card's figures read, since every shared article is kept until the end."""
    return replace(
        made,
        suggested=[],
        suggested_answers={},
        quoted=[],
        biased_spans=[],
        events=[],
        rejected_events=[],
        relations=[],
    )


def card_of(about: About, contents: Contents, format_: str, losses: Losses) -> str:
    work = about.annotations or contents
    sections = {
        "Licence": _text(about.licence) or "None was stated. The articles' texts remain their publishers'.",
        "Contents": _table(contents.counts) + (f"\n\nFiltered by: {_text(about.filters)}" if about.filters else ""),
        "Labels": "An adjudication decides; otherwise a strict majority does, and a tie stays unknown. What nobody "
        "reviewed is unknown, not negative: that goes for sentences, events and relations alike. Predictions are a "
        "model's estimates and never labels. The sentence labels' origins:\n\n" + _table(contents.origins),
        "How articles were chosen": f"Of {work.chosen.total():,} annotations, {work.blind:,} were made without seeing "
        "a suggestion. Only a random sample stands for the whole corpus.\n\n" + _table(work.chosen),
        "Codebook": _codebook(about.codebook, contents),
        "Agreement": _agreement(work.shared, about.codebook),
        f"What {format_} cannot hold": f"Left out: {losses}." if losses.total() else "Nothing was left out.",
        "Guidelines": _verbatim(about.guidelines) or "None were recorded.",
    }
    if about.machines:
        listed = [f"{_text(name)}\n\n{_verbatim(prompt)}".strip() for name, prompt in about.machines.items()]
        sections["Machines"] = "\n\n".join(["Their answers are under `suggestions`, and are no labels.", *listed])
    return f"# {_text(about.name)}\n\n{SIGNATURE}\n" + "".join(f"\n## {t}\n\n{b}\n" for t, b in sections.items())


def _codebook(codebook: Codebook, contents: Contents) -> str:
    built_in = [f"- {variable.name}: {variable.question}" for variable in codebook.asked if variable.is_built_in]
    own = [_variable(variable, contents.answers) for variable in codebook.variables]
    return "\n\n".join(filter(None, ["\n".join(built_in), *own])) or "Only the event graph was reviewed."


def _variable(variable: Variable, answers: Counter[tuple[str, str]]) -> str:
    facts = [variable.question, f"{variable.form.capitalize()}.", f"Answers: {answers[variable.name, '']:,}."]
    facts += [f"Asked only if {name} is {' or '.join(options)}." for name, options in variable.asked_if.items()]
    facts += ["It is no longer asked." if variable.retired else "", variable.credit]
    lines = [f"### {_text(variable.name)}", "", _text(" ".join(facts))]
    if variable.options:
        lines += ["", "| Option | Definition | Examples | Count |", "|---|---|---|---|"]
    for option in variable.options:
        history = [f"(also given as {', '.join(option.formerly)})"] if option.formerly else []
        name = " ".join([option.name, *history, "(no longer offered)" if option.retired else ""])
        cells = map(_text, (name, option.definition, " ".join(f"“{example}”" for example in option.examples)))
        lines.append(f"| {' | '.join(cells)} | {answers[variable.name, option.name]:,} |")
    return "\n".join(lines)


def _agreement(shared: list[Compared], codebook: Codebook) -> str:
    if not shared:
        return "No article was labelled by two people."
    from slantlab_ml.study.agreement import agreements  # numpy, which `convert` otherwise does without

    def spelt(figure: Figure) -> str:
        return (
            figure.note
            or f"{figure.value:.2f} ({figure.low:.2f} to {figure.high:.2f}), on {figure.articles:,} articles"
        )

    answered = [own for own in codebook.coded if not own.retired or any(article.shared(own) for article in shared)]
    kinds = agreements(shared, answered)
    lines = [f"- {_text(kind.name)}, {_text(f.name.lower())}: {spelt(f)}" for kind in kinds for f in kind.alpha]
    return "Krippendorff's α before adjudication, with 95% intervals:\n\n" + "\n".join(lines)


def _table(counts: Counter[str]) -> str:
    return "| | Count |\n|---|---|" + "".join(f"\n| {_text(name)} | {count:,} |" for name, count in counts.items())


def _verbatim(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def _text(words: str) -> str:
    """Inert in Markdown."""
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", " ".join(words.split()))

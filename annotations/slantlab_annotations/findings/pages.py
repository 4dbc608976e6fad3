from django.http import HttpResponse
from django.urls import reverse
from django.utils.http import urlencode

from slantlab_annotations.articles.columns import columns_of
from slantlab_annotations.findings import api
from slantlab_annotations.findings.answers import Finding, Question, answers, quantities_in
from slantlab_annotations.findings.quantities import EVERY_VARIABLE, OWN_VOICE, Quantity, quantities_of
from slantlab_annotations.findings.sections import sections_of
from slantlab_annotations.projects.access import READ_DATA, Access, allow
from slantlab_ml.codebook.variables import BIAS, Codebook


@allow(READ_DATA)
def findings(access: Access, query: Question) -> HttpResponse:
    codebook = access.project.codebook
    query.what = query.what or (EVERY_VARIABLE if codebook.learnable or not codebook.asks("bias") else BIAS)
    parts = answers(access.project, query)
    quantities = {quantity.what: quantity for quantity in quantities_in(access.project, query)}
    sections = [
        (section, [(figure, _link(access, query, quantities[what], figure)) for what, figure in section.rows])
        for section in sections_of(parts)
    ]
    return access.page(
        "findings/findings.html",
        title=parts[0].title if len(parts) == 1 else "Findings",
        sections=sections,
        groups=parts[0].figures[1:] if parts else [],
        has_intervals=any(part.methods for part in parts),
        question=query,
        choices=_choices(codebook),
        by_sentence=any(variable.by_sentence for variable in codebook.learnable),
        columns=columns_of(access.project),
    )


@allow(READ_DATA)
def evidence(access: Access, query: api.WhichSentences) -> HttpResponse:
    query.keep_blind = True
    variable, option = api.option_in(query, access.project.codebook)
    page = api.list_evidence(access, query)
    return access.page("findings/evidence.html", page=page, query=query, variable=variable, option=option)


def _choices(codebook: Codebook) -> dict[str, dict[str, str]]:
    """For each variable, what can be asked of it. One that is no longer asked may still have answers."""
    choices = {}
    for variable in sorted(codebook.coded, key=lambda variable: variable.retired):
        own = {quantity.what: quantity.title for quantity in quantities_of(variable)}
        if variable is codebook.bias:
            own[OWN_VOICE] = quantities_of(variable, own_voice=True)[0].title
        elif len(own) > 1:
            own = {variable.name: f"{variable.name}: all answers"} | own
        choices[f"{variable.name}, no longer asked" if variable.retired else variable.name] = own
    return choices


def _link(access: Access, question: Question, quantity: Quantity, figure: Finding) -> str:
    """To the sentences or the articles behind a figure."""
    filters = {} if figure.group is None else {"column": question.by, "value": figure.group}
    page = "articles"
    if not quantity.option:
        filters["status"] = "labelled"
    elif quantity.variable.by_sentence:
        page = "evidence"
        filters |= {"what": quantity.what, "own_voice": str(quantity.own_voice).lower()}
    else:
        filters["label"] = quantity.option if quantity.variable.is_built_in else quantity.what
    return f"{reverse(page, args=[access.project.slug])}?{urlencode(filters)}"

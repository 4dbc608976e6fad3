"""A methods paragraph for a paper, which says only what was really done."""

from django.utils.text import get_text_list

from slantlab_annotations.findings.groups import Group
from slantlab_annotations.findings.quantities import OWN_VOICE, Quantity
from slantlab_annotations.findings.sample import Sample
from slantlab_annotations.projects.models import Project
from slantlab_ml.codebook.variables import BIAS, LEANING

_LEFT_OUT = "Page furniture, sentences marked as not content and those that nobody decided are left out."
_MEASURED = {
    BIAS: f"The rate is the share of sentences judged biased. {_LEFT_OUT}",
    OWN_VOICE: "The rate is the share of all sentences that are biased in the outlet's own voice, so that a biased "
    f"quotation does not count. {_LEFT_OUT}",
}
_RULINGS = (
    "An adjudicated label stands, unless its reviewer had seen the model's scores and overturned what every annotator "
    "said; otherwise each annotator's view counts equally."
)


def methods_of(
    project: Project,
    quantity: Quantity,
    corpus: Group,
    estimated: list[Group],
    sample: Sample,
    models: list[str],
    no_help: str | None,
    corpus_only: bool,
) -> str:
    """Empty if no figure has an interval."""
    if not estimated:
        return ""
    sampled = any(not group.is_census for group in estimated)
    parts = [_MEASURED.get(quantity.what) or _measured(quantity)]
    if sampled:
        parts += _the_sample(project, corpus, sample)
    if corpus.is_census:
        parts.append(_the_census(corpus))
    elif any(group.is_census for group in estimated):
        parts.append("A group whose every article was labelled blind, or came labelled, rests on those labels alone.")
    parts.append(_RULINGS)
    if models:
        parts.append(
            f"The scores of {get_text_list(models, 'and of')} sharpen the estimates, by prediction-powered inference "
            "with power tuning (Angelopoulos et al., 2023). No model's answer counts as a label."
        )
    elif sampled and no_help:
        parts.append(f"The estimates rest on the labels alone, since {no_help}.")
    else:
        parts.append("The estimates rest on the labels alone.")
    unit = "story" if sampled and not sample.measuring else "article"
    about = "these articles only" if corpus_only else "the coverage of which these articles are a sample"
    return " ".join([*parts, f"Intervals are 95%, clustered by {unit}, and are about {about}."])


def _measured(quantity: Quantity) -> str:
    variable = quantity.variable
    if variable.name == LEANING:
        return "The share is that of articles judged to lean this way."
    units = "sentences" if variable.by_sentence else "articles"
    parts = [f"The question was: “{variable.question}”"]
    if quantity.scale:
        steps = (f"{name} as {quantity.in_its_units(weight):g}" for name, weight in quantity.weights.items())
        parts.append(f"The mean is over {units}, counting {get_text_list(list(steps), 'and')}.")
    else:
        answered = "in which words were marked so" if variable.unit == "span" else "that got this answer"
        parts.append(f"A share is that of {units} {answered}.")
    for name, options in variable.asked_if.items():
        parts.append(f"It is among those where {name} was {get_text_list(options, 'or')}.")
    if quantity.own_voice:
        parts.append("An answer on a quoted sentence does not count towards it.")
    return " ".join([*parts, _LEFT_OUT] if variable.by_sentence else parts)


def _the_census(corpus: Group) -> str:
    total = corpus.totals.articles
    imported = sum(article.imported for article in corpus.labelled)
    if not imported:
        return f"All {total:,} articles were labelled without seeing any suggestion."
    if imported == total:
        return f"All {total:,} articles came with their labels."
    return f"Of {total:,} articles, {imported:,} came labelled, and the rest were labelled without any suggestion."


def _the_sample(project: Project, corpus: Group, sample: Sample) -> list[str]:
    total, column, parts = corpus.totals.articles, project.settings.stratify_by, []
    if sample.certain:
        parts.append(f"Of {total:,} articles, {len(sample.certain):,} have labels that stand for themselves alone.")
    strata = f", stratified by {column}," if column else ""
    design = strata if sample.measuring else ", of whole stories,"
    parts.append(
        f"A random sample of {len(sample.drawn):,} of {total - len(sample.certain):,} articles{design} was labelled "
        "without seeing any suggestion, and is weighted by the inverse of its inclusion probabilities."
    )
    if sample.missing:
        parts.append(f"Another {sample.missing:,} were due and have no label; they are taken to be missing at random.")
    if corpus.out_of_reach:
        parts.append(f"It could not have included {corpus.out_of_reach:,} articles, whose part was not drawn here.")
    return parts

"""A methods paragraph for a paper, which says only what was really done."""

from slantlab_annotations.findings.groups import Group
from slantlab_annotations.findings.quantities import ALL, BIAS, OWN_VOICE
from slantlab_annotations.findings.sample import Sample
from slantlab_annotations.projects.models import Project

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
    what: str,
    groups: dict[str, Group],
    sample: Sample,
    model: str | None,
    no_help: str | None,
    corpus_only: bool,
) -> str:
    """Empty if no figure has an interval."""
    if not (estimated := [group for group in groups.values() if group.estimate]):
        return ""
    sampled = any(not group.is_census for group in estimated)
    parts = [_MEASURED.get(what, "The share is that of articles judged to lean this way.")]
    if sampled:
        parts += _the_sample(project, groups[ALL], sample)
    if groups[ALL].is_census:
        parts.append(_the_census(groups[ALL]))
    elif any(group.is_census for group in estimated):
        parts.append("A group whose every article was labelled blind, or came labelled, rests on those labels alone.")
    parts.append(_RULINGS)
    if model:
        parts.append(
            f"The scores of a classifier (Slantlab, {model}) that was not trained on the sample sharpen the estimates, "
            "by prediction-powered inference with power tuning (Angelopoulos et al., 2023)."
        )
    elif sampled and no_help:
        parts.append(f"The estimates rest on the labels alone, since {no_help}.")
    else:
        parts.append("The estimates rest on the labels alone.")
    unit = "story" if sampled and not sample.measuring else "article"
    about = "these articles only" if corpus_only else "the coverage of which these articles are a sample"
    return " ".join([*parts, f"Intervals are 95%, clustered by {unit}, and are about {about}."])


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

"""A methods paragraph for a paper, which says only what was really done."""

from slantlab_annotations.articles.columns import article_count
from slantlab_annotations.findings.sample import BIAS, OWN_VOICE, Sample
from slantlab_annotations.labelling.models import Selection
from slantlab_annotations.projects.models import Project

_MEASURED = {
    BIAS: "The rate is the share of sentences judged biased, with page furniture left out.",
    OWN_VOICE: "The rate is the share of all sentences that are biased in the outlet's own voice, so that a biased "
    "quotation does not count. Page furniture is left out.",
}


def methods_of(project: Project, what: str, sample: Sample, model: str | None, no_help: str | None, scope: str) -> str:
    drawn, total, column = len(sample.drawn), article_count(project), project.settings.stratify_by
    parts = [_MEASURED.get(what, "The share is that of articles judged to lean this way.")]
    if certain := len(sample.articles) - drawn:
        parts.append(f"Of {total:,} articles, {certain:,} have labels that stand for themselves alone.")
    if drawn:
        how = f", stratified by {column}," if column else ""
        how = how if sample.drawn_as == Selection.SAMPLE else ", of whole stories,"
        parts.append(
            f"A random sample of {drawn:,} of {total - certain:,} articles{how} was labelled without seeing any "
            "suggestion, and is weighted by the inverse of its inclusion probabilities."
        )
    if sample.missing:
        parts.append(f"Another {sample.missing:,} were due and have no label; they are taken to be missing at random.")
    parts.append("An adjudicated label stands; otherwise each annotator's view counts equally.")
    if model:
        parts.append(
            f"The scores of a classifier (Slantlab, {model}) that was not trained on the sample sharpen the estimates, "
            "by prediction-powered inference with power tuning (Angelopoulos et al., 2023)."
        )
    else:
        parts.append("The estimates rest on the labels alone" + (f", since {no_help}." if no_help and drawn else "."))
    unit = "story" if drawn and sample.drawn_as == Selection.HELD_OUT else "article"
    about = "these articles only" if scope == "corpus" else "the coverage of which these articles are a sample"
    return " ".join([*parts, f"Intervals are 95%, clustered by {unit}, and are about {about}."])

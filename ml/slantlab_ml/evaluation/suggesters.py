"""Any suggester's sentence bias on a public corpus."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from slantlab_ml.codebook.fields import predicted_answers
from slantlab_ml.codebook.variables import BIASED, Codebook
from slantlab_ml.document import Document, Suggested
from slantlab_ml.errors import SlantlabError
from slantlab_ml.evaluation.bias import ALL_POSITIVE, CORPORA, PUBLISHED, scored
from slantlab_ml.evaluation.table import Row, Table
from slantlab_ml.home import private_folder, written_aside
from slantlab_ml.metrics import average_precision
from slantlab_ml.progress import Progress, tracked
from slantlab_ml.study.masking import as_shown
from slantlab_ml.suggesters import NoAnswerError, Suggester
from slantlab_ml.suggesters.server import Reply

ONLY_BIAS = Codebook(built_in={"leaning": False})


class FolderLedger:
    """Keeps a server's replies in the home, so that a run that was stopped buys none of them again."""

    def bought(self, digest: str, most_tokens: int, buy: Callable[[], Reply]) -> Reply:
        file = private_folder("replies") / digest
        if file.exists():
            return msgspec.json.decode(file.read_bytes(), type=Reply)
        if (reply := buy()).is_worth_keeping:
            with written_aside(file) as draft:
                draft.write_bytes(msgspec.json.encode(reply))
        return reply


def evaluate_suggester(
    corpus: str, documents: Sequence[Document], suggester: Suggester, progress: Progress
) -> list[Table]:
    """It is trained on nothing here, so it needs no folds. Outlets' names are hidden from it, as in a project."""
    description, answered, reason = suggester.describe(ONLY_BIAS), [], "it says nothing of bias"
    for document in tracked(documents, f"Asking {description.model}", progress):
        try:
            if (made := suggester.suggest(as_shown(document), ONLY_BIAS)).bias:
                answered.append((document, made))
        except NoAnswerError as error:
            reason = str(error)
    if not answered:
        raise SlantlabError(f"{description.model} answered for no article: {reason}.")
    tested = [document for document, _ in answered]
    row = scored(description.model, tested, [[_flags(document, made) for document, made in answered]])
    gold = np.concatenate([np.array(document.known.bias, dtype=np.bool_) for document in tested])
    scores = np.array([score or 0.0 for _, made in answered for score in made.bias])
    row.measured["Average precision"] = round(100 * average_precision(scores, gold, gold.sum()), 2)
    everything = scored(ALL_POSITIVE, tested, [[[True] * len(document.sentences) for document in tested]])
    quoted = [Row(f"{name} (quoted)", published=score) for name, score in PUBLISHED[corpus].items() if "GPT" in name]
    notes = [f"On {len(tested)} of {len(documents)} articles, {description.method}, at its own threshold."]
    return [Table(f"{CORPORA[corpus][0]}, by an outside model", [row, everything, *quoted], notes)]


def _flags(document: Document, made: Suggested) -> list[bool]:
    answers = predicted_answers(ONLY_BIAS.bias, made)
    return [answers.get(index) == BIASED for index in range(len(document.sentences))]

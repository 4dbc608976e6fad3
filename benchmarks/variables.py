"""What ten variables add to retraining and to analysis. Rules answer them, so that each gets a head that suggests."""

import random
import re
import time

import psutil
from msgspec.structs import replace
from tests.codebooks import codebook_of, mark, variable

from benchmarks.meters import metered
from slantlab_ml.bundle import Bundle
from slantlab_ml.corpora.basil import read_basil
from slantlab_ml.document import Labels
from slantlab_ml.generic.features import Features
from slantlab_ml.manifest import STARTER
from slantlab_ml.retrain import retrain
from slantlab_ml.training.loop import Run

WORDS = ("Trump", "Obama", "Senat", "Democrat", "Republican")
PARTY = re.compile("Democrat|Republican")
CODEBOOK = codebook_of(
    *(variable(f"on {word}", "article", "one", "yes", "no") for word in WORDS[:4]),
    variable("length", "article", "scale", *"12345"),
    variable("digit", "sentence", "one", "yes", "no"),
    variable("said", "sentence", "one", "yes", "no"),
    variable("commas", "sentence", "scale", *"01234"),
    variable("names", "sentence", "many", *WORDS),
    variable("party", "span", "one", "Democrat", "Republican"),
)


def answered(document):
    texts = list(map(document.quote, document.sentences))
    answers = {f"on {word}": "yes" if document.text.count(word) > 2 else "no" for word in WORDS[:4]} | {
        "length": str(min(1 + len(texts) // 10, 5)),
        "digit": ["yes" if re.search(r"\d", text) else "no" for text in texts],
        "said": ["yes" if " said" in text else "no" for text in texts],
        "commas": [str(min(text.count(","), 4)) for text in texts],
        "names": [[word for word in WORDS if word in text] for text in texts],
        "party": [
            [mark(*found.span(), found[0]) for found in PARTY.finditer(document.text, span.start, span.end)]
            for span in document.sentences
        ],
    }
    return replace(document, labels=Labels(answers=answers))


def measure(options):
    documents, starter = list(map(answered, read_basil(options.data))), Bundle.load(STARTER)
    for document in documents:
        starter.encoder.read(document).states()
    with metered(psutil.Process()) as training:
        trained, _ = retrain(documents, starter, CODEBOOK, "quick", "benchmark", Run())
    suggesting = sum(trained.suggests(own.name) for own in CODEBOOK.variables)
    yield f"learning and scoring ten variables on {len(documents)} articles: {training}; {suggesting} of them suggest"

    starter.encoder.cache = None
    without = added = 0
    for turn, document in enumerate(random.Random(0).sample(documents, 41)):
        start = time.perf_counter()
        prediction = starter.graph_and_bias(passage := starter.encoder.read(document))
        starter.add_leaning(passage, prediction)
        analysed = time.perf_counter()
        trained.add_answers(Features(passage), document, prediction)
        if turn:  # the first article warms up
            without, added = without + analysed - start, added + time.perf_counter() - analysed
    yield f"they add {added / without:.1%} to an analysis of {without / 40:.3f} s"

"""All the event corpora that the starter learns from, and the readers of the smaller ones."""

import json
from collections.abc import Callable
from pathlib import Path

from slantlab_ml.corpora import ecb, maven, timebank
from slantlab_ml.corpora.event_text import Examples, Split, every_sentence, train_or_validation
from slantlab_ml.corpora.files import find, json_lines, reading
from slantlab_ml.document import Document, Span
from slantlab_ml.events.examples import EventExample
from slantlab_ml.relations import FAMILY_OF, NONE
from slantlab_ml.sentences import join_sentences, split_sentences

_SPLITS: dict[str, Split] = {"train": "train", "dev": "validation", "test": "test"}
_MECI_TYPES = {"CauseEffect": "causes", "EffectCause": "caused_by", "NoRel": NONE}
_HIEVE_TYPES = {"Coref": "coreference", "SuperSub": "contains", "SubSuper": "contained_by"}


def read_emona(root: Path) -> Examples:
    """Triggers in political news (Lei et al., 2024). Its BASIL part is the test set."""
    for path in find(root, "moral_*_annotations/*.json", "EMONA"):
        with reading(path):
            rows = [row for row in json.loads(path.read_bytes())["sentences"] if row["sentence_text"].strip()]
            text, sentences = join_sentences([row["sentence_text"].rstrip()] for row in rows)
            events = {
                Span(shift + token["start_char"], shift + token["end_char"])
                for row, sentence in zip(rows, sentences, strict=True)
                for shift in [sentence.start - row["sentence_start"]]
                for token in row["tokens_dicts_list"]
                if token["label"] != "non-event"
            }
        document = Document(id=path.stem, text=text, sentences=sentences)
        example = EventExample(document, "emona", events, complete_sentences=every_sentence(document))
        yield "test" if path.stem.startswith("basil") else train_or_validation(path.stem, 8), example


def read_hieve(root: Path) -> Examples:
    """Subevents and coreference in news (Glavaš et al., 2014)."""
    for path in find(root, "hievents/*.json", "HiEve"):
        with reading(path):
            for record in json_lines(path):
                document, spans = timebank.from_lines(record, record["id"], "id")
                example = EventExample(document, "hieve", set(spans.values()))
                for name, kind in _HIEVE_TYPES.items():
                    for source, target in record["relations"].get(name, ()):
                        example.label(spans[source], spans[target], FAMILY_OF[kind], kind)
                example.closed = ("coreference", "subevent")
                yield _SPLITS[path.stem], example


def read_meci(root: Path) -> Examples:
    """Directed causes in Wikipedia (Lai et al., 2022). A document's id is its article, not its chunk."""
    for path in find(root, "causal-en/*/*.tsvx", "MECI"):
        with reading(path):
            heading, *rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
            text = "\n".join(heading[1:])
            spans = {r[1]: Span(int(r[4]), int(r[4]) + len(r[2])) for r in rows if r[0] == "Event"}
            document = Document(id=path.name.split("_chunk")[0], text=text, sentences=split_sentences(text))
            example = EventExample(document, "meci", set(spans.values()))
            for row in rows:
                if row[0] == "Relation" and row[3] in _MECI_TYPES:
                    example.label(spans[row[1]], spans[row[2]], "causal", _MECI_TYPES[row[3]])
            example.closed = ("causal",)
        yield _SPLITS[path.parent.name], example


READERS: tuple[Callable[[Path], Examples], ...] = (
    read_emona,
    read_hieve,
    read_meci,
    ecb.read_ecb,
    ecb.read_storyline,
    maven.read_sample,
    maven.read_causal,
    maven.read_pairs,
    timebank.read_matres,
    timebank.read_tbdense,
    timebank.read_causal_timebank,
    timebank.read_narrativetime,
)


def read_event_corpora(root: Path) -> dict[Split, list[EventExample]]:
    splits: dict[Split, list[EventExample]] = {"train": [], "validation": [], "test": []}
    for reader in READERS:
        for split, example in reader(root):
            splits[split].append(example)
    return splits

"""Small fictional inputs, written for these tests."""

import json

from slantlab_ml.document import Document
from slantlab_ml.sentences import split_sentences

TEXT = "Talks failed. Drivers protested. The mayor resigned. Buses stopped."


def document(text, **fields):
    return Document(text=text, sentences=split_sentences(text), **fields)


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def basil_files(stories=1):
    """Files in BASIL's layout. Each article's second sentence is biased, and its third a stray mark."""
    files = {}
    for story in range(stories):
        for number, source in enumerate(("nyt", "FOX", "hpo"), 1):
            name = f"story{story}_{number}"
            article = {
                "title": f"Ferry vote {story}",
                "date": "2026-03-04",
                "url": f"https://example.org/{name}",
                "source": source,
                "uuid": "repeated",
                "triplet-uuid": f"story{story}",
                "main-event": "Ferry vote",
                "body-paragraphs": [
                    [f"The council met in hall {name}.", " It made a shameless, reckless deal."],
                    ["”", "The ferry leaves at noon."],
                ],
            }
            annotation = {
                "article-level-annotations": {"relative_stance": "center"},
                "phrase-level-annotations": [{"id": "p1", "start": 11, "end": 20}],
            }
            files[f"basil/articles/2026/{name}.json"] = json.dumps(article)
            files[f"basil/annotations/2026/{name}_ann.json"] = json.dumps(annotation)
    return files

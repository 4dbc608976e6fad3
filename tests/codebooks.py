"""Variables of every unit and kind, for the tests."""

import msgspec

from slantlab_ml.codebook.variables import Codebook


def variable(name, unit, kind, *options, **fields):
    """As the API takes it. An option is its name, or all of its fields."""
    options = [{"name": option} if isinstance(option, str) else option for option in options]
    return {"name": name, "unit": unit, "kind": kind, "question": f"Which {name}?", "options": options} | fields


def codebook_of(*variables, **fields):
    return msgspec.convert({"variables": variables} | fields, Codebook)


def mark(start, end, value):
    return {"start": start, "end": end, "value": value}


FRAME = variable("frame", "article", "one", "conflict", "money", "morality")
TONE = variable("tone", "article", "scale", "-2", "-1", "0", "1", "2")
TOPICS = variable("topics", "article", "many", "work", "transport", "health")
NOTE = variable("note", "article", "text")
VOICE = variable("voice", "sentence", "one", "official", "citizen", "nobody")
NAMED = variable("named", "sentence", "one", "yes", "no", asked_if={"voice": ["official", "citizen"]})
ACTORS = variable("actors", "span", "one", "hero", "villain")
EVERY_KIND = [FRAME, TONE, TOPICS, NOTE, VOICE, NAMED, ACTORS]
ONLY_OWN = {"bias": False, "leaning": False, "events": False}

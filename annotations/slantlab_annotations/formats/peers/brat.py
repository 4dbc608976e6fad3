"""brat's standoff files."""

from itertools import combinations
from pathlib import Path

from slantlab_annotations.formats.peers.marks import MARKS, Marks
from slantlab_annotations.formats.reading import PlacedError, Record
from slantlab_annotations.formats.text import InputFile
from slantlab_ml.document import Span

SUFFIX = ".ann"
NAMELESS = "brat"  # its files name no annotator, so their folder stands for one


def annotation_file(text_file: Path) -> Path:
    return text_file.with_suffix(SUFFIX.upper() if text_file.suffix.isupper() else SUFFIX)


def record_of(text_file: InputFile, annotations: InputFile) -> Record:
    """An event stands for its trigger. Its arguments, and attributes and notes, are reported."""
    marks, triggers, wordings = Marks(NAMELESS), {}, []
    for number, line in enumerate(annotations.lines(), 1):
        try:
            key, fields, *words = line.rstrip("\n").split("\t") if line.strip() else ("", "")
            label, *parts = fields.replace(";", " ").split() or [""]
            if key.startswith("T"):
                marks.spans.append((key, Span(int(parts[0]), int(parts[-1])), label))
                wordings += [(marks.spans[-1][1], words[0])] if len(parts) == 2 else []
            elif key.startswith("E"):
                triggers[key] = label.split(":")[1]
                marks.choices += [f"the argument {part.split(':')[0]}" for part in parts]
            elif key.startswith("R"):
                marks.links.append((parts[0].split(":")[1], parts[1].split(":")[1], label))
            elif key == "*":
                marks.links += [(first, second, label) for first, second in combinations(parts[:300], 2)]
            elif key:
                marks.choices.append(label)
        except (IndexError, ValueError) as error:
            raise PlacedError(f"{annotations.path.name}, line {number}", "not a line of brat's format") from error
    marks.spans = [(key, span, "event" if key in triggers.values() else label) for key, span, label in marks.spans]
    marks.links = [(triggers.get(str(a), a), triggers.get(str(b), b), label) for a, b, label in marks.links]
    for text in (text_file.text(), "".join(text_file.pieces())):  # offsets may or may not count carriage returns
        if all(text[span.start : span.end].split() == words.split() for span, words in wordings):
            return {"id": text_file.path.stem, "text": text, MARKS: (marks,)}
    raise PlacedError(annotations.path.name, "its offsets do not fit the text beside it")

"""A folder that `datasets.load_dataset` opens, with a file for each split."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec

from slantlab_annotations.formats.parsers.tables import WHOLE_RECORD
from slantlab_annotations.formats.writers.variable_columns import Cells, Column, columns_for
from slantlab_ml.codebook.variables import Codebook
from slantlab_ml.document import Document

_SPLITS = {"": "train", "train": "train", "dev": "validation", "test": "test", "aside": "set_aside"}
_ROWS_AT_ONCE = 500


def write_parts(documents: Iterable[Document], folder: Path, codebook: Codebook) -> str:
    """Returns the heading that the card needs, to name the splits."""
    import pyarrow as pa  # slow to import
    import pyarrow.parquet

    spans = pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32()}))
    edge = pa.struct({"source": pa.int32(), "target": pa.int32(), "family": pa.string(), "type": pa.string()})
    columns = dict.fromkeys(("id", "title", "text", "source", "url", "story"), pa.string()) | {"date": pa.date32()}
    columns |= {"sentences": spans, "bias": pa.list_(pa.bool_()), "events": spans, "relations": pa.list_(edge)}
    columns |= {"leaning": pa.string(), "model_bias": pa.list_(pa.float32()), WHOLE_RECORD: pa.string()}
    own = columns_for(codebook, columns)
    for column in own:
        kind = {"number": pa.float64(), "option": pa.int8()}.get(column.holds, pa.string())
        columns[column.name] = pa.list_(kind) if column.variable.by_sentence else kind
    schema = pa.schema(columns)
    waiting: dict[str, list[dict[str, Any]]] = {}
    with ExitStack() as stack:
        files = {}

        def flush(split: str) -> None:
            if split not in files:
                files[split] = stack.enter_context(pyarrow.parquet.ParquetWriter(folder / f"{split}.parquet", schema))
            files[split].write_table(pa.Table.from_pylist(waiting.pop(split), schema))

        for document in documents:
            rows = waiting.setdefault(split := _SPLITS[document.part], [])
            rows.append(_row(document) | _answers(document, own, codebook))
            if len(rows) == _ROWS_AT_ONCE:
                flush(split)
        for split in list(waiting):
            flush(split)
    entries = "".join(f"  - split: {s}\n    path: {s}.parquet\n" for s in dict.fromkeys(_SPLITS.values()) if s in files)
    return f"---\nconfigs:\n- config_name: default\n  data_files:\n{entries}---\n\n"


def _row(document: Document) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(document)
    whole = msgspec.json.encode(fields | {"text": ""}).decode()
    scores = document.prediction and document.prediction.bias
    return fields | (fields["labels"] or {}) | {"date": document.date, "model_bias": scores, WHOLE_RECORD: whole}


def _answers(document: Document, columns: list[Column], codebook: Codebook) -> dict[str, Any]:
    cells, sentences = Cells(document, codebook), range(len(document.sentences))
    return {
        column.name: [cells.at(column, index) for index in sentences]
        if column.variable.by_sentence
        else cells.at(column)
        for column in columns
    }

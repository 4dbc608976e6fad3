from msgspec import Struct
from msgspec.structs import force_setattr

ROBERTA, TAGGER = "FacebookAI/roberta-base", "dslim/bert-base-NER"
# Commits on the hub, whose main branches may move. Manifests of format 1 name none and mean these, so they stay.
PINNED = {
    ROBERTA: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",  # for other languages
    TAGGER: "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
}


class EncoderSpec(Struct, frozen=True):
    """Which pretrained encoder is read, and how."""

    name: str = ROBERTA  # a Hugging Face model, or a folder that holds one
    revision: str | None = None  # its commit on the hub; by default the pinned one, if there is one
    layers: int | None = 8  # later layers are dropped; None keeps them all
    averaged_layers: int = 4
    window: int = 512
    sentence_markers: bool = False  # wrap every sentence in the start and end tokens, as Lei and Huang do
    int8: bool = True  # on a CPU, run through ONNX Runtime with 8-bit weights

    def __post_init__(self) -> None:
        force_setattr(self, "revision", self.revision or PINNED.get(self.name))

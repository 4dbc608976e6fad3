from msgspec import Struct


class EncoderSpec(Struct, frozen=True):
    """Which pretrained encoder is read, and how."""

    name: str = "FacebookAI/roberta-base"  # a Hugging Face model, or a folder that holds one
    layers: int | None = 8  # later layers are dropped; None keeps them all
    averaged_layers: int = 4
    window: int = 512
    sentence_markers: bool = False  # wrap every sentence in the start and end tokens, as Lei and Huang do
    int8: bool = True  # on a CPU, run through ONNX Runtime with 8-bit weights

from msgspec import Struct


class SegmenterSettings(Struct, frozen=True, kw_only=True):
    width: int = 384
    dropout: float = 0.3

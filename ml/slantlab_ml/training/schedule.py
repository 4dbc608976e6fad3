from msgspec import Struct


class Schedule(Struct, frozen=True, kw_only=True):
    epochs: int
    batch: int = 8  # articles per step
    rate: float = 1e-3
    encoder_rate: float = 0.0  # above zero, the head fine-tunes a private copy of the encoder
    adapter_rate: float = 0.0  # of the shared encoder's adapters, where they train
    pieces: int = 1  # a batch's gradients are worked out in so many parts, to save memory
    weight_decay: float = 0.01
    dropout: bool = True  # without it, outputs that are held to their earlier values do not drift
    warmup: float = 0.1  # share of the steps, after which the rate falls to zero
    adagrad: bool = False  # in place of AdamW, and at a constant rate
    least_steps: int = 0  # a handful of articles gets more epochs, to be learnt at all
    patience: int = 3  # epochs without a better validation score before training stops
    seed: int = 0


class Epoch(Struct):
    loss: float
    validation: float | None

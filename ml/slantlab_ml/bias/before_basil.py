"""The starter's bias model as it was before it met BASIL. Only a model that begins here can be scored on BASIL."""

from safetensors.torch import load_file

from slantlab_ml.bias.model import BiasModel
from slantlab_ml.encoder.module import best_device
from slantlab_ml.encoder.shared import SharedEncoder
from slantlab_ml.manifest import STARTER, Manifest, read_manifest

FILE = "bias-before-basil.safetensors"


def before_basil(encoder: SharedEncoder) -> BiasModel | None:
    """`None` unless `encoder` is that of the starter in this release."""
    manifest = read_manifest(STARTER)
    assert isinstance(manifest, Manifest)
    card = manifest.bias
    if encoder.fingerprint != card.encoder_fingerprint:
        return None
    model = BiasModel(encoder, card.settings)
    model.load_state_dict(load_file(STARTER / FILE))
    return model.to(best_device()).eval()

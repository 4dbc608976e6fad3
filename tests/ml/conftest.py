import pytest
import torch
import transformers

from slantlab_ml.encoder.shared import shared_encoder
from slantlab_ml.encoder.spec import EncoderSpec


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Saves a small encoder with random weights and RoBERTa's tokenizer, and returns its folder."""

    def save(kind, **options):
        folder = tmp_path_factory.mktemp(kind)
        tokenizer = transformers.AutoTokenizer.from_pretrained(EncoderSpec().name)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
        config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes, **options)
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def tiny_encoder(tiny_model):
    return shared_encoder(EncoderSpec(tiny_model("roberta"), averaged_layers=2, window=64, int8=False))

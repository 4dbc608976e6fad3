"""The encoder of Lei and Huang's pipeline. Its weights are random, which costs the same as trained ones."""

from transformers import AutoTokenizer, LongformerConfig, LongformerModel, logging

from slantlab_ml.encoder.module import best_device
from slantlab_ml.encoder.spec import EncoderSpec

GRAPH_TOKENS, BIAS_TOKENS = 2048, 2550  # where the paper cuts an article


class Longformer:
    """Its input is neither padded to the paper's fixed length nor followed by the paper's heads, which flatters it."""

    def __init__(self):
        logging.set_verbosity_error()
        self.tokenizer = AutoTokenizer.from_pretrained(EncoderSpec().name)  # the two share a vocabulary
        config = LongformerConfig(vocab_size=50265, max_position_embeddings=4098, attention_window=512)
        self.model = LongformerModel(config).eval().to(best_device())

    def __call__(self, document, tokens):
        ids = self.tokenizer(document.text, truncation=True, max_length=tokens, return_tensors="pt").input_ids
        return self.model(ids.to(best_device())).last_hidden_state.cpu()

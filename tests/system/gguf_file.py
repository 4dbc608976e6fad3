"""Writes a Hugging Face model of the Llama architecture in the format that llama.cpp reads."""

import json
from pathlib import Path

import gguf
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(target):
    folder = Path(
        snapshot_download(SMALL_MODEL, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"])
    )
    config, tokenizer, about = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([gguf.TokenType.CONTROL if own in special else gguf.TokenType.NORMAL for own in vocabulary])
    writer.add_token_merges([own if isinstance(own, str) else " ".join(own) for own in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(about["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_width = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in load_file(folder / "model.safetensors").items():
        if (
            "q_proj" in name or "k_proj" in name
        ):  # llama.cpp rotates neighbouring rows, and transformers a head's halves
            weights = weights.unflatten(0, (-1, 2, head_width // 2)).transpose(1, 2).flatten(0, 2)
        stored = weights.to(torch.float16 if weights.ndim > 1 else torch.float32).numpy()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

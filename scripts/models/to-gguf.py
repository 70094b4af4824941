"""Converts the published weights of SmolLM3 or Granite to a GGUF file, because `ollama create` imports neither.

    to-gguf.py WEIGHTS_FOLDER OUTPUT.gguf

llama.cpp's own converter does the same, but needs PyTorch. This needs only `gguf` and `numpy`.
"""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal


class Family(NamedTuple):
    name: str
    architecture: gguf.MODEL_ARCH
    # llama.cpp's name for the way that text is split before it is tokenized.
    pre_tokenizer: str


FAMILIES = {
    "smollm3": Family("SmolLM3-3B", gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "granite": Family("Granite 3.3 2B Instruct", gguf.MODEL_ARCH.GRANITE, "refact"),
}


def describe_network(out: gguf.GGUFWriter, config: dict) -> None:
    settings = {
        "num_hidden_layers": out.add_block_count,
        "max_position_embeddings": out.add_context_length,
        "hidden_size": out.add_embedding_length,
        "intermediate_size": out.add_feed_forward_length,
        "num_attention_heads": out.add_head_count,
        "num_key_value_heads": out.add_head_count_kv,
        "rope_theta": out.add_rope_freq_base,
        "rms_norm_eps": out.add_layer_norm_rms_eps,
        "vocab_size": out.add_vocab_size,
    }
    if config["model_type"] == "granite":
        settings |= {
            "attention_multiplier": out.add_attention_scale,
            "embedding_multiplier": out.add_embedding_scale,
            "residual_multiplier": out.add_residual_scale,
            "logits_scaling": out.add_logit_scale,
        }
    for key, add in settings.items():
        add(config[key])
    out.add_rope_dimension_count(head_size(config))
    out.add_name(FAMILIES[config["model_type"]].name)
    out.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)


def describe_tokenizer(out: gguf.GGUFWriter, folder: Path, family: Family) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for token in tokenizer["added_tokens"]:
        # <think> is added but not special. As a control token the server would leave it out of the reply.
        kind = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        tokens[token["id"]] = (token["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))))
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(family.pre_tokenizer)
    out.add_token_list(list(texts))
    out.add_token_types(list(kinds))
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False
    special.add_to_gguf(out, quiet=True)


def head_size(config: dict) -> int:
    return config["hidden_size"] // config["num_attention_heads"]


def interleave_heads(matrix: np.ndarray, size: int) -> np.ndarray:
    """The published weights rotate row i of a head with row i + size/2. llama.cpp rotates adjacent rows."""
    within_head = np.arange(size).reshape(2, size // 2).T.ravel()
    return matrix[np.add.outer(np.arange(0, len(matrix), size), within_head).ravel()]


def add_tensor(out: gguf.GGUFWriter, name: str, tensor: LocalTensor, config: dict) -> None:
    raw = tensor.mmap_bytes()
    if len(tensor.shape) == 1:
        out.add_tensor(name, gguf.dequantize(raw, gguf.GGMLQuantizationType.BF16))
        return
    matrix = raw.view(np.uint16).reshape(tensor.shape)
    if name.endswith(("attn_q.weight", "attn_k.weight")):
        matrix = interleave_heads(matrix, head_size(config))
    out.add_tensor(name, matrix, raw_dtype=gguf.GGMLQuantizationType.BF16)


def convert(folder: Path, path: str) -> None:
    config = json.loads((folder / "config.json").read_text())
    family = FAMILIES[config["model_type"]]
    out = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[family.architecture])
    describe_network(out, config)
    describe_tokenizer(out, folder, family)
    gguf_names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
    for shard in sorted(folder.glob("*.safetensors")):
        with SafetensorsLocal(shard) as tensors:
            for name, tensor in tensors.items():
                add_tensor(out, gguf_names.get_name(name, try_suffixes=[".weight"]), tensor, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), sys.argv[2])

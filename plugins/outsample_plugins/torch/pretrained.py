"""Pretrained networks from Hugging Face or a folder, and their form inside a stored model."""

import json
import string
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from outsample.api import Array, Arrays, InputError, padded

LIBRARIES = ("torch", "transformers")
FILES = ["*.json", "model*.safetensors", "vocab.txt", "merges.txt", "*.model"]
LONGEST_TEXT = 20_000  # characters given to the tokenizer


def folder_of(model: str, example: str) -> Path:
    """Downloads it if it is no folder and not yet in Hugging Face's cache."""
    if not model:
        raise InputError(f"Name a model on Hugging Face, or its folder, as in {example}.")
    if not (folder := Path(model).expanduser()).is_dir():
        try:
            folder = _downloaded(model)
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f'"{model}" is no folder, and Hugging Face did not give it: {reason}'
            ) from None
    if not (folder / "config.json").is_file() or not any(folder.glob("model*.safetensors")):
        raise InputError(f'The model "{model}" needs a config.json and weights in safetensors.')
    return folder


@cache
def _downloaded(model: str) -> Path:
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(model, allow_patterns=FILES, ignore_patterns="*/*"))


@contextmanager
def quietly() -> Iterator[Any]:
    """The library, without its progress bars and its notes about unused heads."""
    import transformers
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def design(folder: Path, tokens: int | None = None) -> Arrays:
    """All but the weights. With `tokens`, also a tokenizer that cuts a text to so many."""
    with quietly() as library:
        config = library.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        texts = {"config": config.to_json_string(use_diff=False)}
        if tokens:
            found = library.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            found.backend_tokenizer.no_padding()
            found.backend_tokenizer.enable_truncation(min(tokens, found.model_max_length))
            texts["tokenizer"] = found.backend_tokenizer.to_str()
    return {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}


def trained_weights(folder: Path) -> dict[str, Any]:
    with quietly() as library:
        options = {
            "trust_remote_code": False,
            "use_safetensors": True,
            "attn_implementation": "eager",
        }
        return dict(library.AutoModel.from_pretrained(folder, **options).state_dict())


def configuration(text: bytes) -> Any:
    """From a config.json, less the keys that can name code to fetch and run."""
    barred = ("_", "auto_map", "attn_implementation", "experts_implementation", "quantization")

    def safe(pairs: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in pairs.items() if not key.startswith(barred)}

    with quietly() as library:
        return library.AutoConfig.for_model(**json.loads(text, object_hook=safe))


def body(arrays: Arrays) -> Any:
    """The network of a `design`, with its weights not yet set."""
    import torch

    config = configuration(bytes(arrays["config"]))
    with quietly() as library:
        return library.AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)


def tokenizer(arrays: Arrays) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_str(bytes(arrays["tokenizer"]).decode())


def embedded(network: Any, tokenizer: Any, texts: Sequence[str]) -> Array:
    """(texts, width) as a tensor: the mean of each text's last hidden states."""
    import torch

    pieces = [tokenizer.encode(text[:LONGEST_TEXT]).ids or [0] for text in texts]
    tokens = torch.as_tensor(padded(pieces), dtype=torch.long, device=network.device)
    real = tokens >= 0
    filled = torch.where(real, tokens, network.config.pad_token_id or 0)
    states = network(input_ids=filled, attention_mask=real.long()).last_hidden_state
    return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)


def toy_text_model(folder: Path) -> str:
    """Write a tiny, untrained text model, for checks that must download nothing."""
    import torch

    letters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    with quietly() as library, torch.random.fork_rng():
        torch.manual_seed(0)
        config = library.BertConfig(
            vocab_size=len(words),
            hidden_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=16,
        )
        library.BertModel(config).save_pretrained(folder)
        library.BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)

"""What a checkpoint's settings say about its computation, and whether that is ESM-2's."""

import json
from pathlib import Path
from typing import Any

from sklearn_ssp.errors import InputError

CONFIG, VOCABULARY = "config.json", "vocab.txt"
_SPECIAL, _LETTERS = ["<cls>", "<pad>", "<eos>", "<unk>"], "LAGVSERTIDPKQNFYMHWCXBUZO"
TOKENS = {letter: token for token, letter in enumerate(_LETTERS, start=len(_SPECIAL))}
_N_TOKENS = 33
_SIZES = {
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "width": "hidden_size",
    "inner_width": "intermediate_size",
}
# What a checkpoint is if it turns the setting on.
_REFUSED = {
    "is_folding_model": "it is ESMFold",
    "emb_layer_norm_before": "it normalises the tokens' embeddings, as ESM-1b does",
    "is_decoder": "it reads in one direction",
    "auto_map": "it needs code of its own",
    "quantization_config": "its weights are quantised",
}


def read_config(folder: Path) -> dict[str, Any]:
    """The fields of a `Checkpoint` that its settings give. The defaults are transformers'."""
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        _check_architecture(config)
        _check_vocabulary(config, folder / VOCABULARY)
        sizes = {field: int(config[key]) for field, key in _SIZES.items()}
        if min(sizes.values()) < 1 or sizes["width"] % (2 * sizes["n_heads"]):
            raise ValueError("it needs layers, and heads of an even size")
        return sizes | {
            "layer_norm_eps": float(config.get("layer_norm_eps", 1e-12)),
            "token_dropout": bool(config.get("token_dropout")),
            "rope_theta": float(config.get("rope_theta", 10_000)),
        }
    except (KeyError, OSError, TypeError, ValueError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{folder / CONFIG} does not describe an ESM-2 model: {reason}") from None


def _check_architecture(config: dict[str, Any]) -> None:
    if config["model_type"] != "esm":
        raise ValueError(f"its model_type is {config['model_type']!r}")
    if (positions := config.get("position_embedding_type", "absolute")) != "rotary":
        relatives = ", as in ESM-1b and ESM-1v" * (positions == "absolute")
        raise ValueError(f"its position_embedding_type is {positions!r}{relatives}")
    for setting, meaning in _REFUSED.items():
        if config.get(setting):
            raise ValueError(f"{meaning} ({setting})")


def _check_vocabulary(config: dict[str, Any], path: Path) -> None:
    """Tokens that were added after ESM-2's do no harm, since no sequence holds them."""
    tokens = path.read_text("utf-8").split() if path.is_file() else config.get("vocab_list")
    used = [*_SPECIAL, *_LETTERS]
    if tokens and tokens[: len(used)] != used:
        raise ValueError("its vocabulary has other tokens, or another order")
    if not tokens and config["vocab_size"] != _N_TOKENS:
        raise ValueError(
            f"its vocabulary has {config['vocab_size']} tokens, not {_N_TOKENS}, and no "
            f"{VOCABULARY} lists them"
        )

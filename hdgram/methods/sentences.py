"""Sentence embeddings (Reimers and Gurevych, 2019) from a model's ONNX export, with no PyTorch."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hdgram.errors import Unavailable
from hdgram.extras import require
from hdgram.methods.arrays import Array, spans
from hdgram.methods.workers import thread_count
from hdgram.progress import progress

#: all-MiniLM-L6-v2 of sentence-transformers, as exported to ONNX.
MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
_BATCH = 32


def embedded(texts: pl.Series, model: str) -> Array:
    """A row of unit length for each text. An empty text gets a blank row."""
    tokenizer, session, takes_first = _loaded(model)
    texts = texts.cast(pl.String).str.strip_chars().replace("", None)
    known = texts.drop_nulls().unique(maintain_order=True)
    # Like lengths go together, so that little is padding.
    known = known[np.argsort(known.str.len_chars().to_numpy(), kind="stable")]

    def vectors(batch: list[str]) -> Array:
        encoded = tokenizer.encode_batch([text[: 20 * MAX_TOKENS] for text in batch])
        ids, mask = (
            np.array(own, np.int64)
            for own in zip(*((e.ids, e.attention_mask) for e in encoded), strict=True)
        )
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {own.name: inputs[own.name] for own in session.get_inputs()})[0]
        pooled = (
            states[:, 0]
            if takes_first
            else np.einsum("ntd,nt->nd", states, mask.astype(np.float32))
        )
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)

    batches = progress(spans(len(known), _BATCH), "embedding")
    parts = [vectors(known[span].to_list()) for span in batches]
    x = np.vstack([*parts, np.nan * (parts[0][:1] if parts else vectors(["."]))])
    return x[
        texts.replace_strict(known, range(len(known)), default=-1, return_dtype=pl.Int64)
        .fill_null(-1)
        .to_numpy()
    ]


@lru_cache(1)
def _loaded(model: str) -> tuple[Any, Any, bool]:
    """The tokenizer, the network, and whether it stands for a text by its first token."""
    runtime, tokenizers = (
        require(name, "text", "vectorize(…, 'embed')") for name in ("onnxruntime", "tokenizers")
    )
    weights = _file(model, "onnx/model.onnx") or _file(model, "model.onnx")
    if not (weights and (words := _file(model, "tokenizer.json"))):
        raise Unavailable(
            f"{model!r} has no model.onnx and tokenizer.json that could be found or downloaded. "
            f"Check the name and the network, or give an ONNX export, such as {MODEL!r}."
        )
    tokenizer = tokenizers.Tokenizer.from_file(words)
    tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
    tokenizer.padding = tokenizers.Padding(
        pad_id=tokenizer.padding.pad_id if tokenizer.padding else 0
    )
    options = runtime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = runtime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    pooling = _file(model, "1_Pooling/config.json")
    takes_first = bool(
        pooling and json.loads(Path(pooling).read_bytes()).get("pooling_mode_cls_token")
    )
    return tokenizer.compile(), session, takes_first


def _file(model: str, name: str) -> str | None:
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder / name) if (folder / name).is_file() else None
    hub = require("huggingface_hub", "text", "vectorize(…, 'embed')")
    try:
        return str(hub.hf_hub_download(model, name))
    except OSError, ValueError, hub.errors.EntryNotFoundError:
        return None

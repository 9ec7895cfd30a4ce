import json

import numpy as np
import onnxruntime
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from memgraph.models import conversion

WIDTH, HEADS, WORDS = 32, 4, 50
LAYER = "encoder.layer.0"


def random_bert():
    random = np.random.default_rng(0)
    shapes = {
        f"embeddings.{table}_embeddings.weight": (rows, WIDTH)
        for table, rows in {"word": WORDS, "position": 16, "token_type": 2}.items()
    }
    for name in ("embeddings", f"{LAYER}.attention.output", f"{LAYER}.output"):
        shapes |= {f"{name}.LayerNorm.{part}": (WIDTH,) for part in ("weight", "bias")}
    attention = [f"attention.self.{view}" for view in ("query", "key", "value")]
    for name in (*attention, "attention.output.dense", "intermediate.dense", "output.dense"):
        shapes |= {f"{LAYER}.{name}.weight": (WIDTH, WIDTH), f"{LAYER}.{name}.bias": (WIDTH,)}
    return {
        name: random.normal("LayerNorm.weight" in name, 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def by_hand(weights, ids):
    def dense(name, x):
        return x @ weights[f"{LAYER}.{name}.weight"].T + weights[f"{LAYER}.{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": range(len(ids)), "token_type": 0}
    x = sum(weights[f"embeddings.{table}_embeddings.weight"][at] for table, at in rows.items())
    x = norm("embeddings", x)
    query, key, value = (
        dense(f"attention.self.{view}", x).reshape(len(ids), HEADS, -1).swapaxes(0, 1)
        for view in ("query", "key", "value")
    )
    seen = softmax(query @ key.swapaxes(1, 2) / np.sqrt(WIDTH / HEADS), axis=-1) @ value
    seen = dense("attention.output.dense", seen.swapaxes(0, 1).reshape(x.shape))
    x = norm(f"{LAYER}.attention.output", x + seen)
    wide = dense("intermediate.dense", x)
    return norm(f"{LAYER}.output", x + dense("output.dense", wide * (1 + erf(wide / 2**0.5)) / 2))


def test_a_converted_model_computes_what_bert_does_whatever_the_padding(tmp_path):
    save_file(weights := random_bert(), tmp_path / conversion.WEIGHTS_FILE)
    config = {"num_hidden_layers": 1, "num_attention_heads": HEADS, "hidden_size": WIDTH}
    for name in conversion.TEXT_FILES:
        (tmp_path / name).write_text(
            json.dumps(config | {"vocab_size": WORDS, "layer_norm_eps": 1e-12})
        )
    (built := tmp_path / "built").mkdir()
    conversion.convert(tmp_path, built)

    ids = np.array([[3, 9, 27, 4, 49], [7, 8, 2, 0, 0]], np.int64)
    session = onnxruntime.InferenceSession(built / conversion.MODEL_FILE)
    (states,) = session.run(None, {"input_ids": ids, "attention_mask": (ids > 0).astype(np.int64)})
    for row, found in zip(ids, states, strict=True):
        expected = by_hand(weights, row[row > 0])
        assert np.abs(found[: len(expected)] - expected).max() < 0.15

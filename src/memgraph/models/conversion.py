"""Builds a small ONNX model from a BERT's published weights, with no torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper, parser
from safetensors import safe_open

MODEL_FILE = "model.onnx"
TEXT_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
WEIGHTS_FILE = "model.safetensors"
# A product's weights leave one bit unused, since older x86 processors overflow on all eight.
TABLE_PEAK, PRODUCT_PEAK = 127, 63
ROWS = 8192  # of the table of words, converted at a time: as floats the whole is very large

_START = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1]>
encoder (int64[batch, length] input_ids, int64[batch, length] attention_mask)
    => (float[batch, length, width] states)
<int64 one = {1}> {
    bytes = Gather(words, input_ids)
    steps = Gather(words_step, input_ids)
    levels = Cast<to = 1>(bytes)
    meanings = Mul(levels, steps)
    count = CumSum<exclusive = 1>(attention_mask, one)
    places = Gather(positions, count)
    mask = Cast<to = 6>(attention_mask)
"""


class _Graph:
    """Lines of ONNX's text format, and the arrays that they name."""

    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self.lines = [_START]
        self.arrays: dict[str, NDArray[Any]] = {}

    def node(self, operator: str, *inputs: str | NDArray[Any]) -> str:
        """Add a step, and return the name of its result."""
        result, names = f"step{len(self.lines)}", []
        for place, own in enumerate(inputs):
            if not isinstance(own, str):
                self.arrays[f"{result}_{place}"] = own
            names.append(own if isinstance(own, str) else f"{result}_{place}")
        self.lines.append(f"{result} = {operator}({', '.join(names)})")
        return result

    def read(self, name: str, rows: slice = slice(None)) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_slice(name)[rows], np.float32)

    def dense(self, name: str, states: str) -> str:
        levels, steps = _quantized(self.read(f"{name}.weight"), PRODUCT_PEAK)
        product = self.node("com.microsoft.DynamicQuantizeMatMul", states, levels.T, steps[:, 0])
        return self.node("Add", product, self.read(f"{name}.bias"))

    def normed_sum(self, name: str, first: str, second: str) -> str:
        return self.node(
            f"LayerNormalization<epsilon = {self._config['layer_norm_eps']:.1e}>",
            self.node("Add", first, second),
            self.read(f"{name}.LayerNorm.weight"),
            self.read(f"{name}.LayerNorm.bias"),
        )

    def embeddings(self) -> str:
        table, size = "embeddings.word_embeddings.weight", self._config["vocab_size"]
        blocks = (slice(start, min(start + ROWS, size)) for start in range(0, size, ROWS))
        parts = [_quantized(self.read(table, rows), TABLE_PEAK) for rows in blocks]
        self.arrays["words"] = np.concatenate([levels for levels, _ in parts])
        self.arrays["words_step"] = np.concatenate([steps for _, steps in parts])
        positions = self.read("embeddings.position_embeddings.weight")
        first_text = self.read("embeddings.token_type_embeddings.weight")[0]
        self.arrays["positions"] = positions + first_text
        return self.normed_sum("embeddings", "meanings", "places")

    def layer(self, name: str, states: str) -> str:
        views = [
            self.dense(f"{name}.attention.self.{v}", states) for v in ("query", "key", "value")
        ]
        heads = self._config["num_attention_heads"]
        no_bias = np.zeros(3 * self._config["hidden_size"], np.float32)
        seen = self.node(
            f"com.microsoft.MultiHeadAttention<num_heads = {heads}>", *views, no_bias, "mask"
        )
        output = f"{name}.attention.output"
        states = self.normed_sum(output, states, self.dense(f"{output}.dense", seen))
        wide = self.node("Gelu", self.dense(f"{name}.intermediate.dense", states))
        return self.normed_sum(f"{name}.output", states, self.dense(f"{name}.output.dense", wide))


def convert(source: Path, target: Path) -> None:
    """Write into `target` what fastembed needs to run the model that is in `source`."""
    config = json.loads((source / "config.json").read_bytes())
    with safe_open(source / WEIGHTS_FILE, "numpy") as weights:
        graph = _Graph(weights, config)
        states = graph.embeddings()
        for number in range(config["num_hidden_layers"]):
            states = graph.layer(f"encoder.layer.{number}", states)
    model = parser.parse_model("\n".join([*graph.lines, f"states = Identity({states}) }}"]))
    for name, array in graph.arrays.items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save(model, target / MODEL_FILE)
    for name in TEXT_FILES:
        shutil.copyfile(source / name, target / name)


def _quantized(matrix: NDArray[np.float32], peak: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row as whole numbers up to `peak`, and what one of them is worth in that row."""
    steps = np.abs(matrix).max(axis=1, keepdims=True).clip(1e-12) / peak
    return np.rint(matrix / steps).astype(np.int8), steps

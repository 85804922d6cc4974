"""How likely each block is to be main content: the mean of boosted trees and a small neural network."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from portside.convert.html.main_content.arrays import Array
from portside.convert.html.main_content.features import Features, Lexicons
from portside.convert.html.main_content.words import Lexicon

WEIGHTS = Path(__file__).with_name("weights.npz")
TREE_DEPTH = 7
# The trees cost more than the network, and are asked only about a block that it puts between these.
HOPELESS, CERTAIN = 0.02, 0.9
# Blocks are scored this many at a time, which bounds memory.
BATCH = 256


def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(values / 2)


class Trees(NamedTuple):
    """All nodes in one list. A right child follows the left one, and a leaf leads to itself."""

    roots: Array
    feature: Array
    threshold: Array
    left: Array
    value: Array

    def predict(self, rows: Array) -> Array:
        cells, row_starts = rows.ravel(), np.arange(len(rows))[:, None] * rows.shape[1]
        nodes = self.roots[None, :]
        for _ in range(TREE_DEPTH):
            goes_right = cells.take(row_starts + self.feature.take(nodes)) > self.threshold.take(nodes)
            nodes = self.left.take(nodes) + goes_right
        return sigmoid(self.value.take(nodes).sum(axis=1))


def compress(rows: Array) -> Array:
    """Bring counts and shares to a like scale. This is arcsinh, which NumPy itself computes far more slowly."""
    sizes = np.abs(2 * rows)
    compressed: Array = np.copysign(np.log(sizes + np.sqrt(sizes * sizes + 1)), rows)
    return compressed


class Network(NamedTuple):
    mean: Array
    spread: Array
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    last: Array
    last_bias: Array

    def inputs(self, rows: Array) -> Array:
        scaled: Array = ((compress(rows) - self.mean) / self.spread).clip(-4, 4)
        return scaled

    def predict(self, rows: Array) -> Array:
        hidden = np.maximum(self.inputs(rows) @ self.first + self.first_bias, 0)
        hidden = np.maximum(hidden @ self.second + self.second_bias, 0)
        return sigmoid(hidden @ self.last + self.last_bias)


class Model(NamedTuple):
    lexicons: Lexicons
    network: Network
    trees: Trees

    def predict(self, features: Features) -> Array:
        matrix = features.matrix(self.lexicons)
        return np.concatenate([self._predict(matrix[at : at + BATCH]) for at in range(0, len(matrix), BATCH)])

    def _predict(self, rows: Array) -> Array:
        probabilities = self.network.predict(rows)
        doubtful = (probabilities > HOPELESS) & (probabilities < CERTAIN)
        probabilities[doubtful] = (probabilities[doubtful] + self.trees.predict(rows[doubtful])) / 2
        return probabilities

    def save(self, path: Path) -> None:
        parts = {**self.lexicons._asdict(), "network": self.network, "trees": self.trees}
        arrays = {f"{name}.{field}": array for name, part in parts.items() for field, array in part._asdict().items()}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:

            def part(name: str, fields: tuple[str, ...]) -> list[Array]:
                return [arrays[f"{name}.{field}"] for field in fields]

            return cls(
                Lexicons(*(Lexicon(*part(name, Lexicon._fields)) for name in Lexicons._fields)),
                Network(*part("network", Network._fields)),
                Trees(*part("trees", Trees._fields)),
            )


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS)

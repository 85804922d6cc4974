"""Fit the main-content model to labelled pages."""

import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from portside.convert.html.main_content.arrays import running_total
from portside.convert.html.main_content.features import NEIGHBOURS, Features, Lexicons
from portside.convert.html.main_content.model import TREE_DEPTH, Model, Network, Trees, compress, sigmoid
from portside.convert.html.main_content.words import Lexicon, Words

SEED = 0
# A word is learnt only if this many hosts use it, so that the model knows no one site.
MIN_HOSTS = 8
LEXICON_FOLDS = 5
# The share of pages that are shown without the words of their text, as if they were in another language.
FOREIGN_SHARE = 0.12
TREE_COUNT = 140
TREE_ROWS = 0.5
TREE_SETTINGS = {
    "objective": "cross_entropy",
    "learning_rate": 0.09,
    "num_leaves": 32,
    "max_depth": TREE_DEPTH,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.25,
    "lambda_l2": 30,
    "max_bin": 63,
    "seed": SEED,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
WIDTHS = (128, 32)
STEPS, BATCH, RATE, DECAY, DROPOUT = 1000, 512, 3e-3, 0.05, 0.25


@dataclass
class Example:
    host: str
    features: Features
    # Per block: the share of it that is main content, and how much an error on it matters.
    target: np.ndarray
    weight: np.ndarray


def fold_of(host: str, count: int, salt: str = "") -> int:
    return zlib.crc32((salt + host).encode()) % count


def fit(examples: list[Example]) -> Model:
    random = np.random.default_rng(SEED)
    # The trees must see word scores as they come out on unknown sites, so a page is scored by the other folds.
    folds = np.array([fold_of(example.host, LEXICON_FOLDS, "words") for example in examples])
    choices = [np.ones(len(folds), dtype=bool), *(folds != fold for fold in range(LEXICON_FOLDS))]
    fitted = (_fit_lexicons(examples, task, choices) for task in (_name_task, _text_task, _opener_task))
    lexicons, *held_out = map(Lexicons, *fitted)
    unknown = Lexicon(np.zeros(1), np.zeros(1))
    matrices = []
    for example, fold in zip(examples, folds, strict=True):
        foreign = {"texts": unknown, "openers": unknown} if random.random() < FOREIGN_SHARE else {}
        matrices.append(example.features.matrix(held_out[fold]._replace(**foreign)))
    rows = np.ascontiguousarray(np.vstack(matrices))
    target = np.concatenate([example.target for example in examples])
    weight = np.concatenate([example.weight for example in examples])
    weight /= weight.mean()
    return Model(lexicons, _fit_network(rows, target, weight, random), _fit_trees(rows, target, weight, random))


# A page's words and, for each of their rows, the target, the weight, and the log odds before the words are read.
Task = tuple[Words, np.ndarray, np.ndarray, np.ndarray]


def _name_task(example: Example) -> Task:
    layout, blocks = example.features.layout, example.features.blocks
    weight = np.bincount(layout.name, blocks.total(example.weight))
    target = np.bincount(layout.name, blocks.total(example.weight * example.target)) / (weight + 1e-9)
    wraps_page = np.bincount(layout.name, layout.prose_share > 0.9) > 0
    return layout.name_words, target, np.sqrt(weight.clip(0, 0.5)) * ~wraps_page, np.zeros(len(weight))


def _text_task(example: Example) -> Task:
    by_length = 0.8 * (np.log(example.features.blocks.size).clip(max=5.5) - 4.5)
    return example.features.layout.text_words, example.target, np.sqrt(example.weight), by_length


def _opener_task(example: Example) -> Task:
    layout = example.features.layout
    end = np.where(layout.is_heading, layout.section_end, (layout.position + NEIGHBOURS).clip(max=len(layout.position)))
    totals = map(running_total, (example.weight * example.target, example.weight))
    wanted, weight = (total[end] - total[:-1] for total in totals)
    opens = np.where(layout.is_heading, 1, 0.15 * (layout.blocks.size < 50))
    return layout.text_words, wanted / (weight + 1e-9), np.sqrt(weight) * opens, np.zeros(len(weight))


def _fit_lexicons(examples, task, choices: list[np.ndarray]) -> list[Lexicon]:
    """One lexicon for each choice of pages."""
    words, *columns = zip(*map(task, examples), strict=True)
    target, weight, prior = map(np.concatenate, columns)
    by_host = defaultdict(set)
    for example, found in zip(examples, words, strict=True):
        by_host[example.host].update(found.hashes.tolist())
    hosts = Counter(word for found in by_host.values() for word in found)
    hashes = np.array(sorted(word for word, count in hosts.items() if count >= MIN_HOSTS))
    numbers = Lexicon(hashes, np.arange(1, len(hashes) + 1))
    shape = len(hashes) + 1
    pages = [sparse.csr_array((on.strengths, (on.rows, numbers.look_up(on))), (on.count, shape)) for on in words]
    # Column 0 has gathered the unknown words.
    table = sparse.vstack(pages, format="csr")[:, 1:]
    lexicons = []
    for choice in choices:
        used = np.repeat(choice, [found.count for found in words]) & (weight > 0)
        values = _fit_logistic(table[used], target[used], weight[used] / weight[used].mean(), prior[used])
        lexicons.append(Lexicon(hashes, values.astype(np.float32)))
    return lexicons


def _fit_logistic(table, target, weight, prior, penalty=10.0) -> np.ndarray:
    """Ridge logistic regression. The last coefficient is the intercept, which is not returned."""
    transposed = table.T.tocsr()
    scale = (np.append(transposed.power(2) @ weight, weight.sum()) / 5 + penalty) ** -0.5

    def loss_and_gradient(scaled):
        coefficients = scaled * scale
        values = coefficients[:-1]
        odds = table @ values + coefficients[-1] + prior
        errors = weight * (sigmoid(odds) - target)
        loss = weight @ (np.logaddexp(0, odds) - target * odds) + penalty / 2 * values @ values
        return loss, np.append(transposed @ errors + penalty * values, errors.sum()) * scale

    result = minimize(loss_and_gradient, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": 25})
    return (result.x * scale)[:-1]


def _fit_trees(rows, target, weight, random) -> Trees:
    # Most blocks are menu entries of little weight, and a reweighted sample of them teaches as much.
    chance = np.minimum(weight * TREE_ROWS, 1)
    used = random.random(len(chance)) < chance
    data = lightgbm.Dataset(rows[used], target[used], weight=weight[used] / chance[used])
    return flatten_trees(lightgbm.train(TREE_SETTINGS, data, TREE_COUNT))


def flatten_trees(booster: lightgbm.Booster) -> Trees:
    nodes = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    roots, table = np.arange(len(nodes)), []
    for at, node in enumerate(nodes):
        if "leaf_value" in node:
            table.append((0, np.inf, at, node["leaf_value"]))
        else:
            table.append((node["split_feature"], node["threshold"], len(nodes), 0))
            nodes += (node["left_child"], node["right_child"])
    feature, threshold, left, value = map(np.array, zip(*table, strict=True))
    return Trees(roots, feature, threshold.astype(np.float32), left, value.astype(np.float32))


def _fit_network(rows, target, weight, random) -> Network:
    """AdamW on cross-entropy, with dropout, over blocks drawn by their weight."""
    batches = random.choice(len(rows), (STEPS, BATCH), p=weight / weight.sum())
    typical = compress(rows[batches[:100].ravel()])
    layers = []
    for shape in ((rows.shape[1], WIDTHS[0]), WIDTHS, WIDTHS[1:]):
        layers += (random.normal(0, shape[0] ** -0.5, shape).astype(np.float32), np.zeros(shape[1:] or 1, np.float32))
    network = Network(typical.mean(axis=0), typical.std(axis=0) + 0.05, *layers)
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))

    def thinned(values):
        return values * (random.random(values.shape, np.float32) > DROPOUT) / (1 - DROPOUT)

    for step, batch in enumerate(batches, 1):
        inputs = thinned(network.inputs(rows[batch]))
        first = thinned(np.maximum(inputs @ network.first + network.first_bias, 0))
        second = np.maximum(first @ network.second + network.second_bias, 0)
        errors = (sigmoid(second @ network.last + network.last_bias) - target[batch]).astype(np.float32) / BATCH
        second_errors = np.outer(errors, network.last) * (second > 0)
        first_errors = second_errors @ network.second.T * (first > 0) / (1 - DROPOUT)
        gradients = []
        for values, wrong in ((inputs, first_errors), (first, second_errors), (second, errors)):
            gradients += (values.T @ wrong, wrong.sum(axis=0))
        rate = RATE * min(step / 50, 1) * (1 - step / STEPS)
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + DECAY * layer)
    return network

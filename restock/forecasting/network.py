"""A small neural network that corrects a starting score. It is trained twice, on alternate stretches of time, so that
every example has a held-out score.

Its fit is a smooth function of the examples. Boosted trees are as accurate, but one changed sale alters a split, then
every later tree, and so the orders of series that have nothing to do with it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from restock.core.arrays import Flags, Floats, Ints
from restock.core.grids import slices

HIDDEN_UNITS = 32
STEPS = 200
BATCHES, SMALLEST_BATCH = 32, 256  # fewer examples make smaller batches, and so less work
AVERAGED_STEPS = 64  # the result is the mean of the last so many (Polyak), which takes the noise of the batches out
LEARNING_RATE, OUTPUT_RATE, WARM_UP_STEPS = 0.02, 0.003, 10
MOMENTUM, SQUARES_MEMORY = 0.9, 0.98  # Adam's two decay rates
LARGEST_GRADIENT = 24.0  # of one example, in root mean squares: as in Huber's loss, no label pulls harder
WINSORISED = 0.005  # the share of the examples at either end of a feature
LEAST_SPREAD = 0.05  # a feature that hardly varies is not blown up
LARGEST_CORRECTION = 3.0  # in units of the loss
SHRINKAGES = np.linspace(0, 1.2, 7)
FEWEST_EXAMPLES, FEWEST_SALES = 600, 20  # in each half; the second counts labels above zero
ROWS_IN_CACHE, SCALER_EXAMPLES = 1024, 12_000


class Loss(NamedTuple):
    """Of a label and a score. `unit` is the size of a large correction."""

    value: Callable[[Floats, Floats], Floats]
    gradient: Callable[[Floats, Floats], Floats]
    unit: float = 1.0


POISSON = Loss(lambda label, score: np.exp(score) - label * score, lambda label, score: np.exp(score) - label)
LOGISTIC = Loss(lambda label, score: np.logaddexp(0, score) - label * score, lambda label, score: expit(score) - label)
SQUARED = Loss(lambda label, score: (label - score) ** 2, lambda label, score: score - label, unit=0.2)
GAMMA = Loss(lambda label, score: label * np.exp(-score) + score, lambda label, score: 1 - label * np.exp(-score))


@dataclass(frozen=True)
class Scaler:
    """Standard scores of each feature's inverse hyperbolic sine, which is a logarithm that allows zero and below.

    Features are winsorised at the range of the examples, so that a network never extrapolates.
    """

    low: Floats  # each is (features, 1)
    high: Floats
    unit: Floats
    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, features: Floats) -> Self:
        features = features if features.size else np.zeros((len(features), 1), np.float32)
        ranked, tail = np.sort(features, axis=1), int(WINSORISED * features.shape[1])
        low, high = ranked[:, [tail]], ranked[:, [-1 - tail]]
        features = features.clip(low, high)
        unit = np.abs(features).mean(axis=1, keepdims=True) / 4 + np.float32(1e-6)
        logs = _arcsinh(features / unit)
        return cls(low, high, unit, logs.mean(axis=1, keepdims=True), logs.std(axis=1, keepdims=True) + LEAST_SPREAD)

    def blocks(self, features: Sequence[Floats]) -> Iterator[tuple[slice, Floats]]:
        """As many rows at a time as the processor's cache holds: (features + 1, rows), with ones for the biases."""
        columns = np.array(features, np.float32)
        for rows in slices(columns.shape[1], ROWS_IN_CACHE):
            scores = np.ones((len(columns) + 1, rows.stop - rows.start), np.float32)
            logs = _arcsinh(np.minimum(np.maximum(columns[:, rows], self.low), self.high) / self.unit)
            np.divide(logs - self.mean, self.spread, out=scores[:-1])
            yield rows, scores


class Table:
    """Examples' features, scaled once for all the networks that learn from them."""

    def __init__(self, features: Sequence[Floats], half: Flags, draw: Floats) -> None:
        """`draw`, from 0 to 1, deals the examples into batches."""
        sample = np.flatnonzero(draw * len(draw) < SCALER_EXAMPLES)
        self.scaler = Scaler.fit(np.array([each[sample] for each in features], np.float32))
        self.half, self.draw, self.inputs = half, draw, np.empty((len(half), len(features) + 1), np.float32)
        for rows, scores in self.scaler.blocks(features):
            self.inputs[rows] = scores.T


@dataclass(frozen=True)
class Target:
    """What a network learns: a correction to `start`, which is on the scale of the loss's link."""

    loss: Loss
    label: Floats
    start: Floats
    weight: Floats  # 0 leaves an example out
    penalty: float  # of ridge regression, in examples


@dataclass(frozen=True)
class Network:
    """One hidden layer of rectified units, beside a linear path. The first axis is the two halves."""

    first: Floats  # (2, units + 1, inputs); the last unit is the linear path
    output: Floats  # (2, 1, units)
    factor: float = 0.0  # the share of the correction that did best on the held-out halves, in the loss's units

    @classmethod
    def fit(cls, table: Table, target: Target) -> tuple[Self | None, Floats]:
        """The network, if there are enough examples; and each one's correction from the half that did not see it."""
        held_out, loss = np.zeros(len(table.half), np.float32), target.loss
        sides = [np.flatnonzero(side & (target.weight > 0)) for side in (table.half, ~table.half)]
        if any(len(side) < FEWEST_EXAMPLES or np.count_nonzero(target.label[side]) < FEWEST_SALES for side in sides):
            return None, held_out
        batches = _Batches.deal(table, target, sides)
        network = cls(*_train(batches, target))
        other = cls(network.first[::-1], network.output[::-1])
        for examples, inputs in zip(batches.examples, batches.inputs, strict=True):
            held_out[examples[examples >= 0]] = loss.unit * other.scores(inputs.mT)[examples >= 0]
        losses = [(target.weight * loss.value(target.label, target.start + k * held_out)).sum() for k in SHRINKAGES]
        shrinkage = _lowest_point(np.array(losses))
        return replace(network, factor=shrinkage * loss.unit), shrinkage * held_out

    def scores(self, inputs: Floats) -> Floats:
        """(2, rows)"""
        return _forward(self.first, self.output, inputs)[1]


def corrections(scaler: Scaler, networks: Sequence[Network | None], features: Sequence[Floats]) -> Floats:
    """(networks, rows): the mean of each network's halves."""
    result = np.zeros((len(networks), len(features[0])), np.float32)
    # BLAS rounds a row by its place in the block. In double precision, that is far below the last digit that is kept.
    useful = {
        k: replace(network, first=network.first.astype(float), output=network.output.astype(float))
        for k, network in enumerate(networks)
        if network and network.factor
    }
    for rows, scaled in scaler.blocks(features) if useful else []:
        inputs = scaled.astype(float)
        for k, network in useful.items():
            result[k, rows] = network.factor / 2 * np.add(*network.scores(inputs))
    return result


def held_out_correction(scaler: Scaler, network: Network | None, features: Sequence[Floats], half: Flags) -> Floats:
    """Each row's correction from the half that did not train on its side."""
    result = np.zeros(len(half), np.float32)
    if network:
        for rows, inputs in scaler.blocks(features):
            result[rows] = network.factor * np.choose(half[rows], network.scores(inputs))
    return result


class _Batches(NamedTuple):
    """Each is (batches, 2, rows), so that one step trains both halves. Short batches are filled up with example -1."""

    examples: Ints
    inputs: Floats  # and a last axis of features
    label: Floats
    start: Floats
    weight: Floats

    @classmethod
    def deal(cls, table: Table, target: Target, sides: Sequence[Ints]) -> Self:
        count = min(2 ** max(int(np.log2(sum(map(len, sides)) / 2 / SMALLEST_BATCH)), 0), BATCHES)
        rows = np.concatenate(sides)
        batch = ((table.draw[rows] * count).astype(np.int16) * 2 + ~table.half[rows]).astype(np.int16)
        sizes = np.bincount(batch, minlength=2 * count)
        examples = np.full((2 * count, sizes.max()), -1)
        examples[np.arange(sizes.max()) < sizes[:, None]] = rows[np.argsort(batch, kind="stable")]
        examples = examples.reshape(count, 2, -1)
        label, start, weight = (
            each[examples].astype(np.float32) for each in (target.label, target.start, target.weight)
        )
        return cls(examples, table.inputs.take(examples, axis=0), label, start, weight * (examples >= 0))


def _forward(first: Floats, output: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """The units' activations (2, units, rows), and the scores (2, rows)."""
    sums = first @ inputs
    active = sums[:, :-1].clip(0, np.inf, out=sums[:, :-1])
    score = (output @ active)[:, 0] + sums[:, -1]
    return active, np.minimum(np.maximum(score, -LARGEST_CORRECTION), LARGEST_CORRECTION)


def _train(batches: _Batches, target: Target) -> tuple[Floats, Floats]:
    """Adam (Kingma and Ba) with one second moment for each layer, and a rate that rises and then falls to zero."""
    loss, (count, _, rows, width) = target.loss, batches.inputs.shape
    examples = (batches.examples >= 0).sum(axis=(0, 2)).astype(np.float32)[:, None]
    squared = ((batches.weight * loss.gradient(batches.label, batches.start)) ** 2).sum(axis=(0, 2))[:, None]
    weight = batches.weight / (np.sqrt(squared / examples) + 1e-12)
    sizes = np.array([HIDDEN_UNITS * width, width, HIDDEN_UNITS])  # one vector holds the three layers in turn
    edges, initial = sizes.cumsum() - sizes, np.zeros((2, sizes.sum()), np.float32)

    def layers(vector: Floats) -> tuple[Floats, Floats]:
        return vector[:, : edges[2]].reshape(2, -1, width), vector[:, None, edges[2] :]

    hidden = layers(initial)[0][:, :-1]
    hidden[:] = [np.random.default_rng(seed).normal(size=(width, HIDDEN_UNITS)).T / np.sqrt(width) for seed in (0, 1)]
    hidden[..., -1] *= np.sqrt(width) / 2
    vector, (gradient, moment, averaged) = initial.copy(), np.zeros((3, *initial.shape), np.float32)
    (first, output), (for_first, for_output) = layers(vector), layers(gradient)
    ridge = (np.repeat([0.1, 1, 1], sizes) * target.penalty / examples).astype(np.float32)
    rates, squares = np.array([LEARNING_RATE, OUTPUT_RATE, OUTPUT_RATE]), np.zeros((2, 3))
    pulls = np.empty((2, HIDDEN_UNITS + 1, rows), np.float32)
    for step in range(STEPS):
        inputs, label, start = (each[step % count] for each in (batches.inputs, batches.label, batches.start))
        active, score = _forward(first, output, inputs.mT)
        pull = weight[step % count] * loss.gradient(label, start + loss.unit * score)
        pulls[:, -1] = np.minimum(np.maximum(pull, -LARGEST_GRADIENT), LARGEST_GRADIENT) * (count / examples)
        np.multiply(active > 0, pulls[:, -1:], out=pulls[:, :-1])
        for_first[:], for_output[:] = pulls @ inputs, pulls[:, -1:] @ active.mT
        for_first[:, :-1] *= output.mT
        gradient += ridge * (vector - initial)
        moment += (1 - MOMENTUM) * (gradient - moment)
        squares += max(1 - SQUARES_MEMORY, 1 / (step + 1)) * (np.add.reduceat(gradient**2, edges, 1) / sizes - squares)
        pace = min(1, (step + 1) / WARM_UP_STEPS, 2 * (1 - step / STEPS))
        vector -= (pace * rates / (np.sqrt(squares) + 1e-3)).astype(np.float32).repeat(sizes, axis=1) * moment
        if step >= STEPS - AVERAGED_STEPS:
            averaged += vector
    return layers(averaged / AVERAGED_STEPS)


def _arcsinh(values: Floats) -> Floats:
    """NumPy's own is several times slower than its logarithm on most processors."""
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)


def _lowest_point(losses: Floats) -> float:
    """Of the parabola through the best three of `SHRINKAGES`, so that a small change of the data moves it little."""
    middle = int(np.argmin(losses).clip(1, len(losses) - 2))
    before, at, after = losses[middle - 1 : middle + 2].astype(float)
    step = (before - after) / max(2 * (before - 2 * at + after), 1e-12)
    return float(np.interp(middle + step, np.arange(len(SHRINKAGES)), SHRINKAGES))

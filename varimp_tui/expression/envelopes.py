"""What may stand around a whole formula to keep it within its target's bounds: max and min, or a logistic curve."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.bounds import Bounds, bounds_of
from varimp_tui.core.losses import BernoulliNoise, NoiseModels, logistic
from varimp_tui.data.dataset import Dataset
from varimp_tui.syntax.tree import Apply, Constant, Expression, Variable, apply, size, subtrees


@dataclass(frozen=True)
class Envelope:
    """`min(max(inner, floor), cap)`, or else `whole/(1 + exp(inner))`. With none of them it changes nothing."""

    floor: float | None = None
    cap: float | None = None
    whole: float | None = None

    def __bool__(self) -> bool:
        return (self.floor, self.cap, self.whole) != (None, None, None)

    @property
    def size(self) -> int:
        return size(self.around(Variable(""))) - 1

    def around(self, inner: Expression) -> Expression:
        if self.whole:
            return apply("div", Constant(self.whole), apply("add", Constant(1.0), apply("exp", inner)))
        for name, bound in ("max", self.floor), ("min", self.cap):
            inner = inner if bound is None else apply(name, inner, Constant(bound))
        return inner

    def value(self, inner: Array) -> Array:
        if self.whole:
            return self.whole * logistic(-inner)
        return np.clip(inner, self.floor, self.cap) if self else inner

    def noisiness(self, y: Array) -> Array:
        """Each row's variance beside the noisiest's: none on a floor or cap, and a binomial's for a share."""
        if not self.whole:
            return 1.0 * (y != self.floor) * (y != self.cap)
        variances = y * (self.whole - y)
        return np.asarray(variances / (variances.max() or 1.0))


class Enveloped(NamedTuple):
    """A formula, taken apart."""

    envelope: Envelope
    inner: Expression
    # For each of the formula's constants, from left to right, whether it is in `inner`.
    is_inner: Array


def target_bounds(data: Dataset) -> Bounds:
    return Bounds() if data.classes else data.derived("target bounds", lambda: bounds_of(data.y))


def opened(tree: Expression, data: Dataset) -> Enveloped:
    """Only the target's own bounds make an envelope."""
    envelope, inner, before = Envelope(), tree, 0
    match tree:
        case Apply("div", (Constant(whole), Apply("add", (Constant(1.0), Apply("exp", (exponent,)))))):
            if whole == target_bounds(data).whole:
                envelope, inner, before = Envelope(whole=whole), exponent, 2
    while not envelope.whole and isinstance(inner, Apply) and inner.operator in ("min", "max"):
        end = "cap" if inner.operator == "min" else "floor"
        bound = getattr(target_bounds(data), end)
        if Constant(bound) not in inner.operands:
            break
        is_first = inner.operands[0] == Constant(bound)
        envelope, inner, before = replace(envelope, **{end: bound}), inner.operands[is_first], before + is_first
    places = np.arange(_constant_count(tree)) - before
    return Enveloped(envelope, inner, (places >= 0) & (places < _constant_count(inner)))


def noise_models(tree: Expression, data: Dataset, loss: str) -> NoiseModels | BernoulliNoise:
    """Those that `loss` leaves open around this formula."""
    if envelope := opened(tree, data).envelope:
        return NoiseModels(data.y, loss, data.weights, envelope.noisiness(data.y))
    return data.response.noise_models(loss)


def _constant_count(tree: Expression) -> int:
    return sum(isinstance(node, Constant) for node in subtrees(tree))

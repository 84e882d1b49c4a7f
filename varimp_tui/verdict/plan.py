"""How a target is modelled. Each training set makes a plan of its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# Positions of inputs, in rising order.
Inputs = tuple[int, ...]
# Waves multiplied together, each as (input, number of half periods over its ranks).
Product = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Plan:
    seed: int
    # The class that is told from the rest; None for a target of numbers.
    label: int | None = None
    # Of the front that the symbolic search found on the same rows, as text.
    formulas: tuple[str, ...] = ()
    # Interactions that a scan has found, which no single input would lead a model to.
    products: tuple[Product, ...] = ()
    scale: Literal["linear", "log", "logit"] = "linear"
    # Whether a forest predicts clearly better than a sum of terms.
    rough: bool = False
    # The correlation of errors within a group.
    intraclass: float = 0.0
    # For rows in time: the weights by which an error follows from those before it, the nearest first.
    autoregression: tuple[float, ...] = ()


def most_drivers(rows: int) -> int:
    """A larger set is not a small one, and so many rows could not test it."""
    return min(max(rows // 4, 3), 40)


def without(inputs: Inputs, *dropped: int) -> Inputs:
    return tuple(column for column in inputs if column not in dropped)


def joined(inputs: Iterable[int], *added: int) -> Inputs:
    return tuple(sorted({*inputs, *added}))

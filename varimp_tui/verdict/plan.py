"""What every task of one verdict has to agree on."""

from dataclasses import dataclass

# Positions of inputs, in rising order.
Inputs = tuple[int, ...]
# Waves multiplied together, each as (input, number of half periods over its ranks).
Product = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Plan:
    seed: int
    folds: int
    # Of the symbolic search's front, as text.
    formulas: tuple[str, ...] = ()
    # Interactions that a scan has found, which no single input would lead a model to.
    products: tuple[Product, ...] = ()
    # Whether the models explain the target's logarithm.
    logarithmic: bool = False
    # The correlation of errors between neighbours in time, or within a group.
    carry: float = 0.0


def most_drivers(rows: int) -> int:
    """A larger set is not a small one, and so many rows could not test it."""
    return min(max(rows // 4, 3), 40)

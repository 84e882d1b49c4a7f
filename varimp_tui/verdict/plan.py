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
    # Whether a forest predicts clearly better than a sum of terms.
    rough: bool = False
    # The correlation of errors within a group.
    kinship: float = 0.0
    # For rows in time: the weights by which an error follows from those before it, the nearest first.
    memory: tuple[float, ...] = ()

    @property
    def whitens(self) -> bool:
        return bool(self.kinship or self.memory)


def most_drivers(rows: int) -> int:
    """A larger set is not a small one, and so many rows could not test it."""
    return min(max(rows // 4, 3), 40)

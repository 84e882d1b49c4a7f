"""Names for array types, usable in annotations without importing NumPy."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
# What crosses a process boundary or goes to disk: numbers or fixed-width text, never Python objects.
Arrays: TypeAlias = "dict[str, NDArray[Any]]"

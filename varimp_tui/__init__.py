"""Which columns drive a target, how sure that is, how few are enough, and by what formula.

The names in `__all__` are the public interface. Every module below this one is internal.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `varimp --help` does not pay for NumPy, Polars or numba.
_HOMES = {
    "analyze": "varimp_tui.api.analysis",
    "Result": "varimp_tui.api.result",
    "VarimpError": "varimp_tui.core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name != "VarimpError":
        from varimp_tui.core.polars_runtime import prepare_polars

        prepare_polars()
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

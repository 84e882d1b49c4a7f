"""Which columns drive a target, how sure that is, how few are enough, and by what formula.

    import varimp_tui as varimp

    result = varimp.analyze(X, y)       # or analyze("table.csv", "column")
    print(result)

The names in `__all__`, and those of `varimp_tui.sklearn`, are the public interface. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = ["Fit", "Result", "VarimpError", "analyze", "fit", "load"]

# Imported on first use, so that `varimp --help` does not pay for NumPy, Polars or numba.
_HOMES = {
    "analyze": "api.analysis",
    "fit": "api.fitting",
    "Fit": "api.fitting",
    "load": "api.result",
    "Result": "api.result",
    "VarimpError": "core.errors",
}

if TYPE_CHECKING:
    from varimp_tui.api.analysis import analyze
    from varimp_tui.api.fitting import Fit, fit
    from varimp_tui.api.result import Result, load
    from varimp_tui.core.errors import VarimpError
else:
    # Hidden from type checkers, which would otherwise let any misspelt name pass.
    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name != "VarimpError":
            import_module("varimp_tui.core.polars_runtime").prepare_polars()
        return getattr(import_module(f"varimp_tui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

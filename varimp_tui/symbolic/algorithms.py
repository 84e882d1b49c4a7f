"""The two searches. Each is three tasks, which `search.py` hands out in the same way."""

from collections.abc import Callable
from typing import NamedTuple

from varimp_tui.core.arrays import Arrays
from varimp_tui.symbolic import conclusion, evolution
from varimp_tui.symbolic.pareto_gp import conclusion as thesis_conclusion
from varimp_tui.symbolic.pareto_gp import evolution as thesis_evolution


class Algorithm(NamedTuple):
    evolve: Callable[..., Arrays]
    conclude_fold: Callable[..., Arrays]
    conclude_all: Callable[..., Arrays]


ALGORITHMS = {
    "fast": Algorithm(evolution.evolve, conclusion.conclude_fold, conclusion.conclude_all),
    "thesis": Algorithm(thesis_evolution.evolve, thesis_conclusion.conclude_fold, thesis_conclusion.conclude_all),
}

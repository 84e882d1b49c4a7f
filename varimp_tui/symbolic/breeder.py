"""The compiled search, set up for one dataset and one choice of settings."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.core.text import visible
from varimp_tui.data.dataset import Dataset
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.genomes import front_of, living
from varimp_tui.symbolic.kernels.breeding import breed
from varimp_tui.symbolic.kernels.layout import FUNCTIONS, GROUP, RULES, URN, Sample, new_bench, new_genomes

POPULATION = 64
# How often each function is drawn, beside plain brackets.
_CHANCES = {"exp": 6, "log": 3, "sin": 4, "cos": 4, "tanh": 2, "abs": 2}
_BRACKETS = 10
_threads = threading.local()


class Manner(NamedTuple):
    # What a node must take off the logarithm of the loss to be worth having, in a tournament.
    parsimony: float
    # Whether poles and reliance on single rows count against a genome. The way to a law often leads through both.
    is_wary: bool


class Brood(NamedTuple):
    # The best genome of each size that beats all smaller ones.
    front: Array
    population: Array


class Breeder:
    """For use by the thread that made it."""

    def __init__(self, data: Dataset, settings: SymbolicSettings) -> None:
        self.settings = settings
        self.features = features = Features.of(data)
        self._witnesses = data.derived("symbolic witnesses", features.witnesses)
        if not hasattr(_threads, "bench"):
            _threads.bench = new_bench()
        self.bench = _threads.bench
        self.bench["spent"] = self.bench["evaluated"] = 0.0
        self.required = required_inputs(data, settings)

        self._rules = rules = np.zeros(1, dtype=RULES)[0]
        operators = set(settings.operators)
        functions = [
            code for name, code in FUNCTIONS.items() if name in operators for _ in range(_CHANCES.get(name, 1))
        ]
        functions += [GROUP] * _BRACKETS
        rules["functions"][: len(functions)], rules["function_count"] = functions, len(functions)
        columns = np.searchsorted(features.columns["input"], [data.names.index(name) for name in self.required])
        rules["required"][: len(columns)], rules["required_count"] = columns, len(columns)
        rules["max_size"] = settings.max_size
        rules["sums"], rules["products"] = bool(operators & {"add", "sub"}), bool(operators & {"mul", "div"})
        rules["quotients"], rules["powers"], rules["roots"] = (name in operators for name in ("div", "pow", "sqrt"))

    def breed(
        self, starts: Array, sample: Sample, work: float, chances: Array, manner: Manner, random: np.random.Generator
    ) -> Brood:
        """One population's life. `chances` says how often each column is drawn."""
        marks = (np.arange(URN) + random.random()) * (chances.sum() / URN)
        self._rules["urn"] = np.minimum(np.searchsorted(np.cumsum(chances), marks), len(chances) - 1)
        self._rules["stream"], self._rules["parsimony"] = random.integers(2**63), manner.parsimony
        return self._run(starts, new_genomes(0), sample, work, manner.is_wary)

    def refitted(self, genomes: Array, sample: Sample, known: Array | None = None) -> Array:
        """The front of the genomes, once fitted to the sample, and of those `known` to be fitted to it already."""
        return self._run(genomes, new_genomes(0) if known is None else known, sample, 0.0, True).front

    def _run(self, starts: Array, known: Array, sample: Sample, work: float, is_wary: bool) -> Brood:
        self._rules["cross_validates"] = is_wary
        self._rules["rejects_poles"] = is_wary and not self.settings.allow_poles
        population, archive = new_genomes(POPULATION + 1), new_genomes(self.settings.max_size + 1)
        archive[known["size"]] = known
        breed(starts, population, archive, sample, self._witnesses, self._rules, float(work), self.bench)
        return Brood(front_of(archive), living(population[:-1]))


def required_inputs(data: Dataset, settings: SymbolicSettings) -> list[str]:
    """Each item of `require` is a name or, failing that, a comma list of names."""
    names = data.names if settings.require else []
    required = []
    for item in settings.require:
        for name in [item] if item in names else filter(None, map(str.strip, item.split(","))):
            if name not in names:
                raise UsageError(visible(f'--require: "{name}" is not among the inputs.{did_you_mean(name, names)}'))
            required.append(name)
    return list(dict.fromkeys(required))

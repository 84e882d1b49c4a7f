"""The compiled search, set up for one dataset and one choice of settings."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.envelopes import Envelope, opened
from varimp_tui.symbolic.checks import required_inputs
from varimp_tui.symbolic.features import Features
from varimp_tui.symbolic.genomes import front_of, joined, urn_of
from varimp_tui.symbolic.kernels.layout import FUNCTIONS, GROUP, RULES, Genome, Rules, Sample, new_bench, new_genomes
from varimp_tui.symbolic.kernels.population import breed
from varimp_tui.symbolic.readings import PLAIN
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Apply, Expression, fold, subtrees

_POPULATION = 64
# With fewer rows than the first, only short formulas can be told apart, and a population needs less work to find
# them. At the second, the rows bear no more than a first guess, and it gets the least share of its work.
_FEW_ROWS, _FEWEST_ROWS, _LEAST_SHARE = 20, 4, 0.03
# Functions within functions; deeper formulas are hard to read, and seldom right.
_NESTING = 3
# How often each function is drawn, beside plain brackets.
_CHANCES = {"exp": 6, "log": 3, "sin": 4, "cos": 4, "tanh": 2, "abs": 2}
_BRACKETS = 10
# While breeding, a formula pays only this share of its description length: the way to a law leads through longer ones.
PRICE = 0.4
_threads = threading.local()


class Manner(NamedTuple):
    max_size: int
    # What a node must take off the logarithm of the loss to be worth having, in a tournament.
    parsimony: float
    # The share of its description length that a genome pays in its loss.
    price: float
    # Whether poles and reliance on single rows count against a genome. The way to a law often leads through both.
    is_wary: bool


class Brood(NamedTuple):
    # The best genome of each size that beats all smaller ones.
    front: Array
    population: Array


class Breeder:
    """For use by the thread that made it."""

    def __init__(self, data: Dataset, settings: SymbolicSettings, envelope: Envelope = PLAIN.envelope) -> None:
        """Its genomes are what the `envelope` holds, and its `settings` leave room for that."""
        self.envelope = envelope
        self.settings = settings.model_copy(update={"max_size": settings.max_size - envelope.size})
        self.features = features = Features.of(data)
        self._witnesses = data.derived("symbolic witnesses", features.witnesses)
        if not hasattr(_threads, "bench"):
            _threads.bench = new_bench()
        self.bench = _threads.bench
        self.bench["spent"] = self.bench["evaluated"] = 0.0
        self.required = required_inputs(data, settings)

        self.formulas = [_held(parse(text, data.names), data, envelope) for text in settings.formula]
        # No genome can hold these.
        self.cornered = [tree for tree in self.formulas if _has_corner(tree)]
        self.starts = [tree for tree in self.formulas if tree not in self.cornered]
        # What the user's own formulas use is allowed as well.
        used = {node.operator for tree in self.formulas for node in subtrees(tree) if isinstance(node, Apply)}
        self.operators = used.union(settings.operators)
        self._rules = self._new_rules([data.names.index(name) for name in self.required])

    def _new_rules(self, required: list[int]) -> Rules:
        rules, operators = np.zeros(1, dtype=RULES)[0], self.operators
        functions = [GROUP] * _BRACKETS
        for name, code in FUNCTIONS.items():
            functions += [code] * _CHANCES.get(name, 1) * (name in operators)
        rules["functions"][: len(functions)], rules["function_count"] = functions, len(functions)
        rules["required"][: len(required)] = np.searchsorted(self.features.columns["input"], required)
        rules["required_count"] = len(required)
        rules["max_nesting"] = max([_NESTING, *map(_nesting, self.formulas)])
        rules["sums"], rules["products"] = bool(operators & {"add", "sub"}), bool(operators & {"mul", "div"})
        rules["quotients"], rules["powers"], rules["roots"] = (name in operators for name in ("div", "pow", "sqrt"))
        rules["variable_powers"] = {"pow", "exp", "log"} <= operators
        return rules

    def breed(
        self, starts: Array, sample: Sample, work: float, chances: Array, manner: Manner, random: np.random.Generator
    ) -> Brood:
        """One population's life. `chances` says how often each column is drawn."""
        self._rules["urn"] = urn_of(chances, random)
        self._rules["stream"] = random.integers(2**63)
        share = float(np.clip((len(sample.y) - _FEWEST_ROWS) / (_FEW_ROWS - _FEWEST_ROWS), _LEAST_SHARE, 1.0))
        return self._run(starts, new_genomes(0), sample, work * share, manner)

    def refitted(self, genomes: Array, sample: Sample, known: Array | None = None, price: float = PRICE) -> Array:
        """The front of the genomes, once fitted to the sample, and of those `known` to be fitted to it already."""
        manner = Manner(self.settings.max_size, parsimony=0.0, price=price, is_wary=True)
        return self._run(genomes, new_genomes(0) if known is None else known, sample, 0.0, manner).front

    def fit(self, genome: Genome, sample: Sample, with_intercept: bool = True) -> None:
        rules, alone, has_sums = self._rules, joined(genome[None]), bool(self._rules["sums"])
        rules["sums"], rules["price"] = with_intercept and has_sums, PRICE
        breed(alone, alone[:0], alone[:0], sample, self._witnesses, rules, 0.0, self.bench)
        rules["sums"] = has_sums
        for field in alone.dtype.names or ():
            genome[field] = alone[0][field]

    def _run(self, starts: Array, known: Array, sample: Sample, work: float, manner: Manner) -> Brood:
        rules = self._rules
        rules["max_size"], rules["parsimony"], rules["price"], rules["cross_validates"] = manner
        rules["rejects_poles"] = manner.is_wary and not self.settings.allow_poles
        population, archive = new_genomes(_POPULATION + 1), new_genomes(manner.max_size + 1)
        archive[known["size"]] = known
        breed(starts, population, archive, sample, self._witnesses, rules, float(work), self.bench)
        return Brood(front_of(archive), population[:-1][population["length"][:-1] > 0])


def _held(tree: Expression, data: Dataset, envelope: Envelope) -> Expression:
    """A genome has no min or max, but can spell a logistic curve out."""
    own, inner, _ = opened(tree, data)
    return tree if own.whole and not envelope.whole else inner


def _has_corner(tree: Expression) -> bool:
    return any(isinstance(node, Apply) and node.operator in ("min", "max") for node in subtrees(tree))


def _nesting(tree: Expression) -> int:
    """A power counts too, since one with a variable exponent is an exponential of a logarithm."""
    depths = {"pow": 2} | dict.fromkeys(FUNCTIONS, 1)
    return fold(tree, lambda _: 0, lambda node, below: max(below) + depths.get(node.operator, 0))

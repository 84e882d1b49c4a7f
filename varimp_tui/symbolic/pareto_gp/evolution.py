"""One evolution: cascades that share nothing but an archive, and nothing at all with other evolutions."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.symbolic.checks import required_inputs
from varimp_tui.symbolic.genomes import urn_of
from varimp_tui.symbolic.hearing import training_sample
from varimp_tui.symbolic.kernels.layout import FUNCTIONS, Sample
from varimp_tui.symbolic.pareto_gp.cascade import ARCHIVE, live, new_flock, update_archive
from varimp_tui.symbolic.pareto_gp.fitness import score
from varimp_tui.symbolic.pareto_gp.layout import ADD, DIV, MUL, RULES, SQRT, SQUARE, SUB, Rules, Table, new_table
from varimp_tui.symbolic.pareto_gp.trees import SCALING, joined, packed, probed, unpacked
from varimp_tui.symbolic.presence import probe_of, shuffle_changes
from varimp_tui.symbolic.subsets import information_of

_BINARY = {"add": ADD, "sub": SUB, "mul": MUL, "div": DIV}
# Each with how often it is drawn.
_UNARY = {"pow": (SQUARE, 6), "sqrt": (SQRT, 3)} | {name: (code, 1) for name, code in FUNCTIONS.items()}
# The first generation's share of the rows, and the fewest rows that tell trees apart.
_FIRST_SHARE, _FEWEST_ROWS = 0.2, 16


def new_rules(data: Dataset, settings: SymbolicSettings) -> Rules:
    rules, operators = np.zeros(1, dtype=RULES)[0], settings.operators
    binary = [code for name, code in _BINARY.items() if name in operators]
    unary = [code for name, (code, times) in _UNARY.items() if name in operators for _ in range(times)]
    required = [data.names.index(name) for name in required_inputs(data, settings)]
    for field, codes in ("binary", binary), ("unary", unary), ("required", required):
        rules[field][: len(codes)], rules[f"{field}_count"] = codes, len(codes)
    rules["max_length"], rules["rejects_poles"] = max(settings.max_size - SCALING, 1), not settings.allow_poles
    return rules


def table_of(sample: Sample, weights: Array | None, order: Array | slice = slice(None)) -> Table:
    weights = np.ones(len(sample.y)) if weights is None else weights
    return new_table(sample.x[:, order], sample.y[order], weights[order], sample.columns["input"])


def rescored(trees: Array, table: Table, rules: Rules) -> Array:
    """On all rows, and without those that are then undefined."""
    trees = trees[trees["length"] > 0]
    for tree in trees:
        score(tree, table, 0, len(table.y), rules)
    return trees[trees["error"] < np.inf]


def archive_of(trees: Array) -> Array:
    """Their first Pareto layers, the most complex first."""
    flock = new_flock(trees, max(len(trees) - ARCHIVE, 0))
    return flock.current[: update_archive(flock)]


def subsets_of(sample: Sample, settings: SymbolicSettings, random: np.random.Generator) -> tuple[Array, Array]:
    """An order of the rows, and for each generation of a cascade where its rows start in it, and their number.

    The rows grow linearly until the last generation has all. Under ESSENCE it is their information that does.
    """
    rows, shares = len(sample.y), np.linspace(1, _FIRST_SHARE, settings.generations)[::-1]
    order, counts = random.permutation(rows), np.ceil(shares * rows)
    if settings.search == "essence":
        information = information_of(sample)
        order = np.argsort(-information, kind="stable")
        held = np.cumsum(information[order])
        counts = np.where(shares < 1, np.searchsorted(held, shares * held[-1]) + 1, rows)
    counts = np.clip(counts, rows if settings.search == "pareto" else _FEWEST_ROWS, rows).astype(np.int64)
    starts = random.integers(rows - counts + 1) * (settings.search == "ordinal")
    return order, np.column_stack([starts, counts])


def evolve(data: Dataset, settings: SymbolicSettings, index: int, cascades: tuple[int, int], state: Arrays) -> Arrays:
    """The task that takes evolution `index` through a range of cascades."""
    sample, weights = training_sample(data, settings, index % settings.folds)
    rules, archive = new_rules(data, settings), unpacked(state, "archive")
    for number in range(*cascades):
        random, chances = np.random.default_rng([settings.seed, index, number]), np.ones(len(sample.x))
        if settings.guide and len(archive):
            probe = probe_of(sample)
            changes = shuffle_changes(probed(archive[[archive["error"].argmin()]], rules, probe)[0], probe) ** 0.25
            chances = chances / len(chances) + changes / (changes.sum() or 1.0)
        rules["urn"], rules["stream"] = urn_of(chances, random), random.integers(2**63)
        order, subsets = subsets_of(sample, settings, random)
        table, flock = table_of(sample, weights, order), new_flock(archive, settings.population)
        live(flock, table, subsets, rules)
        # A tree that was lucky on a subset may have pushed a better one out of the archive, but only until now.
        archive = archive_of(joined(archive, rescored(flock.current[:ARCHIVE], table, rules)))
    population = flock.current[ARCHIVE:]
    return {
        **packed(archive, "archive"),
        **packed(population[population["error"] < np.inf], "population"),
        "evaluated": np.array(state.get("evaluated", 0.0) + rules["evaluated"]),
        "has_subsets": np.array(len(sample.y) > _FEWEST_ROWS and settings.generations > 1),
    }

"""One evolution: a series of cascades that share an archive (thesis §4.2.3).

In each cascade a scout population starts from scratch on a few rows, so that a lucky early formula cannot trap the
search. Then a new population breeds from the archive and the scout's finds, on a subset of the rows. What it finds
is fitted to all the evolution's rows before it may enter the archive.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.tree import Expression
from varimp_tui.symbolic.breeder import Breeder, Manner
from varimp_tui.symbolic.codec import encode
from varimp_tui.symbolic.features import Features, rows_of
from varimp_tui.symbolic.genomes import columns_in, genomes_of, joined, packed, root_of, unpacked, values_of
from varimp_tui.symbolic.kernels.layout import BLOCK, EXACT, Sample, new_genomes
from varimp_tui.symbolic.seeds import guesses, parabolas, power_laws
from varimp_tui.symbolic.subsets import informative_rows, subset_size
from varimp_tui.symbolic.transforms import lenses_for

# In the kernels' units of about a nanosecond.
CASCADE_WORK = 1e8
# An evolution judges formulas on at most this many rows, and fewer if the table is very wide.
_MOST_ROWS = 48 * BLOCK
_MOST_CELLS = 2_000_000
_SCOUT_ROWS = 64
# The size limit and parsimony of a scout. Given room, it would pile up an approximation and miss a short law.
_SCOUTS = ((22, 0.05), (28, 0.05), (36, 0.25), (200, 0.05))
# Above this 1 − R², what is left is more likely noise than a law that has been missed.
_NOISY = 0.02


class Evolution:
    def __init__(self, breeder: Breeder, sample: Sample, archive: Array | None = None) -> None:
        self.breeder, self.sample = breeder, sample
        self.archive = new_genomes(0) if archive is None else archive
        self.population = new_genomes(0)

    @property
    def error(self) -> float:
        return float(self.archive["error"].min(initial=1.0))

    def admit(self, genomes: Array) -> None:
        self.archive = self.breeder.refitted(genomes, self.sample, self.archive)

    def start(self, formulas: Sequence[Expression]) -> Array:
        """Fill the archive with guesses and given formulas. Returns the latter, to breed from even if they lose."""
        given = genomes_of(encode(tree, self.breeder.features) for tree in formulas)
        first = rows_of(self.sample, np.arange(min(len(self.sample.y), 8 * BLOCK)))
        guessed = genomes_of(guesses(first, self.breeder.settings.max_size))
        self.admit(joined(given, self.breeder.refitted(guessed, first)))
        return given

    def guess_through_lenses(self) -> None:
        first = rows_of(self.sample, np.arange(min(len(self.sample.y), 2 * BLOCK)))
        for lens in lenses_for(self.sample, self.breeder.operators):
            if lens.power != 1:
                view = lens.view(first)
                front = self.breeder.refitted(genomes_of(parabolas(view, self.breeder.settings.max_size)), view)
                self.admit(genomes_of(lens.undone(root_of(genome)) for genome in front))

    def cascade(self, number: int, work: float, random: np.random.Generator, given: Array) -> None:
        chances = self._chances()
        share = 0.0 if self.error <= EXACT else 0.25 if self.error > _NOISY else 0.7
        found = self._scout(share * work, chances, random) if share else new_genomes(0)
        self.refine(number, (1 - share) * work, joined(given, found), random)

    def refine(self, number: int, work: float, starts: Array, random: np.random.Generator) -> None:
        """Breed from the archive and these starts, on the rows that this cascade gets."""
        count, search = subset_size(number, self.error), self.breeder.settings.search
        subset = self.sample
        if search != "pareto" and count < 0.8 * len(subset.y):
            rows = informative_rows(subset, count) if search == "essence" else random.permutation(len(subset.y))[:count]
            subset = rows_of(subset, rows)
        manner = Manner(self.breeder.settings.max_size, 0.002 if self.error > _NOISY else 0.03, is_wary=True)
        brood = self.breeder.breed(joined(self.archive, starts), subset, work, self._chances(), manner, random)
        self.population = brood.population
        self.admit(brood.front)

    def _scout(self, work: float, chances: Array, random: np.random.Generator) -> Array:
        count = 2 * BLOCK if self.error > _NOISY else _SCOUT_ROWS
        subset = rows_of(self.sample, random.permutation(len(self.sample.y))[:count])
        lenses = lenses_for(self.sample, self.breeder.operators)
        lens = lenses[random.integers(len(lenses))]
        view = lens.view(subset)
        starts = self.breeder.refitted(genomes_of(power_laws(view, 8) if random.random() < 0.5 else []), view)
        max_size, parsimony = _SCOUTS[random.integers(len(_SCOUTS))]
        manner = Manner(min(max_size, self.breeder.settings.max_size), parsimony, is_wary=False)
        front = self.breeder.breed(starts, view, work, chances, manner, random).front
        return genomes_of(lens.undone(root_of(genome)) for genome in front)

    def _chances(self) -> Array:
        """Columns are drawn by their use in the archive and their likeness to the residual; all keep a chance."""
        x = self.sample.x[:, : 4 * BLOCK]
        used, likeness = np.zeros(len(x)), np.zeros(len(x))
        for genome in self.archive:
            used[columns_in(genome)] += 1
        if len(self.archive):
            first = self.sample._replace(y=self.sample.y[: x.shape[1]])
            residual = first.y - values_of(self.archive[-1], first, self.breeder.bench)
            centred = x - x.mean(axis=1, keepdims=True)
            with np.errstate(all="ignore"):
                likeness = np.nan_to_num((centred @ residual) ** 2 / np.sum(centred**2, axis=1) / (residual @ residual))
        parts = ((0.3, np.ones(len(x))), (0.6, np.sqrt(used)), (0.1, likeness**2))
        return np.sum([share * part / part.sum() for share, part in parts if part.sum() > 0], axis=0)


def folds_of(data: Dataset, settings: SymbolicSettings) -> Array:
    return data.derived(("folds", settings.folds, settings.seed), lambda: data.folds(settings.folds, settings.seed))


def shuffled_rows(data: Dataset, rows: Array, seed: int) -> Array:
    """As many of these rows as an evolution can afford, in random order."""
    most = int(np.clip(_MOST_CELLS // len(Features.of(data).leaves), 4 * BLOCK, _MOST_ROWS))
    return np.random.default_rng(seed).choice(rows, min(most, len(rows)), replace=False)


def training_rows(data: Dataset, settings: SymbolicSettings, fold: int) -> Array:
    rows = np.flatnonzero(folds_of(data, settings) != fold)
    return shuffled_rows(data, rows if len(rows) else np.arange(data.rows), settings.seed)


def training_sample(data: Dataset, settings: SymbolicSettings, fold: int) -> Sample:
    key = ("symbolic sample", settings.folds, settings.seed, fold)
    return data.derived(key, lambda: Features.of(data).sample(training_rows(data, settings, fold)))


def evolve(data: Dataset, settings: SymbolicSettings, index: int, cascades: tuple[int, int], state: Arrays) -> Arrays:
    """The task that takes evolution `index` through a range of cascades. `state` may also bring it a `law`."""
    breeder = Breeder(data, settings)
    evolution = Evolution(breeder, training_sample(data, settings, index % settings.folds), unpacked(state, "archive"))
    for number in range(*cascades):
        given = unpacked(state, "law")
        if number == 0:
            given = joined(given, evolution.start(breeder.formulas))
            evolution.guess_through_lenses()
        if len(given):
            evolution.admit(given)
        evolution.cascade(number, CASCADE_WORK, np.random.default_rng([settings.seed, index, number]), given)
        if evolution.error <= EXACT:
            break
    return {
        **packed(evolution.archive, "archive"),
        **packed(evolution.population, "population"),
        "evaluated": np.array(state.get("evaluated", 0.0) + breeder.bench["evaluated"]),
        "held_out_error": np.array(_held_out_error(data, evolution, index % settings.folds)),
    }


def _held_out_error(data: Dataset, evolution: Evolution, fold: int) -> float:
    """Of an exact formula, on the rows it has not seen. Any other is not judged here, and gets infinity."""
    breeder = evolution.breeder
    rows = np.flatnonzero(folds_of(data, breeder.settings) == fold)[:_MOST_ROWS]
    if evolution.error > EXACT or not len(rows):
        return np.inf
    law = evolution.archive[-1]
    unseen = breeder.features.sample(rows, columns_in(law))
    with np.errstate(all="ignore"):
        residuals = (unseen.y - values_of(law, unseen, breeder.bench)) * evolution.sample.weight[0]
        return float(np.mean(residuals**2) * len(evolution.sample.y))

"""One evolution: a series of cascades that share an archive (thesis §4.2.3).

In each cascade a scout population starts from scratch on a few rows, so that a lucky early formula cannot trap the
search. Then a new population breeds from the archive and the scout's finds, on a subset of the rows. What it finds
is fitted to all the evolution's rows before it may enter the archive.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.losses import ROUNDING
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import EXACT_AS_COMPUTED
from varimp_tui.expression.residuals import has_pattern
from varimp_tui.symbolic.breeder import PRICE, Manner
from varimp_tui.symbolic.choice import Entry
from varimp_tui.symbolic.codec import encode
from varimp_tui.symbolic.features import rows_of
from varimp_tui.symbolic.genomes import (
    Node,
    columns_in,
    form_of,
    genomes_of,
    joined,
    packed,
    probed,
    root_of,
    unpacked,
    values_of,
)
from varimp_tui.symbolic.groups import Grouping, grouping_of
from varimp_tui.symbolic.hearing import MOST_ROWS, Hearing, folds_of
from varimp_tui.symbolic.judge import Judge, Judged
from varimp_tui.symbolic.kernels.layout import BLOCK, EXACT, Sample, new_genomes
from varimp_tui.symbolic.presence import probe_of, shuffle_changes
from varimp_tui.symbolic.readings import PLAIN, Reading
from varimp_tui.symbolic.seeds import guesses, parabolas, power_laws
from varimp_tui.symbolic.shapes.sowing import sown
from varimp_tui.symbolic.subsets import informative_rows, subset_size
from varimp_tui.symbolic.transforms import TargetTransform, transforms_for
from varimp_tui.syntax.tree import Expression

# In the kernels' units of about a nanosecond.
CASCADE_WORK = 1e8
_SCOUT_ROWS = 64
# The size limit and parsimony of a scout. Given room, it would pile up an approximation and miss a short law.
_SCOUTS = ((22, 0.05), (28, 0.05), (36, 0.25), (200, 0.05))
# Above this 1 − R², what is left is more likely noise than a law that has been missed.
_NOISY = 0.02
# Below this, a residual with a pattern is more likely a law that has been missed than the roughness of real data.
_NEAR = 1e-3
_SCOUT_PRICE = 0.25
# The share of the scouts that search among groups of inputs, and of its size limit that such a scout gets.
_GROUPED, _GROUPED_ROOM = 0.75, 0.6
# How often a scout takes the noise to be as estimated, and how many of its finds may challenge that estimate.
_SAME_NOISE, _RIVALS = 0.65, 3
# So late a cascade gets the largest subset.
LAST_CASCADE = 1000


class Evolution:
    """Its sample's weights stand for the noise, as the best formula so far tells it."""

    def __init__(self, judge: Judge, state: Arrays | None = None) -> None:
        self.judge, self.breeder = judge, judge.breeder
        self.sample = self.judge.restored(state or {})
        self.archive = unpacked(state or {}, "archive")
        self.population = new_genomes(0)
        self.leader: Judged | None = None
        # Whether --search has had a say.
        self.has_subsets = bool((state or {}).get("has_subsets", False))

    @property
    def error(self) -> float:
        return float(self.archive["error"].min(initial=1.0))

    @property
    def is_exact(self) -> bool:
        """A long approximation can come as near as a law that was saved with a dozen digits, but leaves a pattern."""
        if self.error > EXACT or self.leader is None or self.leader.noise.far.any():
            return False
        return self.error <= EXACT_AS_COMPUTED or bool(self.form())

    def form(self) -> str:
        """The leader with its fitted numbers left out; empty if its residual has a pattern, and so is not yet noise."""
        if (leader := self.leader) is None:
            return ""
        kept = np.flatnonzero(~leader.noise.far)[: 8 * BLOCK]
        residuals = leader.noise.loss.residuals(self.judge.models.y, leader.predicted)
        scores = residuals if self.judge.weights is None else residuals * self.judge.weights
        if has_pattern(scores[kept], self.sample.x[:, kept].T, columns_in(leader.genome), leader.predicted[kept]):
            return ""
        return form_of(root_of(leader.genome))

    def admit(self, genomes: Array) -> None:
        self.archive = self.breeder.refitted(genomes, self.sample, self.archive)

    def reweigh(self, rivals: Array, is_thorough: bool = True) -> None:
        """Estimate the noise again, from the archive and from `rivals`, however those were weighted."""
        fronts = [front for front in (self.archive, rivals) if len(front)]
        if not fronts:
            return
        bests = (self.judge.best_of(front, is_thorough and front is fronts[0]) for front in fronts)
        self.leader = leader = min(bests, key=lambda judged: judged.nats)
        if self.judge.has_shifted(self.sample, sample := self.judge.view(leader), leader):
            self.sample, self.archive = sample, self.breeder.refitted(self.archive, sample)
        self.admit(joined(leader.genome[None], rivals))

    def start(self, formulas: Sequence[Expression]) -> Array:
        """Fill the archive with guesses and given formulas. Returns the latter, to breed from even if they lose."""
        breeder, most = self.breeder, self.breeder.settings.max_size
        given = genomes_of(encode(tree, breeder.features) for tree in formulas)
        first = np.arange(min(len(self.sample.y), 8 * BLOCK))
        views = [self.judge.first_rows(view, len(first)) for view in self.judge.first_views()]
        guessed = [joined(given, genomes_of(guesses(view, most, breeder.operators))) for view in views]
        self.reweigh(joined(*map(breeder.refitted, guessed, views)))
        for transform in self._transforms(self.sample):
            view = transform.view(rows_of(self.sample, first[: 2 * BLOCK]))
            front = breeder.refitted(genomes_of(parabolas(view, most)), view)
            self.admit(genomes_of(transform.undone(root_of(genome)) for genome in front))
        return given

    def cascade(self, number: int, work: float, random: np.random.Generator, given: Array) -> None:
        chances = self._chances()
        share = 0.0 if self.is_exact else 0.25 if self.error > _NOISY else 0.7
        found = self._scout(share * work, chances, random) if share else new_genomes(0)
        self.refine(number, (1 - share) * work, joined(given, found), random)
        self.reweigh(found[-_RIVALS:], is_thorough=number.bit_count() <= 1)

    def sow(self) -> None:
        """Offer the archive known shapes, in the columns that the leader uses and then in the likeliest others."""
        used, breeder = columns_in(self.leader.genome) if self.leader else [], self.breeder
        columns = sorted(np.argsort(-self._chances(), kind="stable").tolist(), key=lambda column: column not in used)
        seeds = genomes_of(sown(self.sample, columns, breeder.features, breeder.operators))
        seeds = breeder.refitted(seeds, self.sample)
        # A shape that is merely the best of its size would displace a step on the way to another law.
        self.admit(seeds[seeds["loss"] < self.archive["loss"].min(initial=np.inf)])

    def refine(self, number: int, work: float, starts: Array, random: np.random.Generator) -> None:
        """Breed from the archive and these starts, on the rows that this cascade gets."""
        manner = Manner(self.breeder.settings.max_size, 0.002 if self.error > _NOISY else 0.03, PRICE, is_wary=True)
        subset = self._subset(number, random)
        brood = self.breeder.breed(joined(self.archive, starts), subset, work, self._chances(), manner, random)
        self.population = brood.population
        self.admit(brood.front)

    def shortened(self, work: float, random: np.random.Generator) -> Array:
        """What a population finds that breeds from the archive and pays the whole of its description length."""
        subset = self._subset(LAST_CASCADE, random)
        manner = Manner(self.breeder.settings.max_size, 0.0, len(subset.y) / len(self.sample.y), is_wary=True)
        front = self.breeder.breed(self.archive, subset, work, self._chances(), manner, random).front
        return self.breeder.refitted(front, self.sample, price=1.0)

    def _subset(self, number: int, random: np.random.Generator) -> Sample:
        count, search, rows = subset_size(number, self.error), self.breeder.settings.search, len(self.sample.y)
        is_subset = count < 0.8 * rows
        self.has_subsets |= is_subset
        if search == "pareto" or not is_subset:
            return self.sample
        if search == "essence":
            return rows_of(self.sample, informative_rows(self.sample, count))
        return self.judge.subset(self.sample, count, random)

    def _transforms(self, sample: Sample) -> list[TargetTransform]:
        return transforms_for(sample, self.breeder.operators) if self.judge.has_plain_target else []

    def _scout(self, work: float, chances: Array, random: np.random.Generator) -> Array:
        """Its finds come fitted to its own rows and weights, which now and then are not those of the archive."""
        count = 2 * BLOCK if self.error > _NOISY else _SCOUT_ROWS
        views = [self.sample] if random.random() < _SAME_NOISE else self.judge.first_views()
        subset = self.judge.subset(views[random.integers(len(views))], count, random)
        if grouping := self._grouping(subset, random):
            view = grouping.view(subset)
            finds = [*map(grouping.undone, self._finds(view, work, np.ones(len(view.x)), random, _GROUPED_ROOM))]
        else:
            finds = self._finds(subset, work, chances, random)
        return self.breeder.refitted(genomes_of(finds), subset)

    def _grouping(self, subset: Sample, random: np.random.Generator) -> Grouping | None:
        """For some of the scouts, while a law is in sight. The others are not bound by the leader's mistakes."""
        is_open = self.error <= _NOISY and self.judge.has_plain_target and not self.breeder.required
        if not (is_open and random.spawn(1)[0].random() < _GROUPED):
            return None
        return grouping_of(self.archive[-1], subset, self.breeder.bench)

    def _finds(
        self, subset: Sample, work: float, chances: Array, random: np.random.Generator, room: float = 1.0
    ) -> list[Node]:
        transforms = [TargetTransform()] * 4 + self._transforms(subset)
        transform = transforms[random.integers(len(transforms))]
        view = transform.view(subset)
        starts = self.breeder.refitted(genomes_of(power_laws(view, 8) if random.random() < 0.5 else []), view)
        max_size, parsimony = _SCOUTS[random.integers(len(_SCOUTS))]
        max_size = math.ceil(room * min(max_size, self.breeder.settings.max_size))
        manner = Manner(max_size, parsimony, _SCOUT_PRICE, is_wary=False)
        front = self.breeder.breed(starts, view, work, chances, manner, random).front
        return [transform.undone(root_of(genome)) for genome in front]

    def _chances(self) -> Array:
        """Columns are drawn by their use in the archive and their likeness to the residual; all keep a chance."""
        x = self.sample.x[:, : 4 * BLOCK]
        used, likeness = np.zeros(len(x)), np.zeros(len(x))
        for genome in self.archive:
            used[columns_in(genome)] += 1
        if len(self.archive) and self.breeder.settings.guide:
            changes = shuffle_changes(probed(self.archive[-1:], self.breeder.bench)[0], probe_of(self.sample))
            used = np.sqrt(changes)
        if len(self.archive):
            first = self.sample._replace(y=self.sample.y[: x.shape[1]])
            residual = (first.y - values_of(self.archive[-1], first, self.breeder.bench)) * first.weight[: x.shape[1]]
            centred = x - x.mean(axis=1, keepdims=True)
            with np.errstate(all="ignore"):
                likeness = np.nan_to_num((centred @ residual) ** 2 / np.sum(centred**2, axis=1) / (residual @ residual))
        parts = ((0.3, np.ones(len(x))), (0.6, np.sqrt(used)), (0.1, likeness**2))
        return np.sum([share * part / part.sum() for share, part in parts if part.sum() > 0], axis=0)


def evolve(
    data: Dataset,
    settings: SymbolicSettings,
    index: int,
    cascades: tuple[int, int],
    state: Arrays,
    reading: Reading = PLAIN,
) -> Arrays:
    """The task that takes evolution `index` through a range of cascades. `state` may also bring it a `law`."""
    hearing = Hearing.of(data, settings, reading, index % settings.folds)
    breeder, evolution = hearing.breeder, Evolution(hearing.judge(), state)
    for number in range(*cascades):
        given = unpacked(state, "law")
        if number == 0:
            given = joined(given, evolution.start(breeder.starts))
        if len(given):
            evolution.admit(given)
        evolution.cascade(number, CASCADE_WORK, np.random.default_rng([settings.seed, index, number]), given)
        if evolution.is_exact:
            break
        if number == 0:
            # By now the search knows the noise, and which columns matter.
            evolution.sow()
    return {
        **packed(evolution.archive, "archive"),
        **packed(evolution.population, "population"),
        "evaluated": np.array(state.get("evaluated", 0.0) + breeder.bench["evaluated"]),
        **evolution.judge.saved(evolution.sample),
        "nats": np.array(evolution.leader.nats / len(evolution.sample.y) if evolution.leader else 0.0),
        "description": np.array(_description(hearing, evolution)),
        "form": np.array(evolution.form()),
        "has_subsets": np.array(evolution.has_subsets),
        "is_noisy": np.array(evolution.error > _NOISY),
        "typical_error": np.array(_typical_error(hearing, evolution)),
        "is_near": np.array(evolution.error < _NEAR),
        "has_law": np.array(evolution.is_exact and _holds_beyond(data, evolution, index % settings.folds)),
    }


def _typical_error(hearing: Hearing, evolution: Evolution) -> float:
    """The mean size of the leader's errors, in the target's units."""
    if (leader := evolution.leader) is None:
        return np.inf
    misses = np.abs(evolution.judge.models.y - leader.predicted) * hearing.breeder.features.target_units.scale
    return float(np.average(misses, weights=hearing.weights))


def _description(hearing: Hearing, evolution: Evolution) -> float:
    """The length of the leader's, by which readings are compared."""
    if (leader := evolution.leader) is None:
        return np.inf
    return hearing.nats(Entry.of(leader), evolution.judge) + float(leader.genome["cost"]) + hearing.reading.cost


def _holds_beyond(data: Dataset, evolution: Evolution, fold: int) -> bool:
    """Whether an exact formula is exact on the rows that it has not seen, too."""
    breeder, law = evolution.breeder, evolution.archive[-1]
    rows = np.flatnonzero(folds_of(data, breeder.settings) == fold)[:MOST_ROWS]
    if not len(rows) or evolution.leader is None:
        return False
    unseen = breeder.features.sample(rows, columns_in(law))
    predicted, units = values_of(law, unseen, breeder.bench), breeder.features.target_units
    if breeder.envelope:
        predicted = units.of(breeder.envelope.value(predicted * units.scale + units.shift))
    residuals = evolution.leader.noise.loss.residuals(unseen.y, predicted)
    return bool(np.mean(residuals**2) <= (100 * ROUNDING) ** 2)

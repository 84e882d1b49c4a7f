"""From the chosen terms to the model that predicts, and what that says of rows that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.fit import FittedForest
from varimp_tui.model.evidence import Pool
from varimp_tui.model.families import Bernoulli, Normal
from varimp_tui.model.fit import Fit, root_of
from varimp_tui.model.fitted import Layout, Model, TermSum, expected
from varimp_tui.model.level import lasting
from varimp_tui.model.links import Link, Reading, pulled_in
from varimp_tui.model.prior import FEW_LEVELS, USUAL_VARIANCE, Prior
from varimp_tui.model.search import climbed, improved
from varimp_tui.model.terms import Term, inputs_of, is_block, product, shape
from varimp_tui.model.trees import small_forest, unseen

# With more drivers than this, the curve that each is given is a gentle one.
_FEW_DRIVERS = 10
# So many drivers, each of which explains this share of another, may stand in for its gaps.
_MOST_STANDING_IN, _STANDS_IN = 3, 0.05
# However straight a driver seems, its band allows for a curve of so many times the noise's variance over the rows.
_DOUBTED_CURVE = 200.0
# Forests take part in a prediction if they lower its loss by this share.
_FORESTS_HELP, _MOST_FLATTERY = 0.01, 0.5
# Subsets get a forest only if it has this weight, and leaves less than this share of the terms' error.
_LEAST_WEIGHT, _NEARLY_AS_GOOD = 0.35, 0.97
# Rows in units are held out in so many folds.
_FOLDS = 10


def finished(data: Dataset, fit: Fit, drivers: Sequence[int], rounds: int) -> Fit:
    """With a line and a curve for every driver, whatever the evidence, and with the further terms that help.

    Without those, a band would take a shape for certain that was only the likeliest.
    """
    basis, kept = fit.problem.basis, list[Term]()
    for column in drivers:
        distinct = 0 if basis.is_category[column] else basis.axis(column).distinct
        curve = "square" if distinct <= FEW_LEVELS else "curve" if len(drivers) <= _FEW_DRIVERS else "gentle"
        kept += [(basis.plain(column),), *[(shape(column, curve),)] * (distinct > 2)]
    for column in (column for column in drivers if basis.gaps is not None and basis.gaps[:, column].any()):
        # Where its cell is filled, the other drivers stand in for it. That must not bend their own curves.
        tied = (other for other in drivers if other != column and basis.ties(column)[other] > _STANDS_IN)
        others = islice(tied, _MOST_STANDING_IN)
        gap = shape(column, "missing")
        kept += [(gap,), *(product(gap, basis.plain(other)) for other in others)]
    variances = dict.fromkeys(kept, USUAL_VARIANCE - 4) | fit.variances
    fit = improved(Fit(fit.problem.under(Prior(basis, frozenset(kept))), variances, fit))
    return climbed(fit, basis.mask(drivers), rounds, scans=data.rows < 1000)


@dataclass(frozen=True, eq=False)
class Training:
    """`fits` are `finished`, one for each part of the target, on the rows of the mask `train`."""

    data: Dataset
    fits: Sequence[Fit]
    drivers: list[int]
    train: Array | None = None

    @cached_property
    def model(self) -> Model:
        basis, (weights, _) = self.fits[0].problem.basis, self._blend
        sums = tuple(TermSum.of(fit, self._link(fit), _doubting(fit)) for fit in self.fits)
        helping = [(weight, fitted.forest) for weight, fitted in zip(weights[1:], self._forests, strict=True) if weight]
        axes = {column: basis.axis(column) for column in self.drivers}
        shares = (float(weights[0]), *(float(weight) for weight, _ in helping))
        forms = tuple(each.form for each in sums)
        layout = Layout(tuple(self.drivers), axes, forms, shares, bool(self.data.classes), self.level)
        return Model(self.data.inputs, layout, sums, tuple(forest for _, forest in helping))

    @property
    def held_out(self) -> Array:
        """For every row, the prediction of the model as it would be without that row."""
        return self._blend[1]

    @cached_property
    def level(self) -> float:
        """How far a log has lately run above the model, where its past shows that such a lead lasts."""
        data, seen = self.data, self.fits[0].problem.weights > 0
        if data.times is None or data.classes or any(data.inputs[column].is_time for column in self.drivers):
            return 0.0
        return lasting((self._clean - self.held_out)[seen][np.argsort(data.times[seen], kind="stable")])

    @property
    def forest_share(self) -> float:
        """The weight of the forest that takes the place of the terms."""
        return float(self._blend[0][1])

    @cached_property
    def needs_forest(self) -> bool:
        """Whether the terms alone would misstate what a subset of the drivers can predict."""
        if self.forest_share < _LEAST_WEIGHT:
            return False
        alone, blended = (self.data.response.accuracy(each).rmse for each in (self._by_terms(self.fits), self.held_out))
        return blended < _NEARLY_AS_GOOD * alone

    def by_subset(self, columns: Sequence[int]) -> Array:
        """As `held_out`, refitted on some of the drivers, and with less work. Compare these only with each other."""
        fits = [fit.only(term for term in fit.variances if inputs_of(term) <= set(columns)) for fit in self.fits]
        # What the other drivers' terms drew is now for these to draw.
        by_terms = self._by_terms([improved(fit) if len(fit.design) < 60 or len(columns) < 3 else fit for fit in fits])
        if not (self.needs_forest and columns):
            return by_terms
        forest = small_forest(self.data, columns, None if self.data.classes else self._clean, self.train)
        return self._blended(by_terms, [unseen(self.data, columns, forest)], [0.0])[1]

    def path(self) -> list[int]:
        """The drivers, in the order that puts the best few first: the reverse of backward elimination."""
        subsets, gone = [Pool(fit).subset(fit.variances) for fit in self.fits], list[int]()
        while len(rest := [column for column in self.drivers if column not in gone]) > 1:
            gone.append(min(rest, key=lambda column: sum(subset.missed(column) for subset in subsets)))
            subsets = [subset.without(frozenset(gone[-1:])) for subset in subsets]
        return [*rest, *reversed(gone)]

    @cached_property
    def _clean(self) -> Array:
        """A target of numbers, with wild cells pulled in."""
        fit = self.fits[-1]
        if not isinstance((reading := fit.problem.reading).family, Normal):
            return self.data.y
        seen = fit.problem.weights > 0
        clean = pulled_in(reading.y[seen], _inside(reading, fit.plain_sums, seen)[seen])
        found = np.array(self.data.y)
        found[seen] = np.where(clean == reading.y[seen], found[seen], reading.link.value(clean))
        return found

    def _link(self, fit: Fit) -> Link:
        reading, seen = fit.problem.reading, fit.problem.weights > 0
        sums = fit.plain_sums[seen]
        if isinstance(reading.family, Bernoulli):
            return reading.link.within(sums, 0.0)
        if not isinstance(reading.family, Normal):
            return reading.link.within(np.minimum(sums, np.log(reading.y.max())), 1.0)
        link = reading.link.within(_inside(reading, sums, seen), fit.variance)
        return link.calibrated(self._clean[seen], sums, fit.problem.weights[seen], fit.variance)

    def _by_terms(self, fits: Sequence[Fit]) -> Array:
        folds = self.data.folds(_FOLDS, 0)
        return expected([*map(self._link, fits)], [fit.held_out(folds) for fit in fits], bool(self.data.classes))

    @cached_property
    def _forests(self) -> list[FittedForest]:
        """One of the target and, for a number, one of what the terms leave of it."""
        if self.data.classes:
            return [small_forest(self.data, self.drivers, None, self.train, "keep")]
        left = self._clean - expected([*map(self._link, self.fits)], [fit.plain_sums for fit in self.fits], False)
        return [small_forest(self.data, self.drivers, each, self.train, "keep") for each in (self._clean, left)]

    @cached_property
    def _blend(self) -> tuple[Array, Array]:
        by_forests = [unseen(self.data, self.drivers, fitted) for fitted in self._forests]
        return self._blended(self._by_terms(self.fits), by_forests, [0.0, 1.0][: len(by_forests)])

    def _blended(self, by_terms: Array, by_forests: list[Array], with_terms: list[float]) -> tuple[Array, Array]:
        """The weights of the terms and the forests that predict the training rows best, and that prediction.

        `with_terms` has 1 for a forest that adds to the terms, and 0 for one that takes their place.
        """
        data, seen = self.data, self.fits[0].problem.weights
        steps = np.linspace(0, 1, 11)
        mixes = np.array(np.meshgrid(*[steps] * len(by_forests))).reshape(len(by_forests), -1).T
        mixes = np.column_stack([1 - mixes @ (1 - np.array(with_terms)), mixes])
        mixes = mixes[mixes[:, -1] * with_terms[-1] <= mixes[:, 0] + 1e-9]
        parts = np.array([by_terms, *by_forests])
        if data.classes:
            losses = -np.log(np.maximum(mixes @ parts[:, np.arange(data.rows), data.y.astype(int)], 1e-15)) @ seen
        else:
            changes = (part - by_terms * (1 - own) for part, own in zip(by_forests, with_terms, strict=True))
            lines = np.vstack([by_terms, *changes])
            # A row is wild only if the forest finds it so too: it may be the terms that are far out.
            lines[0] -= pulled_in(data.y, parts[1])
            lines *= np.sqrt(seen) / (np.abs(lines).max() or 1.0)
            own = np.column_stack([np.ones(len(mixes)), mixes[:, 1:]])
            losses = np.einsum("ij,jk,ik->i", own, lines @ lines.T, own)
        # The rows that chose the terms flatter them, held out or not.
        losses *= 1 + mixes[:, 0] ** 2 * min(sum(fit.price for fit in self.fits) / seen.sum(), _MOST_FLATTERY)
        best = mixes[losses.argmin() if losses.min() < (1 - _FORESTS_HELP) * losses[0] else 0]
        return best, np.tensordot(best, parts, 1)


def _inside(reading: Reading, sums: Array, seen: Array) -> Array:
    """Within the target's own range. Past a floor or cap there is no end to that."""
    floor, cap = reading.link.floor, reading.link.cap
    return np.clip(sums, -np.inf if floor else reading.y[seen].min(), np.inf if cap else reading.y[seen].max())


def _doubting(fit: Fit) -> Array:
    """As `Fit.root`, with the kept curves less firmly held at 0 than the evidence holds them."""
    penalties = fit.penalties.copy()
    for term, part in fit.parts.items():
        if term in fit.problem.prior.kept and is_block(term):
            penalties[part] = np.minimum(penalties[part], fit.problem.weights.sum() / _DOUBTED_CURVE)
    return root_of(fit.gram, penalties)

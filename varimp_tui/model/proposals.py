"""The few terms, of very many, that a fit's residual speaks for. Outlines find them, to be scored in full."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.statistics import highest
from varimp_tui.model.fit import Fit
from varimp_tui.model.prior import FEW_LEVELS
from varimp_tui.model.terms import Shape, Term, inputs_of, product, shape

# Multiplications that a screen of products may spend: in every round, and in the scan that ends a search.
ROUND_BUDGET, SCAN_BUDGET = 1e8, 1e9
# A cell of a running sum costs about as much as so many multiplications.
_SUMMING = 1500
# A term is offered if its rough gain in nats comes within this of half its price. The rough gain leaves out that the
# other terms will make room, so it errs low.
_BENEFIT = 1.0
# About what a product costs beyond its inputs.
_PAIR_PRICE = 6.0


class Screen:
    """`allowed` masks the inputs that a term may have."""

    def __init__(self, fit: Fit, allowed: Array) -> None:
        self._fit, self._basis, self._allowed, noise = fit, fit.problem.basis, allowed, fit.problem.noise
        self._pulls = (noise.transposed(fit.slopes) / np.sqrt(2 * fit.variance)).astype(np.float32)
        self._weights = (fit.curvatures * (1 if noise.roots is None else noise.roots**2)).astype(np.float32)
        self._least_size = 1e-3 * float(self._weights.mean())
        self._used = sorted(column for column in fit.inputs if allowed[column])
        costs = fit.problem.prior.input_costs
        # Half of what naming each input would cost.
        self._entry = np.where(allowed, (costs[len(fit.inputs) + 1] - costs[len(fit.inputs)]) / 2, np.inf)
        self._entry[self._used] = 0
        # Outlines are not whitened, so their gains under shared noise only rank.
        self._least = -np.inf if noise.is_shared else -_BENEFIT

    def terms(self) -> list[Term]:
        return [*self.singles(), *self._pairs(self._used, ROUND_BUDGET), *self._from_parents(), *self._corners()]

    def scan(self) -> list[Term]:
        """Inputs that matter only together, as in x1 xor x2: no term of one of them would lead to them."""
        columns, affordable = np.flatnonzero(self._allowed), int(np.sqrt(SCAN_BUDGET / self._basis.rows))
        if len(columns) > affordable:
            # An input that takes part in an interaction changes the size of the errors.
            sizes = np.abs(self._pulls) - np.abs(self._pulls).mean()
            hints = ((self._basis.outlines[:3] @ sizes) ** 2).sum(axis=0)
            columns = columns[np.sort(highest(hints[columns], affordable))]
        return [*self._pairs(columns.tolist(), SCAN_BUDGET, columns), *self._triples(columns)]

    def line_scores(self) -> tuple[Array, Array]:
        """For each input's line, beside the fit's terms: its z-score, and the share of it that they leave."""
        fit = self._fit
        lines = fit.problem.noise.whiten(self._basis.outlines[0]).astype(np.float32, copy=False)
        weighted = lines * fit.curvatures.astype(np.float32)
        sizes = np.maximum(np.einsum("ij,ij->i", lines, weighted), 1e-9)
        seen = fit.root @ (fit.design.astype(np.float32) @ weighted.T)
        left = np.maximum(sizes - np.einsum("ij,ij->j", seen, seen), 1e-4 * sizes)
        pulls = lines @ (fit.slopes / np.sqrt(fit.variance)).astype(np.float32)
        return pulls / np.sqrt(left), left / self._weights.sum()

    def wave_gains(self) -> Array:
        """Orders × inputs."""
        sizes = np.maximum(self._basis.squares @ self._weights, self._least_size)
        return (self._basis.outlines @ self._pulls) ** 2 / sizes

    def extra_gains(self) -> Array:
        columns, starts = self._basis.extra_columns
        gains = (columns @ self._pulls) ** 2 / np.maximum(columns**2 @ self._weights, self._least_size)
        return np.add.reduceat(gains - 0.5, starts)

    def curved_share(self, with_products: bool) -> float:
        """About the largest share of the residual that one curve, or a product of two or three, would explain."""
        basis, columns = self._basis, np.flatnonzero(self._allowed)
        found = [self.wave_gains()[1:, columns].sum(axis=0).max() - len(basis.outlines)]
        if with_products and len(columns) > 1:
            sides = [each[:5, columns].reshape(-1, basis.rows) for each in (basis.outlines, basis.squares)]
            gains = self._product_gains(sides[0], *sides).reshape((len(sides[0]) // len(columns), len(columns)) * 2)
            found += [np.triu(gains.sum(axis=(0, 2)), 1).max() - len(gains) ** 2]
            found += [(basis.columns(term)[0] @ self._pulls) ** 2 / basis.rows for term in self._triples(columns)]
        return 2 * float(max(found)) / basis.rows

    def lines(self, most: int = 16) -> Iterator[Term]:
        """Of the inputs that are in, and of the best others."""
        gains = self.line_scores()[0] ** 2 / 2
        gains[self._used] = -np.inf
        return ((self._basis.plain(column),) for column in (*self._used, *highest(gains - self._entry, most)))

    def singles(self) -> Iterator[Term]:
        basis, used, waves = self._basis, self._used, self.wave_gains()
        bends = np.maximum(waves[1:] - 0.5, 0).sum(axis=0)
        yield from self.lines()
        if basis.extras:
            owners = [term[0].inputs[0] for term in basis.extras]
            yield from (basis.extras[at] for at in highest(self.extra_gains() - self._entry[owners], 8, self._least))
        bent = [column for column in highest(bends - self._entry - 2, 8, self._least) if not basis.is_category[column]]
        numbers = [column for column in dict.fromkeys([*bent, *used]) if self._can_bend(column)]
        for place, column in enumerate(numbers):
            axis = basis.axis(column)
            kinds = ["square", *["log"] * (axis.high > 1.05 * axis.low > 0)]
            kinds += ["curve"] * (axis.distinct > 3 and (column in bent or len(numbers) < 8))
            kinds += ["wiggle"] * (min(axis.distinct, basis.rows / 5) > 15 and place < 2 and column in used)
            yield from ((shape(column, kind),) for kind in kinds)
            if axis.distinct > FEW_LEVELS and (column in bent or len(numbers) < 8):
                yield from ((shape(column, "rank"),), (shape(column, "gentle"),))
                yield from ((shape(column, "wave", order),) for order in {1, 1 + int(waves[1:, column].argmax())})
        if numbers := [column for column in numbers if basis.axis(column).distinct > 3]:
            yield from self._steps_and_bends(numbers)

    def _can_bend(self, column: int) -> bool:
        return not self._basis.is_category[column] and self._basis.axis(column).distinct > 2

    def _steps_and_bends(self, columns: list[int]) -> Iterator[Term]:
        """A curve that stands in for a step is too high just before it and too low just after, so the running sum of
        the residuals peaks there. The running sum of that peaks at a bend."""
        order = self._basis.orders[columns]
        rises = np.diff(np.take_along_axis(self._basis.outlines[0, columns], order, axis=1))
        sums, masses = (np.cumsum(each[order], axis=1)[:, :-1] for each in (self._pulls, self._weights))
        sizes = np.maximum(masses * (1 - masses / self._weights.sum()), 0) + 3 * self._weights.mean()
        found = (("step", sums**2 / sizes), ("step", np.abs(sums)), ("bend", np.abs(np.cumsum(sums * rises, axis=1))))
        for kind, peaks in found:
            for column, place in zip(columns, np.where(rises > 0, peaks, -1).argmax(axis=1).tolist(), strict=True):
                yield (self._cut(column, kind, place),)

    def _cut(self, column: int, kind: str, place: int) -> Shape:
        rows = self._basis.orders[column, place : place + 2]
        before, after = self._basis.axis(column).tame(self._basis.x[rows, column])
        return shape(column, kind, before / 2 + after / 2)

    def _product_gains(self, first: Array, second: Array, squares: Array) -> Array:
        sizes = np.maximum((first**2 * self._weights) @ squares.T, self._least_size * self._basis.rows / 100)
        return ((first * self._pulls) @ second.T) ** 2 / sizes

    def _pairs(self, firsts: list[int], budget: float, seconds: Array | None = None) -> Iterator[Term]:
        """Products and surfaces of these inputs with all others, by as many waves as the budget bears."""
        basis, seconds = self._basis, np.flatnonzero(self._allowed) if seconds is None else seconds
        if not firsts or len(seconds) < 2:
            return
        affordable = np.sqrt(budget / (len(firsts) * len(seconds) * basis.rows))
        count = int(np.clip(affordable, 1, min(7, len(basis.outlines))))
        sides = [each[:count, seconds].reshape(-1, basis.rows) for each in (basis.outlines, basis.squares)]
        gains = self._product_gains(basis.outlines[:count, firsts].reshape(-1, basis.rows), *sides)
        gains = gains.reshape(count, len(firsts), count, len(seconds)).transpose(1, 3, 0, 2)
        entry = self._entry[firsts][:, None] + self._entry[seconds] + _PAIR_PRICE / 2
        # Each pair once.
        entry[np.isin(seconds, firsts) & (np.c_[firsts] >= seconds)] = np.inf

        def best(profits: Array, most: int) -> list[tuple[int, int, Array]]:
            places = (divmod(at, len(seconds)) for at in highest(profits - entry, most, self._least))
            return [(firsts[one], int(seconds[other]), gains[one, other]) for one, other in places]

        for one, other, _ in best(gains[..., 0, 0] + 2, 12):
            yield product(*(self._side(column, "line") for column in (one, other)))
        costs = np.log1p(np.arange(count) * 2.0)
        for one, other, own in best((gains - (costs := costs[:, None] + costs)).max(axis=(2, 3)), 4):
            orders = divmod(int((own - costs).argmax()), count)
            yield product(basis.outline(one, orders[0]), basis.outline(other, orders[1]))
        for one, other, _ in best(np.maximum(gains[..., :5, :5] - 1, 0).sum(axis=(2, 3)) - 2, 3):
            for kinds in ("gentle", "gentle"), ("line", "gentle"), ("gentle", "line"):
                yield product(self._side(one, kinds[0]), self._side(other, kinds[1]))
        for one, other, _ in best(np.maximum(gains - 1.5, 0).sum(axis=(2, 3)) - 8, 1):
            yield product(self._side(one, "ripple"), self._side(other, "ripple"))

    def _side(self, column: int, kind: str) -> Shape:
        if self._basis.axis(column).distinct <= 2:
            return self._basis.plain(column)
        return shape(column, "gentle" if self._basis.is_category[column] else kind)

    def _triples(self, columns: Array) -> Iterator[Term]:
        if len(columns) ** 3 * self._basis.rows > 3 * SCAN_BUDGET:
            return
        found = []
        # By lines, and by the first waves, which skew does not throw off.
        for order, lines in enumerate(self._basis.outlines[:2, columns]):
            for third in range(2, len(columns)):
                gains = np.triu(((lines[:third] * (lines[third] * self._pulls)) @ lines[:third].T) ** 2, 1)
                found.append((gains.max(), order, *divmod(int(gains.argmax()), third), third))
        for _, order, *places in sorted(found, reverse=True)[:4]:
            yield product(*(self._basis.outline(int(columns[place]), order) for place in places))

    def _from_parents(self) -> Iterator[Term]:
        """As in MARS: a term that is in, or a part of one, times an outline or a step of a further input."""
        basis, fit, found = self._basis, self._fit, dict[Term, None]()
        sizes = np.add.reduceat(fit.coefficients**2, np.cumsum([0, 1, *fit.widths])[:-1])[1:]
        for at in np.argsort(-sizes, kind="stable").tolist():
            term = list(fit.variances)[at]
            is_whole = term[0].kind in ("guess", "formula")
            for parent in () if is_whole else (term, *combinations(term, len(term) - 1)):
                if len(parent) == 1 and parent[0].kind == "step":
                    found |= dict.fromkeys((parent[0]._replace(kind=kind),) for kind in ("step", "above", "below"))
                elif 0 < len(parent) < 3 and all(self._is_parent(each) for each in parent):
                    found[parent] = None
        columns, count = np.flatnonzero(self._allowed), min(4, len(basis.outlines))
        parents = list(found)[: int(np.clip(ROUND_BUDGET / (count * len(columns) * basis.rows), 2, 24))]
        if not parents:
            return
        values = np.concatenate([basis.block(parent) for parent in parents], dtype=np.float32)
        values /= np.maximum(np.sqrt((values**2).mean(axis=1, keepdims=True)), 1e-9)
        sides = [each[:count, columns].reshape(-1, basis.rows) for each in (basis.outlines, basis.squares)]
        is_own = np.array([np.isin(columns, [each.inputs[0] for each in parent]) for parent in parents])
        entry = np.where(is_own, np.inf, self._entry[columns] + _PAIR_PRICE / 2)
        gains = self._product_gains(values, *sides).reshape(len(parents), count, -1) - np.c_[:count] / 2
        for at in highest(gains.max(axis=1) - entry, 8, self._least):
            parent, place = divmod(at, len(columns))
            yield product(*parents[parent], basis.outline(int(columns[place]), int(gains[parent, :, place].argmax())))
        stepping = np.isin(columns, [column for column in self._used if self._can_bend(column)])
        promise = np.where(stepping & ~is_own, gains.sum(axis=1), -np.inf)
        if places := highest(promise, int(ROUND_BUDGET / _SUMMING / basis.rows)):
            which, where = np.divmod(places, len(columns))
            yield from self._steps_in([parents[at] for at in which], values[which], columns[where])

    def _corners(self) -> Iterator[Term]:
        """For a pair that the fit draws as a smooth surface: the product of two steps that is most like it."""
        fit, basis = self._fit, self._basis
        rough = (term for term in fit.variances if len(term) == 2 and {each.kind for each in term} & {"wave", "ripple"})
        for pair in [*dict.fromkeys(map(inputs_of, rough))][:3]:
            one, other = sorted(pair)
            if not all(self._can_bend(column) and self._allowed[column] for column in pair):
                continue
            own = np.concatenate([part for term, part in fit.parts.items() if inputs_of(term) == pair])
            pulls = fit.slopes + fit.curvatures * (fit.coefficients[own] @ fit.plain_design[own])
            cuts = {other: shape(other, "step", basis.axis(other).middle)}
            for column, held in [(one, other), (other, one)] * 2:
                side, order = basis.side(cuts[held])[0], basis.orders[column]
                pulled = (pulls - pulls.mean()) * (side - side.mean())
                sums = np.abs(np.cumsum(pulled[order] - pulled.mean()))[:-1]
                rises = np.diff(basis.outlines[0, column, order]) > 0
                cuts[column] = self._cut(column, "step", int((sums * rises).argmax()))
            yield from (product(*cuts.values()), *((cut,) for cut in cuts.values()))

    def _is_parent(self, part: Shape) -> bool:
        """It has one column. A gap is none: a proxy would then step in for the missing cells, and pass for a driver."""
        return part.kind != "missing" and len(self._basis.side(part)) == 1

    def _steps_in(self, parents: list[Term], values: Array, columns: Array) -> Iterator[Term]:
        """Each parent times the best step of its column."""
        order = self._basis.orders[columns]
        rises = np.diff(np.take_along_axis(self._basis.outlines[0, columns], order, axis=1)) > 0
        sums, masses = (
            np.cumsum(np.take_along_axis(each, order, axis=1), axis=1)
            for each in (values * self._pulls, values**2 * self._weights)
        )
        masses += (spare := 3 * self._weights.mean())
        total, mass = sums[:, -1:], masses[:, -1:] + spare
        gains = ((sums - total * masses / mass) ** 2 / (masses * (1 - masses / mass) + 1e-9))[:, :-1] * rises
        for at in highest(gains.max(axis=1) + total[:, 0] ** 2 / mass[:, 0] - _PAIR_PRICE, 4, self._least):
            for kind in "step", "above", "below":
                yield product(*parents[at], self._cut(int(columns[at]), kind, int(gains[at].argmax())))

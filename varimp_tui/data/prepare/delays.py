"""After what time each input of a log acts, by a greedy search on what autoregressive noise leaves.

It names no driver. It only lines the inputs up with the target, and says in nats what each choice cost.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.fft import irfft, rfft

from varimp_tui.core.arrays import Array
from varimp_tui.core.autoregression import Autoregression, depths_in, fast_length
from varimp_tui.core.delay import AT_ONCE, Delay
from varimp_tui.core.statistics import highest
from varimp_tui.data.clock import Clock, Track

# The time constants that are tried. Every third one screens.
_SETTLINGS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24)
_MOST_INPUTS, _SHORTLIST, _PASSES, _HIGHEST_ORDER = 12, 3, 2, 6
# In nats: what any delay costs beyond its choice, what a bend costs, and what an input must gain beyond all costs.
_DELAY_COST, _BEND_COST, _ENOUGH = 1.0, 3.0, 4.0


class Found(NamedTuple):
    delay: Delay
    cost: float
    # What the delay gains beyond that.
    profit: float


class DelaySearch:
    """`inputs` have a value for each row of the clock. `target` and the `beside` lines are of its `rows`, in order.

    `levels` has a number for each of those rows; each level has a mean of its own.
    """

    def __init__(
        self,
        clock: Clock,
        inputs: Mapping[str, Array],
        rows: Array,
        target: Array,
        beside: Array,
        levels: Array,
        most: int,
    ) -> None:
        self._names, self._rows, self._levels, self._most = list(inputs), rows, levels, most
        self._settlings = [settling for settling in _SETTLINGS if 2 * settling <= most]
        self._track = Track(clock, Delay(most, self._settlings[-1]).reach)
        self._laid = np.array([_standardised(_bridged(self._track.laid(values))) for values in inputs.values()])
        self._target, self._beside = self._centred(target), self._centred(beside)
        self._depths, self._lines = depths_in(clock.segments[rows]), cache(self._lines_of)
        self._length = fast_length(self._laid.shape[1])
        self._spectra = rfft(np.array([self._laid, self._laid**2 - 1], np.float32), self._length)
        self._noise = Autoregression(np.empty(0), self._depths)

    def run(self) -> dict[str, Found]:
        """Of the inputs that act later, or slowly."""
        members: dict[int, Found] = {}
        entry = math.log(len(self._names)) + _ENOUGH
        for turn in range(_PASSES):
            while len(members) < min(_MOST_INPUTS, len(self._names), len(self._rows) // 15):
                self._renoise(members)
                span, left = self._without(members)
                promise = self._screen(left, range(len(self._names)), self._settlings[::3]).max(axis=(1, 2))
                promise[list(members)] = -np.inf
                tried = {at: self._best(at, span, left) for at in highest(promise, _SHORTLIST)}
                if tried[best := max(tried, key=lambda at: tried[at][0])][0] < entry:
                    break
                members[best] = tried[best][1]
            self._renoise(members)
            # An early member has stood in for later ones, and may have the delay of one of those.
            for at in list(members):
                del members[at]
                gain, found = self._best(at, *self._without(members))
                members |= {at: found} if gain >= entry else {}
            if not members and not turn:
                break
        return {self._names[at]: found for at, found in members.items() if found.delay != AT_ONCE}

    def _cost(self, steps: Array | int, settling: float) -> Array:
        """Each doubling of the dead time is about as likely as the one before."""
        cost = _DELAY_COST + np.log((steps + 1) * (1 + math.log(self._most + 1)))
        return np.asarray(cost + math.log(len(self._settlings)) if settling else cost * (steps > 0))

    def _lines_of(self, at: int, delay: Delay) -> Array:
        """The delayed input, its square and its cube."""
        laid = np.convolve(self._laid[at], delay.weights)[: self._laid.shape[1]] if delay.settling else self._laid[at]
        line = np.clip(_standardised(self._track.read(laid, delay.steps, self._rows)), -4, 4)
        return self._centred(np.array([line, line * line, line * line * line]))

    def _centred(self, lines: Array) -> Array:
        sizes = np.bincount(self._levels)
        means = np.array([np.bincount(self._levels, line) / sizes for line in np.atleast_2d(lines)])
        return np.asarray(lines - means[:, self._levels].reshape(lines.shape))

    def _design(self, members: Mapping[int, Found]) -> Array:
        own = (self._lines(at, found.delay) for at, found in members.items())
        return np.vstack([np.ones(len(self._rows)), self._beside, *own])

    def _renoise(self, members: Mapping[int, Found]) -> None:
        design = self._design(members)
        coefficients = np.linalg.lstsq(self._noise.whiten(design).T, self._noise.whiten(self._target))[0]
        errors = self._target - coefficients @ design
        self._noise = Autoregression.of(errors - errors.mean(), self._depths, most=_HIGHEST_ORDER)

    def _without(self, members: Mapping[int, Found]) -> tuple[Array, Array]:
        """An orthonormal span of what these members explain, whitened, and what they leave of the target."""
        design, target = self._noise.whiten(self._design(members)), self._noise.whiten(self._target)
        strengths, mixes = np.linalg.eigh(design @ design.T)
        kept = strengths > 1e-10 * strengths[-1]
        span = (mixes[:, kept] / np.sqrt(strengths[kept])).T @ design
        left = target - (span @ target) @ span
        # A jump that no input explains would be credited to whichever had one at some earlier time.
        limit = 4 * np.quantile(np.abs(left), 0.9) + 1e-300
        return span, np.clip(left, -limit, limit)

    def _screen(self, left: Array, inputs: Iterable[int], settlings: list[int]) -> Array:
        """Inputs × settlings × dead times: about the nats that each would gain, from its cross-correlation."""
        places = np.rint(self._track.places[self._rows]).astype(int)
        pulls = rfft(np.bincount(places, self._noise.transposed(left), self._length).astype(np.float32))
        passed = np.abs(rfft(np.append(1, -self._noise.weights), self._length)).astype(np.float32) ** 2
        spectra, found = self._spectra[:, list(inputs)], []
        for settling in settlings:
            slowed = spectra * rfft(Delay(0, settling).weights.astype(np.float32), self._length)
            products = irfft(pulls * slowed.conj(), self._length)[..., : self._most + 1]
            sizes = 2 * (np.abs(slowed) ** 2 @ passed) / self._length**2 + 1e-12
            gains = np.sum(products**2 / sizes[..., None], axis=0) / (2 * (left @ left) + 1e-300)
            found.append(gains - self._cost(np.arange(self._most + 1), settling))
        return np.stack(found, axis=1)

    def _best(self, at: int, span: Array, left: Array) -> tuple[float, Found]:
        """What an input gains at its best delay, after the costs."""
        peaks = self._screen(left, [at], self._settlings)[0].argmax(axis=1).tolist()
        gains = {delay: self._gain(at, delay, span, left) for delay in (AT_ONCE, *map(Delay, peaks, self._settlings))}
        while True:
            best = max(gains, key=gains.__getitem__)
            place = self._settlings.index(int(best.settling))
            near = [
                Delay(steps, settling)
                for steps in range(max(best.steps - 1, 0), min(best.steps + 1, self._most) + 1)
                for settling in self._settlings[max(place - 1, 0) : place + 2]
            ]
            if not (near := [delay for delay in near if delay not in gains]):
                return gains[best], Found(best, float(self._cost(*best)), gains[best] - gains[AT_ONCE])
            gains |= {delay: self._gain(at, delay, span, left) for delay in near}

    def _gain(self, at: int, delay: Delay, span: Array, left: Array) -> float:
        lines = self._noise.whiten(self._lines_of(at, delay))
        seen, own = lines @ span.T, lines @ lines.T
        gram, pulls = (
            own - seen @ seen.T + np.eye(3) * (1e-9 * own.trace() + 1e-300),
            lines @ left - seen @ (span @ left),
        )
        shares = np.array([pulls[0] ** 2 / gram[0, 0], pulls @ np.linalg.solve(gram, pulls)]) / (left @ left + 1e-300)
        gains = -(len(left) - len(span)) / 2 * np.log(np.maximum(1 - shares, 1e-9)) - [0, _BEND_COST]
        return float(gains.max() - self._cost(*delay))


def _bridged(values: Array) -> Array:
    """With straight lines across the gaps. A jump to the mean would be for some other input to explain."""
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else np.zeros(len(values))


def _standardised(values: Array) -> Array:
    """With wild cells pulled in."""
    values = values / (np.abs(values).max() or 1.0)
    values = values - values.mean()
    return np.clip(values / (values.std() or 1.0), -6, 6)

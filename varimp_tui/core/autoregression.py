"""Errors that follow from those before them, and the filter that leaves what is fresh in each."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from varimp_tui.core.arrays import Array

HIGHEST_ORDER = 16
# Each weight needs so many rows. A partial correlation stays this far below 1.
_ROWS_FOR_WEIGHT, _STATIONARY = 20, 0.9999
# Over the rows: about how far the sum of the weights may fall short, beside a drift and some inputs.
_UNDERSTATED = 30


def depths_in(segments: Array) -> Array:
    """For each row, how many of its own unbroken segment come before it."""
    rows = np.arange(len(segments))
    return rows - np.maximum.accumulate(rows * (np.diff(segments, prepend=segments[0]) != 0))


@dataclass(frozen=True, eq=False)
class Autoregression:
    # By which an error follows from those before it, the nearest first.
    weights: Array
    # As `depths_in`.
    depths: Array
    # The variance of a fresh error, as a share of that of the errors which it was fitted to.
    freshness: float = 1.0

    @classmethod
    def of(cls, errors: Array, depths: Array, known: Array | None = None, most: int = HIGHEST_ORDER) -> Autoregression:
        """Of the order that Akaike's criterion picks, fitted to the rows of the mask `known`."""
        own = depths if known is None else depths_in(np.cumsum((depths == 0) | ~np.roll(known, 1) | ~known))
        longest = min(
            most, max(len(errors) // _ROWS_FOR_WEIGHT, 1), int(np.median(own[own > 0])) // 3 + 1 if own.any() else 0
        )
        if len(rows := np.flatnonzero(own >= longest)) <= 2 * longest or not longest:
            return cls(np.empty(0), depths)
        lines = errors[rows - np.arange(longest + 1)[:, None]]
        gram = (gram := lines @ lines.T / len(rows)) + np.eye(longest + 1) * (1e-12 * gram[0, 0] + 1e-300)
        fits = [np.linalg.solve(gram[1:end, 1:end], gram[1:end, 0]) for end in range(1, longest + 2)]
        left = np.array([max(1 - each @ gram[1 : len(each) + 1, 0] / gram[0, 0], 1e-12) for each in fits])
        order = int(np.argmin(len(rows) * np.log(left) + 2 * np.arange(longest + 1)))
        if (weights := fits[order]).sum() > 0.5:
            # A short series understates how far it can drift, so the slowest changes are trusted less: down to half.
            weights = weights + min((1 - weights.sum()) / 2, _UNDERSTATED / len(rows)) / order
        return cls(weights, depths, float(left[order]))

    @cached_property
    def bands(self) -> Array:
        """Lags × rows: what each row takes of itself and of those before it.

        The first rows of a segment have fewer before them, and so more that is fresh (Durbin and Levinson).
        """
        order, weights, size = len(self.weights), self.weights, 1.0
        filters = np.zeros((order + 1, order + 1))
        for depth in range(order, -1, -1):
            filters[: depth + 1, depth] = size * np.append(1, -weights)
            if depth:
                last = np.clip(weights[-1], -_STATIONARY, _STATIONARY)
                weights, size = (weights[:-1] + last * weights[-2::-1]) / (1 - last**2), size * np.sqrt(1 - last**2)
        return filters[:, np.minimum(self.depths, order)]

    def whiten(self, lines: Array) -> Array:
        """Along the last axis."""
        weights, early, before, bands = self._filter
        fresh = np.convolve(lines.ravel(), weights)[: lines.size].reshape(lines.shape) if lines.size else 1.0 * lines
        fresh[..., early] = np.einsum("...ij,ij->...j", lines[..., before], bands)
        return fresh

    @cached_property
    def _filter(self) -> tuple[Array, Array, Array, Array]:
        """That of most rows; and the rows that have another, with those before each and their `bands`."""
        early = np.flatnonzero(self.depths < len(self.weights))
        before = np.maximum(early - np.arange(len(self.bands))[:, None], 0)
        return np.append(1.0, -self.weights), early, before, self.bands[:, early]

    def transposed(self, values: Array) -> Array:
        """Its product with any line is that of `values` with the whitened line."""
        found = values * self.bands[0]
        for lag, band in enumerate(self.bands[1:], 1):
            found[:-lag] += band[lag:] * values[lag:]
        return found


def carry(lines: Array, depths: Array) -> Array:
    """For each line, the correlation of a row with the one before it in its segment."""
    lines = lines - lines.mean(axis=-1, keepdims=True)
    rows = np.flatnonzero(depths)
    now, before = lines[..., rows], lines[..., rows - 1]
    return np.asarray(2 * np.sum(now * before, axis=-1) / np.maximum(np.sum(now**2 + before**2, axis=-1), 1e-300))


def memory(inputs: Array, errors: Array) -> float:
    """How many neighbouring rows tell as much of an input's slope as one would, where that is most (Bartlett)."""
    return float(2 * np.max(_autocorrelations(inputs) @ _autocorrelations(errors).T) - 1)


def fast_length(least: int) -> int:
    """For a Fourier transform. Importing SciPy's `next_fast_len` would add a tenth of a second to every command."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5, 9, 15, 25))


def _autocorrelations(lines: Array) -> Array:
    """From lag 0 up to a tenth of the rows."""
    lags, length = max(lines.shape[1] // 10, 1), fast_length(lines.shape[1] * 11 // 10 + 1)
    found = np.fft.irfft(np.abs(np.fft.rfft(lines - lines.mean(axis=1, keepdims=True), length)) ** 2, length)[:, :lags]
    return np.asarray(found / np.maximum(found[:, :1], 1e-300))

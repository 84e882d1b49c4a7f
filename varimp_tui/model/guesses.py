"""An input as other inputs predict it, put in its place.

A noisy reading of a sharp shape is a cheap way to draw that shape, so it can beat the inputs that it follows. Its guess
from them is as cheap, since the target has no part in it, and it lacks the noise.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.model.families import Normal
from varimp_tui.model.fit import Fit, Problem
from varimp_tui.model.links import Link, Reading
from varimp_tui.model.prior import USUAL_VARIANCE, Prior
from varimp_tui.model.proposals import Screen
from varimp_tui.model.search import climbed, improved
from varimp_tui.model.terms import Cells, Shape, Term, inputs_of, is_block, shape

# A guess must leave less of an input than the first share. With less than the second it is the input under another
# name, as in a fractional design or a mixture, and only its terms are offered.
_VAGUE, _SAME = 0.75, 1e-3
# An input is derived if other accounts of it leave so many times as much unexplained. A guess is worked on further if
# its first round comes some way toward that.
_DERIVED, _PROMISING = 2.0, 1.2
# More than lines are tried if one curve or product seems to explain this share of what they leave.
_CURVED = 0.25
# A reading follows no more inputs than a term has, and takes no more columns than two surfaces.
MOST_SOURCES, _COLUMNS = 3, 80
# On a table with more cells, the sources' own terms are cheap beside a reading's noise, and guesses are kept simple.
FEW_CELLS = 15_000


class Guesser:
    def __init__(self) -> None:
        self._fits: dict[tuple[int, bytes], Fit] = {}
        # For each guess, the input and the term that it stands for.
        self._origins: dict[Term, tuple[int, Term]] = {}
        # The inputs that act by a step.
        self._stepped: set[int] = set()

    def terms(self, fit: Fit, column: int, own: Sequence[Term], sources: Array) -> list[Term]:
        """The terms of the input's guess from these `sources`; if it is derived, also its `own` on that guess."""
        found, sources = list[Term](), sources.copy()
        if is_stepped := _is_stepped(fit, column):
            self._stepped.add(column)
        for _ in range(MOST_SOURCES):
            if (guess := self._guess(fit, column, sources)) is None:
                break
            found += guess.variances
            if _is_derived(guess, column):
                found += self._in_place(fit.problem, guess, column, own)
                if not is_stepped:
                    break
            # Two readings of one thing explain each other, and hide what both follow.
            siblings = [one for one in guess.inputs - fit.inputs if fit.problem.basis.ties(column)[one] > 1 - _VAGUE]
            if not siblings or fit.problem.basis.x.size > FEW_CELLS or all(term[0].kind == "line" for term in own):
                break
            sources[siblings] = False
        return found

    def without(self, fit: Fit, term: Term, sources: Array) -> list[Term]:
        """A guess, made again from these sources."""
        column, own = self._origins[term]
        return self.terms(fit, column, [own], sources & ~fit.problem.basis.mask([column]))

    def is_of_a_step(self, term: Term) -> bool:
        """Whether it is a guess of an input that acts by a step."""
        return term in self._origins and self._origins[term][0] in self._stepped

    def follows(self, fit: Fit, column: int, sources: Array) -> bool:
        return self._guess(fit, column, sources) is not None

    def only_mends(self, fit: Fit, rival: Fit, column: int) -> bool:
        """Whether a derived input does no more than patch the misfit of its sources, which are the `rival`'s inputs.

        If it acted itself, its own noise would move the target as much as the part that it has from them.
        """
        basis = fit.problem.basis
        guess = self._guess(fit, column, basis.mask(rival.inputs)) if basis.x.size <= FEW_CELLS else None
        if guess is None or not _is_derived(guess, column):
            return False
        with_it, without = (each.plain_sums for each in (fit, rival))
        slope = np.cov(without, guess.sums)[0, 1] / guess.sums.var()
        return bool(np.var(with_it - without) < slope**2 * guess.variance / 4)

    def _guess(self, fit: Fit, column: int, sources: Array) -> Fit | None:
        if not sources.any() or fit.problem.basis.is_category[column]:
            return None
        if (key := (column, sources.tobytes())) not in self._fits:
            self._fits[key] = _predicted(fit, column, sources)
        return guess if (guess := self._fits[key]).inputs and guess.variance < _VAGUE else None

    def _in_place(self, problem: Problem, guess: Fit, column: int, own: Sequence[Term]) -> Iterator[Term]:
        basis, axis, x = problem.basis, problem.basis.axis(column), np.array(problem.basis.x)
        along = np.clip(axis.mean + axis.deviation * guess.sums, 0, 1)
        x[:, column] = (1 - along) * axis.low + along * axis.high
        cells = Cells(x, basis.gaps, basis.inputs, basis.axis)
        for term in dict.fromkeys([(shape(column, "line"),), *own]):
            if not any(each.kind in ("guess", "missing") for each in term):
                inputs, block = tuple(sorted(guess.inputs | inputs_of(term) - {column})), cells.block(term)
                found, (means, factor) = (Shape(inputs, "guess", len(problem.guesses)),), basis.scaling(block)
                problem.guesses[found], self._origins[found] = (block - means[:, None]) * factor, (column, term)
                yield found


def _is_derived(guess: Fit, column: int) -> bool:
    """Whether the input looks like a reading of its sources: it is no plain sum of them, nor explains them."""
    if guess.variance < _SAME or len(guess.inputs) > MOST_SOURCES:
        return False
    left_of_sources = 1 - guess.problem.basis.ties(column)[list(guess.inputs)].max()
    return min(_left_by_lines(guess), left_of_sources) > _DERIVED * guess.variance


def _predicted(fit: Fit, column: int, sources: Array) -> Fit:
    """A model of one input. The target's terms are offered to it, since it may be a reading of one of them."""
    basis, is_small = fit.problem.basis, fit.problem.basis.x.size <= FEW_CELLS
    reading = Reading(Link(), Normal(), basis.side(shape(column, "line"))[0], np.zeros(basis.rows))
    prior = Prior(basis, most_inputs=MOST_SOURCES + 1, most_columns=_COLUMNS)
    guess = Fit(Problem(prior, reading, np.ones(basis.rows)), {})
    guess = improved(guess, [*Screen(guess, sources).lines()])
    # An input that itself takes a curve is no cheap way to draw anything.
    is_dear = any(each.kind in ("curve", "wiggle") for each in _largest(fit, column))
    # A step in an input can be a reading's, even if lines of another reading explain nearly all of it.
    if not _is_stepped(fit, column) and (
        is_dear or Screen(guess, sources).curved_share(with_products=is_small) < _CURVED
    ):
        return guess
    known = [term for term in fit.variances if term not in fit.problem.guesses and not is_block(term)]
    known = [term for term in known if sources[list(inputs_of(term))].all()]
    # From nothing again, since lines of other readings may have taken the room of the true sources.
    screen = Screen(guess := guess.only([]), sources)
    offered = [*known, *screen.singles(), *(screen.scan() if is_small else ())]
    guess = improved(guess, [term for term in offered if is_small or len(term) == 1 or not is_block(term)])
    is_sharp = guess.inputs and guess.variance < _VAGUE and _left_by_lines(guess) > _PROMISING * guess.variance
    return climbed(guess, sources, 6) if is_sharp and len(guess.inputs) <= MOST_SOURCES else guess


def _is_stepped(fit: Fit, column: int) -> bool:
    is_small = fit.problem.basis.x.size <= FEW_CELLS
    return is_small and all(each.kind in ("step", "formula") for each in _largest(fit, column))


def _largest(fit: Fit, column: int) -> Term:
    """Of the input's terms."""
    own = [term for term in fit.variances if column in inputs_of(term)]
    return max(own, key=lambda term: np.linalg.norm(fit.coefficients[fit.parts[term]]), default=())


def _left_by_lines(guess: Fit) -> float:
    lines = [(guess.problem.basis.plain(source),) for source in guess.inputs]
    return Fit(guess.problem, dict.fromkeys(lines, USUAL_VARIANCE)).variance

"""Stepwise search for a Markov boundary: a set in which every input adds to the others, and to which no other adds."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.verdict.evidence import FULL_TESTS, Evidence, Examiner
from varimp_tui.verdict.plan import Inputs, Plan, joined, most_drivers, without
from varimp_tui.verdict.significance import log_p_of_gain

# Drivers hide one another, so a few inputs may enter on weak evidence. Each stays only on strong evidence.
LOOK_AHEAD, P_TO_ENTER = 2, 0.3
# An input has to explain this share of what is left over. On many rows, less is a flaw of the model.
LEAST_SHARE, LEAST_SHARE_IF_ROUGH = 0.002, 0.03
# An input is beyond doubt if its p is the level to this power, and it explains this share of what is left over.
DECIDED, DECIDED_SHARE = 5, 0.1
RIVALS, MOST_TWINS, MOST_IMPROVEMENTS = 3, 12, 5
# More failing members than this are not ranked anew after each one that goes.
FEW_FAILING = 6
# Two inputs are tied if one explains this share of the other. It takes more to stand in for it.
TIED, STANDS_IN = 0.1, 0.25
# Past so many inputs × members, it takes too long to look for an interaction behind every member.
PRODUCT_CHALLENGES = 300
# Optional steps end once the fits have covered this many rows and inputs.
EFFORT = 2_000_000


class Search:
    """`members` is always the set being tried, and `column` one of them."""

    def __init__(self, examiner: Examiner, alpha: float) -> None:
        self._examiner, self._sample, self._rough = examiner, examiner.sample, examiner.plan.rough
        self._given, self._level = examiner.given, np.log(alpha)
        self._least_share = LEAST_SHARE_IF_ROUGH if self._rough else LEAST_SHARE
        self._decided: dict[int, tuple[Inputs, Plan, float]] = {}

    def drivers(self, guess: Inputs, starts: Sequence[Inputs] = ()) -> Inputs:
        """`starts` are what other searches found. One that is likelier than this search's own set takes over."""
        members = self._challenged(self.shrunk(self._looking_ahead(self._grown(guess))))
        for start in () if self._rough else starts:
            if self._beats(start, members, price=1) and self._beats(other := self.shrunk(start), members, price=1):
                members = other
        for _ in range(MOST_IMPROVEMENTS):
            if (better := self._improved(members)) is None:
                break
            members = better
        # An interaction found on the way changes the models, and so the evidence.
        return self.shrunk(members)

    def exchanged(self, members: Inputs) -> Inputs:
        """Put a twin in a member's place wherever that makes the set likelier: no test can choose between them."""
        for column in () if self._rough else members:
            if column in members and (twins := self._underived(self.twins(members, column, ()), column)):
                best = min((joined(without(members, column), one) for one in twins), key=self._score)
                if self._score(best) + 1 < self._score(members) and self._beats(best := self.shrunk(best), members, 1):
                    members = best
        return members

    def _score(self, members: Inputs) -> float:
        return self._given(members).score

    def evidence(self, members: Inputs, column: int) -> Evidence:
        """That `column` adds to the other members."""
        found = self._given(without(members, column)).test(column)
        if not self._rough:
            return found
        # What only a forest can use has no shape to test, and shows as a gain in out-of-bag error.
        before, after = self.squared_errors(members, column)
        log_p = log_p_of_gain(self._sample, before - after) + np.log(self._sample.width)
        share = 1 - self._sample.mean(after) / max(self._sample.mean(before), 1e-100)
        return Evidence(float(min(found.log_p, log_p) + np.log(2)), max(found.share, share), found.bound)

    def squared_errors(self, members: Inputs, column: int) -> tuple[Array, Array]:
        """Of each row, left out: without `column`, and with it."""
        full, reduced = self._given(members).model, self._given(without(members, column)).model
        return (full.clean - reduced.left_out()) ** 2, (full.clean - full.left_out()) ** 2

    def twins(self, members: Inputs, column: int, others: Sequence[Inputs]) -> list[int]:
        """The rivals beside which `column` shows nothing of its own, with a correction for their number.

        They are tried one by one, and together as they stand in any of the sets `others` that do without it.
        """
        rivals = self._rivals(members, column, FULL_TESTS)[:MOST_TWINS]
        level = self._level + np.log(self._sample.width / max(len(rivals), 1))
        ties = self._sample.ties(column).copy()
        ties[rivals] = [max(ties[rival], self._sample.ties(rival)[column]) for rival in rivals]
        twins: list[int] = []
        for tried, rival in enumerate(one for one in rivals if ties[one] > (0.9 if self._rough else STANDS_IN)):
            if tried - len(twins) < RIVALS and self.evidence(joined(members, rival), column).log_p > level:
                twins.append(rival)
        for other in others:
            instead = [one for one in other if one not in members and ties[one] > STANDS_IN]
            is_new = column not in other and not set(instead) <= set(twins)
            if is_new and self.evidence(joined(members, *instead), column).log_p > level:
                twins += [one for one in instead if one not in twins]
        return twins

    def _rivals(self, members: Inputs, column: int, most: int) -> list[int]:
        """The inputs that would be worth adding if `column` were gone, best first."""
        fit = self._given(without(members, column))
        found = [one for one in fit.candidates(most) if one != column and fit.test(one).log_p < np.log(P_TO_ENTER)]
        return sorted(found, key=lambda rival: -fit.test(rival).share)

    def passes(self, members: Inputs, column: int) -> bool:
        if self._decided_gain(members, column) is not None:
            return True
        found = self.evidence(members, column)
        if found.log_p <= DECIDED * self._level and found.share >= DECIDED_SHARE:
            self._decided[column] = members, self._examiner.plan, self.gain(members, column)
        return found.log_p <= self._level and found.share >= self._least_share

    def gain(self, members: Inputs, column: int) -> float:
        """In mean squared error, on these same rows. Of a decided input, as it was when it was decided."""
        known = self._decided_gain(members, column)
        return self._sample.mean(np.subtract(*self.squared_errors(members, column))) if known is None else known

    def _decided_gain(self, members: Inputs, column: int) -> float | None:
        """An input that is beyond doubt beside some others is not tested again beside fewer of them."""
        beside, plan, gain = self._decided.get(column, ((), None, None))
        return gain if plan is self._examiner.plan and set(members) <= set(beside) else None

    def _best_outsider(self, members: Inputs, level: float) -> int | None:
        fit = self._given(members)
        for most in (RIVALS, FULL_TESTS) if len(members) < most_drivers(self._sample.rows) else ():
            tested = [(fit.test(column), column) for column in fit.candidates(most)]
            if passed := [pair for pair in tested if pair[0].log_p <= level and pair[0].share >= self._least_share]:
                return min(passed)[1]
        return None

    def _improved(self, members: Inputs) -> Inputs | None:
        """A likelier set, if there is one close by. Among correlated inputs, shrinking can go too far."""
        best = self._best_outsider(members, self._level)
        for larger in members if best is None else joined(members, best), self._looking_ahead(members):
            if larger != members and not self._is_spent(members):
                other = self.shrunk(larger)
                # Every input of both sets has passed its test, so it need not pay for that again.
                if self._beats(other, members, price=1):
                    return self._challenged(other)
        return None

    def _beats(self, one: Inputs, other: Inputs, price: float) -> bool:
        """Whether one set is likelier than another, after paying `price` for each input."""
        return self._score(one) + price * (len(one) - len(other)) < self._score(other)

    def _grown(self, members: Inputs) -> Inputs:
        while len(members) < most_drivers(self._sample.rows):
            if (best := self._best_outsider(members, self._level)) is not None:
                members = joined(members, best)
            elif product := self._examiner.find_product(members, (), max(self._least_share, 0.01)):
                members = joined(members, *product)
            else:
                break
        return members

    def _looking_ahead(self, members: Inputs) -> Inputs:
        for _ in range(0 if self._rough else LOOK_AHEAD):
            if (best := self._best_outsider(members, max(np.log(P_TO_ENTER), self._level))) is None:
                break
            members = joined(members, best)
        return members

    def shrunk(self, members: Inputs) -> Inputs:
        """Drop members until all pass. One that passed is not tested again before the others are settled."""
        suspects = members
        while suspects:
            failing = tuple(column for column in suspects if not self.passes(members, column))
            if not failing and suspects == members:
                break
            dropped = self._weakest(members, failing) if failing else []
            members = without(members, *dropped)
            suspects = without(failing, *dropped) or members
        return members

    def _weakest(self, members: Inputs, failing: Inputs) -> list[int]:
        """The failing inputs to drop at once. Of tied ones only one goes, since it may be all that hid the others."""
        ties = np.array([self._sample.ties(column)[list(failing)] for column in failing])
        # Where the table cannot tell x from a function of x, x is the better answer: it explains the other.
        derived = _is_derived(ties.T, ties).any(axis=1)
        scores = np.array([self._score(without(members, column)) for column in failing])
        # Rounded, so that of exact copies the first stays.
        order = np.lexsort((-np.array(failing), np.round(scores, 2), ~derived))
        if len(failing) > FEW_FAILING:
            return self._in_turn(members, [failing[index] for index in order[: -FEW_FAILING // 2]])
        tied = np.maximum(ties, ties.T) > TIED
        dropped = [failing[index] for place, index in enumerate(order) if not tied[index, order[:place]].any()]
        # Several inputs may hide one between them without being tied to it one by one.
        if len(dropped) > 1 and self._beats(members, without(members, *dropped), price=10):
            return dropped[:1]
        return dropped

    def _in_turn(self, members: Inputs, suspects: Sequence[int]) -> list[int]:
        """Those that still fail once the ones before them are gone."""
        dropped: list[int] = []
        for column in suspects:
            if not self.passes(without(members, *dropped), column):
                dropped.append(column)
        return dropped

    def _challenged(self, members: Inputs) -> Inputs:
        """Let each member's best rivals in, and see who stays: a proxy may have come in ahead of its sources."""
        for column in () if self._rough else members:
            if column in members and not self._is_spent(members):
                after = self._after_challenge(members, column)
                # Rivals can hide a weak member and then fail themselves, which is no reason to lose it.
                if len(after) >= len(members) or self._beats(after, members, price=1):
                    members = after
        return members

    def _after_challenge(self, members: Inputs, column: int) -> Inputs:
        if not (rivals := self._challengers(members, column)):
            return members
        instead, beside = joined(without(members, column), *rivals), joined(members, *rivals)
        if self._beats(instead, members, price=np.log(self._sample.width) - self._level):
            return self.shrunk(instead)
        return members if self.passes(beside, column) else self.shrunk(beside)

    def _challengers(self, members: Inputs, column: int) -> Inputs:
        """A member's best rivals, but for those derived from it, and any interaction that could take its place."""
        others = without(members, column)
        rivals, fit = self._rivals(members, column, 2 * RIVALS)[:RIVALS], self._given(others)
        least_share = max([fit.test(column).share / 6, *(fit.test(rival).share for rival in rivals)])
        rivals = self._underived(rivals, column)
        if self._sample.width * len(members) > PRODUCT_CHALLENGES:
            return joined(rivals)
        return joined(rivals, *self._examiner.find_product(others, (column,), least_share))

    def _underived(self, rivals: Sequence[int], column: int) -> list[int]:
        ties = self._sample.ties
        return [rival for rival in rivals if not _is_derived(ties(column)[rival], ties(rival)[column])]

    def _is_spent(self, members: Inputs) -> bool:
        return self._examiner.fits * (self._sample.rows + 500) * (len(members) + 5) > EFFORT


def _is_derived(explained: Array, explains: Array) -> Array:
    """Whether an input looks like a function of another: the other explains it far better than the reverse."""
    return (explained - explains > 0.15) & (1 - explains > 1.8 * (1 - explained))

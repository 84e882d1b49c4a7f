"""The search for the drivers: a set in which every input adds to the others, and to which no other input adds."""

from __future__ import annotations

import numpy as np

from varimp_tui.verdict.examiner import Examiner, joined, without
from varimp_tui.verdict.plan import Inputs, most_drivers
from varimp_tui.verdict.significance import log_p_of_gain
from varimp_tui.verdict.ties import is_derived

# A few inputs may join on weak evidence, since drivers hide one another. Each stays only on strong evidence.
HOPEFULS, JOINING_P = 2, 0.3
# An input has to explain this share of what is left over. On many rows, less is a flaw of the model.
LEAST_SHARE, LEAST_SHARE_IF_ROUGH = 0.002, 0.03
RIVALS, MOST_TWINS, MOST_IMPROVEMENTS = 3, 12, 5
# Two inputs are tied if one explains this share of the other.
TIED = 0.1
# Past so many inputs × members, it takes too long to look for an interaction behind every member.
PRODUCT_CHALLENGES = 300
# Optional steps end once the fits have covered this many rows and inputs.
EFFORT = 3_000_000


class Search:
    """`members` is always the set being tried, and `column` one of them."""

    def __init__(self, examiner: Examiner, alpha: float) -> None:
        self._examiner, self._rough = examiner, examiner.plan.rough
        self._rows = examiner.sample.rows
        self._level = np.log(alpha)
        self._least_share = LEAST_SHARE_IF_ROUGH if self._rough else LEAST_SHARE

    def drivers(self, guess: Inputs) -> Inputs:
        members = self._challenged(self._shrunk(self._with_hopefuls(self._grown(guess))))
        for _ in range(MOST_IMPROVEMENTS):
            if (better := self._improved(members)) is None:
                break
            members = better
        # An interaction found on the way changes the models, and so the evidence.
        return self._shrunk(members)

    def log_p(self, members: Inputs, column: int) -> float:
        """The evidence that `column` adds to the other members."""
        others = without(members, column)
        log_p = float(self._examiner.log_p(others)[column])
        if not self._rough:
            return log_p
        # What only a forest can use has no shape to test, and shows as a gain in held-out error.
        full, reduced = self._examiner.given(members), self._examiner.given(others)
        by_forest = log_p_of_gain(self._examiner.sample, full["clean"], reduced["left_out"], full["left_out"])
        return min(log_p, by_forest + np.log(self._examiner.width)) + np.log(2)

    def share(self, members: Inputs, column: int) -> float:
        """The part of the other members' squared error that `column` removes."""
        full, reduced = self._examiner.given(members), self._examiner.given(without(members, column))
        before, after = (self._examiner.sample.mean((full["clean"] - fit["left_out"]) ** 2) for fit in (reduced, full))
        refitted = 1 - after / before if before > 0 else 0.0
        return float(max(refitted, reduced["share"][column]))

    def rivals(self, members: Inputs, column: int) -> list[int]:
        """The inputs that would be worth adding if `column` were gone, best first."""
        log_p = self._examiner.log_p(without(members, column))
        found = np.setdiff1d(np.flatnonzero(log_p < np.log(JOINING_P)), members)
        shares = self._examiner.given(without(members, column))["share"]
        return sorted(found.tolist(), key=lambda rival: -shares[rival])

    def twins(self, members: Inputs, column: int) -> list[int]:
        """The rivals beside which `column` shows nothing of its own, even before correction."""
        others, twins = without(members, column), []
        ties = self._examiner.ties((column,))[0]
        shares = self._examiner.given(others)["share"]
        least_tie = 0.97 if self._rough or self._is_spent(members) else 0.25
        rivals = self.rivals(members, column)
        for rival in [one for one in rivals if ties[one] > least_tie and shares[one] > shares[column] / 2][:MOST_TWINS]:
            if self.log_p(joined(members, rival), column) - np.log(self._examiner.width) <= self._level:
                break
            twins.append(rival)
        return twins

    def _passes(self, members: Inputs, column: int) -> bool:
        return self.log_p(members, column) <= self._level and self.share(members, column) >= self._least_share

    def _best_outsider(self, members: Inputs, level: float) -> int | None:
        if len(members) >= most_drivers(self._rows):
            return None
        log_p, shares = self._examiner.log_p(members), self._examiner.given(members)["share"]
        best = int(np.where(shares >= self._least_share, log_p, np.inf).argmin())
        return best if log_p[best] <= level and shares[best] >= self._least_share else None

    def _improved(self, members: Inputs) -> Inputs | None:
        """A likelier set, if there is one close by. Among correlated inputs, shrinking can go too far."""
        best = self._best_outsider(members, self._level)
        for larger in members if best is None else joined(members, best), self._with_hopefuls(members):
            if larger != members and not self._is_spent(members):
                other = self._shrunk(larger)
                # Every input of both sets has passed its test, so it need not pay for that again.
                if self._beats(other, members, price=1):
                    return self._challenged(other)
        return None

    def _beats(self, one: Inputs, other: Inputs, price: float) -> bool:
        """Whether one set is likelier than another, after paying `price` for each input."""
        return bool(self._score(one) + price * (len(one) - len(other)) < self._score(other))

    def _grown(self, members: Inputs) -> Inputs:
        while len(members) < most_drivers(self._rows):
            if (best := self._best_outsider(members, self._level)) is not None:
                members = joined(members, best)
            elif product := self._examiner.find_product(members, (), max(self._least_share, 0.01)):
                members = joined(members, *product)
            else:
                break
        return members

    def _with_hopefuls(self, members: Inputs) -> Inputs:
        for _ in range(0 if self._rough else HOPEFULS):
            if (best := self._best_outsider(members, max(np.log(JOINING_P), self._level))) is None:
                break
            members = joined(members, best)
        return members

    def _shrunk(self, members: Inputs) -> Inputs:
        """Drop members until all pass. One that passed is not tested again before the others are settled."""
        suspects = members
        while suspects:
            self._examiner.prepare([members, *(without(members, column) for column in suspects)])
            failing = tuple(column for column in suspects if not self._passes(members, column))
            if not failing and suspects == members:
                break
            dropped = self._weakest(members, failing)
            members = without(members, *dropped)
            suspects = without(failing, *dropped) or members
        return members

    def _weakest(self, members: Inputs, failing: Inputs) -> list[int]:
        """The failing inputs to drop at once. Of tied ones only one goes, since it may be all that hid the others."""
        ties = self._examiner.ties(failing)[:, failing]
        # Where the table cannot tell x from a function of x, x is the better answer: it explains the other.
        derived = is_derived(ties.T, ties).any(axis=1)
        scores = np.array([self._score(without(members, column)) for column in failing])
        # Rounded, so that of exact copies the first stays.
        order = np.lexsort((-np.array(failing), np.round(scores, 2), ~derived))
        tied = np.maximum(ties, ties.T) > TIED
        dropped = [failing[index] for place, index in enumerate(order) if not tied[index, order[:place]].any()]
        # Several inputs may hide one between them without being tied to it one by one.
        if len(dropped) > 1 and self._score(without(members, *dropped)) > self._score(members) + 10 * len(dropped):
            return dropped[:1]
        return dropped

    def _score(self, inputs: Inputs) -> float:
        return float(self._examiner.given(inputs)["score"])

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
        if self._beats(instead, members, price=np.log(self._examiner.width) - self._level):
            return self._shrunk(instead)
        return members if self._passes(beside, column) else self._shrunk(beside)

    def _challengers(self, members: Inputs, column: int) -> Inputs:
        """A member's best rivals, but for those derived from it, and any interaction that could take its place."""
        examiner, others = self._examiner, without(members, column)
        rivals, shares = tuple(self.rivals(members, column)[:RIVALS]), examiner.given(others)["share"]
        least_share = max([shares[column] / 6, *shares[list(rivals)]])
        derived = is_derived(examiner.ties((column,))[0, list(rivals)], examiner.ties(rivals)[:, column])
        rivals = tuple(rival for rival, follows in zip(rivals, derived, strict=True) if not follows)
        if examiner.width * len(members) > PRODUCT_CHALLENGES:
            return rivals
        return joined(rivals, *examiner.find_product(others, (column,), least_share))

    def _is_spent(self, members: Inputs) -> bool:
        return self._examiner.fits * (self._rows + 500) * (len(members) + 5) > EFFORT

"""What the batches grown so far amount to."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.messages import advice, detail, remedy, setting
from varimp_tui.core.results.forest import ForestReport, GroupScore
from varimp_tui.core.results.report import Findings
from varimp_tui.core.scoring import importance_of
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.text import count
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.aspects import aspects_of
from varimp_tui.forest.batches import Tally, rise_unit
from varimp_tui.forest.coding import coding_of
from varimp_tui.forest.conditional import conditional_inputs
from varimp_tui.forest.model import TREE_ARRAYS
from varimp_tui.forest.plan import candidate_count, levels_of

_FEWEST_TREES_TO_SETTLE = 20
_FEWEST_TREES_TO_STOP = 200
# A forest may stop within this share of an endless one's squared error, if its scores' standard errors add up to no
# more than the second share of all scores.
_EXCESS_ERROR, _SHARE_ERRORS = 0.02, 0.1
_LEADERS = 10
# Inputs whose shares differ by fewer points than this are as good as tied, and may swap places.
_TIED_SHARES = 1.0


class Forests:
    """The repeats of a run. The first one is stored, and gives the error curve and the held-out predictions."""

    def __init__(self, data: Dataset, settings: ForestSettings, groups: dict[str, list[int]]) -> None:
        self._data = data
        self._settings = settings
        self._groups = groups
        self._coding = coding_of(data.response)
        self._tallies: list[Tally] = []
        self._stored: list[Arrays] = []
        self._curve: list[tuple[int, float]] = []
        # Repeats × inputs, once measured.
        self.conditional: Array | None = None

    def __len__(self) -> int:
        return len(self._tallies)

    def add(self, repeat: int, batch: Arrays) -> None:
        """Batches must come in order."""
        if repeat == len(self._tallies):
            self._tallies.append(Tally())
        tally = self._tallies[repeat]
        tally.add(batch)
        if repeat == 0:
            self._stored.append({name: batch[name] for name in TREE_ARRAYS if name in batch})
            if np.isfinite(rmse := self._coding.rmse(self._data.response, *tally.votes())):
                self._curve.append((tally.trees, rmse))

    def is_grown(self) -> bool:
        """Whether more trees would change neither the ranking, nor the shares, nor the error."""
        tally = self._tallies[0]
        halfway = [rmse for trees, rmse in self._curve if trees <= tally.trees / 2]
        if tally.trees < _FEWEST_TREES_TO_STOP or not halfway or not np.isfinite(rises := tally.rises()).all():
            return False
        # The excess over an endless forest falls as one over the trees, so it is what the last doubling gained.
        is_level = (halfway[-1] / self._curve[-1][1]) ** 2 <= 1 + _EXCESS_ERROR if self._curve[-1][1] else True
        return is_level and tally.rise_errors().sum() <= _SHARE_ERRORS * rises.clip(0).sum() and self._settled()

    def rises(self) -> Array:
        """Repeats × inputs, in the kernels' scale; NaN if no row is ever out of bag."""
        return np.array([tally.rises() for tally in self._whole()])

    def findings(self) -> Findings:
        tallies, names, rises = self._whole(), self._data.names, self.rises()
        scored = bool(np.isfinite(rises).all())
        scale = self._coding.scale
        unit = rise_unit(scale, self._settings)
        measures = {
            "forest.shuffle": (rises if scored else None, unit),
            "forest.gini": (np.array([tally.gains() for tally in tallies]), scale * scale),
            "forest.splits": (np.array([tally.splits() for tally in tallies]), 1.0),
            "forest.conditional": (self.conditional, unit),
        }
        each = [self._coding.accuracy(self._data.response, *tally.votes()).figures() for tally in tallies]
        means = {
            name: float(np.mean([one[name] for one in each]))
            for name, first in each[0].items()
            if isinstance(first, float)
        }
        together = np.mean([tally.group_rises() for tally in tallies], axis=0)
        report = ForestReport(
            **(each[0] | means),
            trees=tallies[0].trees,
            repeats=len(tallies),
            candidates=candidate_count(len(names), self._settings),
            conditional_inputs=0 if self.conditional is None else conditional_inputs(self._data),
            curve=self._curve,
            settled=self._settled() if scored else None,
            groups={
                name: GroupScore(inputs=[names[column] for column in columns], score=score * unit)
                for (name, columns), score in zip(self._groups.items(), together.tolist(), strict=True)
            },
        )
        importance = {
            name: importance_of(names, scores, unit) for name, (scores, unit) in measures.items() if scores is not None
        }
        return Findings(forest=report, importance=importance, warnings=self._warnings(scored))

    def arrays(self) -> Arrays:
        return {
            **{name: np.concatenate([batch[name] for batch in self._stored]) for name in self._stored[0]},
            "levels": levels_of(self._data),
            "low": np.asarray(self._data.x.min(axis=0)),
            "high": np.asarray(self._data.x.max(axis=0)),
            **({"aspects": aspects} if len(aspects := aspects_of(self._data)) else {}),
            **self._coding.arrays(),
            "held_out": self._coding.predictions(*self._tallies[0].votes()),
        }

    def _whole(self) -> list[Tally]:
        """A later repeat counts once it is as large as the first."""
        return [tally for tally in self._tallies if tally.trees == self._tallies[0].trees]

    def _settled(self) -> bool:
        tallies = self._whole()
        if tallies[0].trees * len(tallies) < _FEWEST_TREES_TO_SETTLE:
            return False
        errors = np.linalg.norm([tally.rise_errors() for tally in tallies], axis=0) / len(tallies)
        return is_settled(self.rises().mean(axis=0), errors)

    def _warnings(self, scored: bool) -> list[str]:
        if not scored:
            cause = (
                advice("To leave some rows out of each tree, {}.", remedy("in_bag", 0.67))
                if self._settings.in_bag == 1 and not self._settings.replace
                else detail("All rows form one group.")
            )
            return ["Every tree trained on every row, so the forest has no error and no shuffle importance." + cause]
        never = int(np.count_nonzero(self._tallies[0].votes()[1] == 0))
        if never > 0.05 * self._data.rows:
            more = advice("To score them too, raise {}.", setting("trees"))
            return [f"The forest's error leaves out {count(never, 'row')} that every tree trained on." + more]
        return []


def is_settled(scores: Array, errors: Array) -> bool:
    """Whether no input could, within two standard errors, get clearly ahead of a leader that it now trails."""
    order = np.argsort(-scores, kind="stable")
    tied = _TIED_SHARES / 100 * np.maximum(scores, 0).sum()
    for place, leader in enumerate(order[:_LEADERS]):
        behind = order[place + 1 :]
        if (scores[behind] - scores[leader] + 2 * np.hypot(errors[behind], errors[leader]) > tied).any():
            return False
    return True

"""From the tests to each input's role, with its reason in plain words."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.results.verdict import Judgement
from varimp_tui.core.text import listing
from varimp_tui.verdict.evidence import examine_gaps
from varimp_tui.verdict.examiner import Examiner, without
from varimp_tui.verdict.plan import Inputs
from varimp_tui.verdict.search import TIED, Search
from varimp_tui.verdict.significance import SMALLEST_P
from varimp_tui.verdict.wording import fall

# Evidence within this factor of the level is too weak to name a driver and too strong to dismiss.
DOUBT = 10


class Roles:
    """Gathers the evidence on every input, given the drivers."""

    def __init__(self, examiner: Examiner, search: Search, drivers: Inputs, alpha: float) -> None:
        self._search, self._drivers, self._alpha = search, drivers, alpha
        self._names = examiner.sample.data.names
        self._scale = " (on a log scale)" if examiner.plan.logarithmic else ""
        examiner.prepare([(), drivers, *(without(drivers, driver) for driver in drivers)])
        sample, full = examiner.sample, examiner.given(drivers)
        variance = sample.variance(full["clean"])
        unexplained = min(sample.mean((full["clean"] - full["left_out"]) ** 2) / variance, 1.0)
        # Less what one more weight gains by chance in fitting, and loses again on held-out rows.
        self.effects = np.maximum(full["share"] - 2 / examiner.sample.rows, 0) * unexplained
        self.log_p = examiner.log_p(drivers)
        for driver in drivers:
            self.log_p[driver] = search.log_p(drivers, driver)
            reduced = examiner.given(without(drivers, driver))
            before = min(sample.mean((full["clean"] - reduced["left_out"]) ** 2) / variance, 1.0)
            self.effects[driver] = min(before * search.share(drivers, driver), 1.0)

        level = np.log(alpha)
        self._related_alone = examiner.log_p(()) <= level
        # Drivers × inputs: whether the input would be a driver if that one were gone.
        self._could_replace = np.array([examiner.log_p(without(drivers, driver)) <= level for driver in drivers])
        self._ties = examiner.ties(drivers)
        # A tie below this could be chance.
        units = examiner.sample.units
        self._least_tie = 25 / (examiner.sample.rows if units is None else units.max() + 1)
        self._twins = {driver: search.twins(drivers, driver) for driver in drivers}
        self._absences = {
            driver: examiner.run(examine_gaps, "gaps", without(drivers, driver), driver)["log_p"] <= level
            for driver in drivers
            if sample.gaps(driver) is not None
        }

    def judgements(self, diffuse: bool, forest_ranking: Sequence[int] | None) -> dict[str, Judgement]:
        judged = [
            self._driver(column) if column in self._drivers else self._other(column, diffuse)
            for column in range(len(self._names))
        ]
        if forest_ranking is not None:
            self._explain_ranking(judged, forest_ranking)
        return dict(zip(self._names, judged, strict=True))

    def _judgement(self, column: int, role: str, reason: str) -> Judgement:
        p = float(np.clip(np.exp(self.log_p[column]), SMALLEST_P, 1))
        return Judgement(role=role, p=p, effect=float(self.effects[column]), reason=reason)

    def _driver(self, column: int) -> Judgement:
        twins = [self._names[twin] for twin in self._twins[column]]
        loss = f"held-out R²{self._scale} {fall(self.effects[column])}."
        reason = f"{listing(twins, 4)} would do as well. With none of them, {loss}" if twins else f"Without it, {loss}"
        if len(self._drivers) > 1 and not self._related_alone[column]:
            reason += " It shows only beside the other drivers."
        judgement = self._judgement(column, "driver", reason)
        judgement.interchangeable = twins
        by_absence, by_value = self._absences.get(column, (False, True))
        if by_absence:
            judgement.absence = "also" if by_value else "only"
            judgement.reason += (
                " Whether it is missing matters too."
                if by_value
                else " What matters is its absence: where it is known, its value shows no effect."
            )
        return judgement

    def _other(self, column: int, diffuse: bool) -> Judgement:
        p, leader = np.exp(self.log_p[column]), self._leader(column)
        twin_of = [driver for driver, twins in self._twins.items() if column in twins]
        if twin_of:
            leader = leader if leader in twin_of else twin_of[0]
            name = self._names[leader]
            judgement = self._judgement(column, "stand-in", f"These rows cannot tell it from {name}: either will do.")
            judgement.follows = name
            judgement.interchangeable = [name, *(self._names[twin] for twin in self._twins[leader] if twin != column)]
            return judgement
        if p <= self._alpha:
            return self._judgement(column, "undecided", "It seems to add to the drivers, but too little to rely on.")
        if leader is not None:
            name = self._names[leader]
            judgement = self._judgement(column, "stand-in", f"It follows {name}, and adds nothing beyond the drivers.")
            judgement.follows = name
            return judgement
        if p <= min(DOUBT * self._alpha, 0.5):
            return self._judgement(column, "undecided", "It may help, but the evidence is weak. More rows would tell.")
        if self._related_alone[column]:
            return self._judgement(column, "undecided", "It is related to the target, but adds nothing that is sure.")
        if diffuse:
            return self._judgement(column, "undecided", "It shows nothing alone, but may be one of many small effects.")
        return self._judgement(column, "noise", "There is no sign that it helps to predict the target.")

    def _leader(self, column: int) -> int | None:
        """The driver that an input follows, if the input is related to the target at all."""
        if not self._drivers:
            return None
        ties, could_replace = self._ties[:, column], self._could_replace[:, column]
        if could_replace.any():
            return self._drivers[int(np.where(could_replace, ties, -1).argmax())]
        least = min(self._least_tie / 3, TIED) if self._related_alone[column] else max(self._least_tie, 0.5)
        return self._drivers[int(ties.argmax())] if ties.max() > least else None

    def _explain_ranking(self, judged: list[Judgement], ranking: Sequence[int]) -> None:
        """Say why, wherever the forest puts another input above a driver."""
        places = {column: place for place, column in enumerate(ranking)}
        others = [column for column in ranking if column not in self._drivers]
        for column in others[: len(self._drivers) + 5]:
            if any(places[column] < places[driver] for driver in self._drivers):
                if leader := judged[column].follows:
                    judged[column].reason += f" The forest ranks it {_ordinal(places[column])} on {leader}'s credit."
                elif judged[column].role == "noise":
                    judged[column].reason += f" The forest ranks it {_ordinal(places[column])} by chance."
        for driver in self._drivers:
            if others and places[others[0]] < places[driver]:
                if any(judged[column].follows == self._names[driver] for column in others):
                    why = "its stand-ins share the credit"
                elif self.effects[driver] < 0.05:
                    why = "stronger inputs drown a small effect"
                else:
                    why = "one split at a time shows little of its effect"
                judged[driver].reason += f" The forest ranks it only {_ordinal(places[driver])}: {why}."


def _ordinal(place: int) -> str:
    number = place + 1
    return f"{number:,}" + (
        "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    )

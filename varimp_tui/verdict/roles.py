"""From the tests and the scores to each input's role, with its reason in plain words."""

from collections.abc import Collection, Sequence

from varimp_tui.core.results.verdict import Judgement, Slope, in_formula
from varimp_tui.core.text import listing, ordinal
from varimp_tui.data.dataset import Dataset
from varimp_tui.drivers.standings import CONFIDENCE, Standing
from varimp_tui.model.odds import NEGLIGIBLE, p_of
from varimp_tui.verdict.validation import Validation

# An input is dismissed only if it could add next to nothing, and its p is at least this.
P_TO_DISMISS = 0.5
# And only if its own effect, which the drivers may mask, could be no larger a share of the variance than this.
MASKED = 0.1


class Roles:
    """`shares` has the drivers, and `parts` the inputs that are in a mixture with one."""

    def __init__(
        self,
        data: Dataset,
        shares: dict[int, float],
        standings: Sequence[Standing],
        validation: Validation,
        diffuse: bool,
        parts: Collection[int],
    ) -> None:
        self._classes, self._validation, self._diffuse = data.classes, validation, diffuse
        self._names, self._drivers, self._standings = data.names, shares, standings
        self._adjusted = {column for column, each in enumerate(data.inputs) if each.is_adjusted}
        self._parts = parts
        # The model speaks of the second of two classes.
        self._sign = -1 if data.classes and not data.positive else 1

    def judgements(self, used: Collection[str], forest_ranking: Sequence[str]) -> dict[str, Judgement]:
        """`used` are the inputs of the chosen formula."""
        columns = {name: column for column, name in enumerate(self._names)}
        judged = [self._driver(at) if at in self._drivers else self._other(at) for at in columns.values()]
        self._explain_ranking(judged, [columns[name] for name in forest_ranking if name in columns])
        return in_formula(dict(zip(self._names, judged, strict=True)), used)

    def _judgement(self, column: int, role: str, reason: str, twins: Sequence[int] = ()) -> Judgement:
        standing = self._standings[column]
        return Judgement(
            role=role,
            p=p_of(standing.log_odds),
            effect=0.0,
            reason=reason,
            interchangeable=[self._names[twin] for twin in twins],
            stability=self._validation.stability(
                [column, *twins], max(self._standings[one].log_odds for one in (column, *twins))
            ),
            bound=None if role == "driver" else standing.bound,
            slope=self._slope(*standing.slope) if standing.slope else None,
        )

    def _slope(self, value: float, error: float) -> Slope:
        value *= self._sign
        return Slope(value=value, low=value - CONFIDENCE * error, high=value + CONFIDENCE * error)

    def _driver(self, column: int) -> Judgement:
        if column in self._adjusted:
            reason = "It is in the model whatever the evidence, so the other inputs are judged with it held."
            return Judgement(role="adjusted", p=1.0, effect=0.0, share=self._drivers[column], reason=reason)
        standing = self._standings[column]
        judgement = self._judgement(column, "driver", "", standing.twins)
        judgement.effect, by_label = self._validation.effect(column)
        judgement.share = self._drivers[column]
        errors = _growth(self._validation.growth(column))
        said = [f"{'With none of them' if standing.twins else 'Without it'}, errors on unseen rows are {errors}."]
        if standing.twins:
            said.insert(0, f"{listing(judgement.interchangeable, 4)} might do as well.")
        if standing.separates and self._classes:
            effects = {label: float(by_label[label]) for label in standing.separates}
            ordered = sorted(effects, key=lambda label: -effects[label])
            judgement.separates = {self._classes[label]: effects[label] for label in ordered}
            said.insert(0, f"It tells {listing(list(judgement.separates))} from the rest.")
        if len(self._drivers) > 1 and not standing.is_related:
            said.append("It shows only beside the other drivers.")
        if (judgement.stability or 0) <= 0.5:
            said.append("With some of the rows left out, it is often not chosen.")
        if standing.absence == "also":
            said.append("Whether it is missing matters too.")
        elif standing.absence:
            said.append("What matters is its absence: where it is known, its value shows no effect.")
        judgement.absence, judgement.reason = standing.absence, " ".join(said)
        return judgement

    def _other(self, column: int) -> Judgement:
        standing = self._standings[column]
        if twin_of := [driver for driver in self._drivers if column in self._standings[driver].twins]:
            driver = standing.leader if standing.leader is not None and standing.leader in twin_of else twin_of[0]
            reason = f"These rows cannot tell it from {self._names[driver]}."
            twins = [driver, *(twin for twin in self._standings[driver].twins if twin != column)]
            follows = {"follows": self._names[driver]}
            return self._judgement(column, "stand-in", reason, twins).model_copy(update=follows)

        leader = None if standing.leader is None else self._names[standing.leader]
        if p_of(standing.log_odds) < P_TO_DISMISS:
            said = "It may help, but the evidence is weak or depends on which rows are used."
        elif standing.bound > min(NEGLIGIBLE, MASKED * max(standing.tolerance, 0.001)):
            said = f"{f'It follows {leader}, but these' if leader else 'These'} rows cannot rule it out."
        elif self._diffuse:
            said = "It may be one of many small effects."
        elif leader:
            reason = f"It follows {leader}, and tells next to nothing that the drivers do not."
            return self._judgement(column, "stand-in", reason).model_copy(update={"follows": leader})
        elif column in self._parts:
            said = "It is part of a mixture: more of it means less of the rest, so its own effect cannot be told."
        elif standing.is_related:
            said = "It is related to the target, but adds nothing that is sure."
        else:
            reason = "It shows no effect, and these rows would have shown all but a tiny one."
            return self._judgement(column, "noise", reason)
        return self._judgement(column, "undecided", said)

    def _explain_ranking(self, judged: list[Judgement], ranking: Sequence[int]) -> None:
        """Say why, wherever the forest puts another input above a driver."""
        places = {column: place for place, column in enumerate(ranking)}
        others = [column for column in ranking if column not in self._drivers]
        for column in others[: len(self._drivers) + 5]:
            if any(places[column] < places[driver] for driver in self._drivers):
                if leader := judged[column].follows:
                    judged[column].reason += f" The forest ranks it {ordinal(places[column])} on {leader}'s credit."
                elif judged[column].role == "noise":
                    judged[column].reason += f" The forest ranks it {ordinal(places[column])} by chance."
        for driver in self._drivers.keys() - self._adjusted:
            if others and places[others[0]] < places[driver]:
                why = ": stronger inputs drown a small effect" if judged[driver].effect < 0.05 else ""
                if any(judged[column].follows == self._names[driver] for column in others):
                    why = ": its stand-ins share the credit"
                judged[driver].reason += f" The forest ranks it only {ordinal(places[driver])}{why}."


def _growth(factor: float) -> str:
    if factor < 1.01:
        return "hardly larger, though its pattern in them is beyond chance"
    if factor < 1.95:
        return f"{factor - 1:.0%} larger"
    return f"{factor:.2g} times as large" if factor < 99 else "over 100 times as large"

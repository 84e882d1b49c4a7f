"""From the tests and the scores to each input's role, with its reason in plain words."""

from collections.abc import Collection, Sequence

from varimp_tui.core.losses import root_mean_square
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
        self._parts, self._target = parts, data.target
        self._deviation = None if data.classes else root_mean_square(data.y - data.y.mean())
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
            reason = "You asked for it to be in the model. The other inputs are judged with it held."
            return Judgement(role="adjusted", p=1.0, effect=0.0, share=self._drivers[column], reason=reason)
        standing = self._standings[column]
        judgement = self._judgement(column, "driver", "", standing.twins)
        judgement.effect, by_label = self._validation.effect(column)
        judgement.share = self._drivers[column]
        said = [_loss_without("any of them" if standing.twins else "it", self._validation.growth(column))]
        if standing.twins:
            said.insert(0, f"{listing(judgement.interchangeable, 4)} might do as well.")
        if standing.separates and self._classes:
            effects = {label: float(by_label[label]) for label in standing.separates}
            ordered = sorted(effects, key=lambda label: -effects[label])
            judgement.separates = {self._classes[label]: effects[label] for label in ordered}
            said.insert(0, f"It tells {listing(list(judgement.separates))} from the rest.")
        if len(self._drivers) > 1 and not standing.is_related:
            said.append("It stands out from the noise only once the other drivers are allowed for.")
        if (judgement.stability or 0) <= 0.5:
            said.append("With some of the rows left out, it is often not chosen.")
        if standing.absence == "also":
            said.append("Whether it is missing matters too.")
        elif standing.absence:
            said.append("Only whether it is missing matters. Its value shows no effect.")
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
            said = "It shows signs of an effect, but did not pass the test for a driver. More rows would tell."
        elif standing.bound > min(NEGLIGIBLE, MASKED * max(standing.tolerance, 0.001)):
            said = (
                f"It follows {leader}. " * bool(leader)
                + "No effect of its own was found, but these rows cannot rule one out."
            )
        elif self._diffuse:
            said = "It may be one of many small effects."
        elif leader:
            reason = f"It follows {leader}, and adds almost nothing to the drivers."
            return self._judgement(column, "stand-in", reason).model_copy(update={"follows": leader})
        elif column in self._parts:
            said = "It is part of a mixture, so its effect cannot be told apart from those of the other parts."
        elif standing.is_related:
            said = "It is related to the target, but does not clearly add to the drivers."
        else:
            return self._judgement(
                column, "noise", f"No effect found. If there is one, {self._at_most(standing.bound)}."
            )
        return self._judgement(column, "undecided", said)

    def _at_most(self, bound: float) -> str:
        """No finer than the table of the verdict gives it."""
        bound = max(bound, 0.001)
        if not self._deviation:
            return f"it explains under {bound:.1%} of the variation"
        return f"it typically moves {self._target} by under {float(f'{bound**0.5 * self._deviation:.2g}'):,g}"

    def _explain_ranking(self, judged: list[Judgement], ranking: Sequence[int]) -> None:
        """Say why, wherever the forest puts another input above a driver."""
        places = {column: place for place, column in enumerate(ranking)}
        others = [column for column in ranking if column not in self._drivers]
        for column in others[: len(self._drivers) + 5]:
            if any(places[column] < places[driver] for driver in self._drivers):
                if leader := judged[column].follows:
                    judged[
                        column
                    ].reason += f" The forest ranks it {ordinal(places[column])} because it resembles {leader}."
                elif judged[column].role == "noise":
                    judged[column].reason += f" Its {ordinal(places[column])} place in the forest's ranking is chance."
        for driver in self._drivers.keys() - self._adjusted:
            if others and places[others[0]] < places[driver]:
                why = f"below {self._names[others[0]]}"
                if any(judged[column].follows == self._names[driver] for column in others):
                    why = "because its stand-ins take part of its score"
                judged[driver].reason += f" The forest ranks it only {ordinal(places[driver])}, {why}."


def _loss_without(it: str, factor: float) -> str:
    """`factor` is what the errors grow by."""
    if factor < 1.01:
        return f"Its effect is statistically significant, but without {it} errors on unseen rows grow by under 1%."
    times = f"{factor:.2g} times as large" if factor < 99 else "over 100 times as large"
    return f"Without {it}, errors on unseen rows are {f'{factor - 1:.0%} larger' if factor < 1.95 else times}."

"""The one result type of every importance measure, and the list of measures."""

from typing import NamedTuple

from varimp_tui.core.results.base import Number, Record


class Score(Record):
    score: Number
    # The score's percentage of all positive scores; 0 for a negative score.
    share: Number
    # Of the shares over repeats or evolutions; None when there is only one.
    quartiles: tuple[Number, Number, Number] | None = None


Importance = dict[str, Score]


class Measure(NamedTuple):
    title: str
    meaning: str


MEASURES = {
    "forest.shuffle": Measure("Forest shuffle", "How much worse the forest predicts with the input scrambled."),
    "forest.gini": Measure(
        "Forest Gini", "How much error the splits on the input remove; it favours inputs with many values."
    ),
    "forest.splits": Measure("Forest splits", "How often the trees split on the input."),
    "forest.conditional": Measure("Forest conditional", "What the input adds to the others; a stand-in earns none."),
    "symbolic.presence": Measure("Symbolic presence", "How many of the search's last formulas use the input."),
    "symbolic.fitness": Measure("Symbolic fitness", "How many of the last formulas use it; better ones count more."),
    "symbolic.fitness-front": Measure(
        "Symbolic front", "As Symbolic fitness, among only the best formula of each size."
    ),
    "formula.derive": Measure("Formula derive", "How steeply the formula moves with the input; depends on units."),
    "formula.derive-scaled": Measure(
        "Formula derive×SD", "The formula's slope times the input's spread; free of units."
    ),
    "formula.mean": Measure("Formula mean", "How much worse the formula fits with the input held at its mean."),
    "formula.eliminate": Measure(
        "Formula eliminate", "How much worse it fits with the input cut out; depends on units."
    ),
    "formula.shuffle": Measure("Formula shuffle", "How much worse the formula fits with the input scrambled."),
    "linear.coefficient": Measure("Linear", "Size of the standardised least-squares coefficient."),
    "lasso.coefficient": Measure("Lasso", "Size of the standardised coefficient, cross-validated penalty."),
    "elastic-net.coefficient": Measure("Elastic net", "As the lasso, sharing weight between correlated inputs."),
    "pca.loading": Measure("PCA", "Weight in the leading principal components; ignores the target."),
    "pls.vip": Measure("PLS", "Importance in projection of a partial least-squares fit."),
    "network.saliency": Measure("Network saliency", "Share of a small network's weights on paths from the input."),
    "network.mean": Measure("Network mean", "Rise in the network's error when the input is set to its mean."),
    "network.pruning": Measure("Network pruning", "As Network mean, retraining as inputs are removed one by one."),
    "forward.gain": Measure("Forward selection", "R² gained when the input entered a linear model."),
    "backward.loss": Measure("Backward elimination", "R² lost without the input, among those that survive."),
}


def measure(name: str) -> Measure:
    return MEASURES.get(name, Measure(name, ""))


def ranking(importance: Importance) -> list[str]:
    """The inputs, most important first."""
    return sorted(importance, key=lambda name: (-importance[name].share, -importance[name].score))

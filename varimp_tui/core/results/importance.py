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
    "forest.shuffle": Measure("Forest shuffle", "Rise in out-of-bag error when the input is shuffled."),
    "forest.gini": Measure("Forest Gini", "Squared error removed by the splits on the input."),
    "forest.splits": Measure("Forest splits", "Number of splits on the input."),
    "forest.conditional": Measure("Forest conditional", "What the input adds given the others; a proxy earns none."),
    "symbolic.presence": Measure("Symbolic presence", "Share of the final models that use the input."),
    "symbolic.fitness": Measure("Symbolic fitness", "Presence in the final models, weighted by their R²."),
    "symbolic.fitness-front": Measure("Symbolic front", "Presence on the Pareto front, weighted by R²."),
    "formula.derive": Measure("Derive", "Size of the formula's partial derivative; depends on units."),
    "formula.derive-scaled": Measure("Derive, scaled", "Derive times the input's standard deviation."),
    "formula.mean": Measure("Mean", "Rise in error when the input is replaced by its mean."),
    "formula.eliminate": Measure("Eliminate", "Rise in error when the input is struck out; depends on units."),
    "formula.shuffle": Measure("Shuffle", "Rise in the formula's error when the input is shuffled."),
    "linear.coefficient": Measure("Linear", "Size of the standardised least-squares coefficient."),
    "lasso.coefficient": Measure("Lasso", "Size of the standardised coefficient, cross-validated penalty."),
    "elastic-net.coefficient": Measure("Elastic net", "As the lasso, sharing weight between correlated inputs."),
    "pca.loading": Measure("PCA", "Weight in the leading principal components; ignores the target."),
    "pls.vip": Measure("PLS", "Importance in projection of a partial least-squares fit."),
    "network.saliency": Measure("Network saliency", "Share of a small network's weights on paths from the input."),
    "network.mean": Measure("Network mean", "Rise in the network's error when the input is set to its mean."),
    "network.pruning": Measure("Network pruning", "Network mean at the input's turn to go, retraining after each."),
    "forward.gain": Measure("Forward selection", "R² gained when the input entered a linear model."),
    "backward.loss": Measure("Backward elimination", "R² lost without the input, among those that survive."),
}


def measure(name: str) -> Measure:
    return MEASURES.get(name, Measure(name, ""))


def ranking(importance: Importance) -> list[str]:
    """The inputs, most important first."""
    return sorted(importance, key=lambda name: (-importance[name].share, -importance[name].score))

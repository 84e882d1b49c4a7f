"""The verdict on the table as a whole: do the drivers predict about as well as all inputs together?"""

from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.data.dataset import Dataset
from varimp_tui.verdict.examiner import Examiner
from varimp_tui.verdict.linear import forward_held_out, ridge_held_out
from varimp_tui.verdict.plan import Inputs, Plan
from varimp_tui.verdict.refits import add_forest, out_of_bag, term_model
from varimp_tui.verdict.sample import Sample, sample_of
from varimp_tui.verdict.scorer import Scorer
from varimp_tui.verdict.shapes import standardised
from varimp_tui.verdict.significance import Leftover

# The drivers suffice if they come this close to the R² of all inputs.
SHORTFALL = 0.03
# Choosing drivers on the rows that score them hardly shrinks their error by more than this factor.
FLATTERY = 2.5
# With fewer rows than this, finding nothing says nothing.
ROWS_TO_RULE_OUT = 30


@dataclass(frozen=True)
class Outcome:
    name: str
    drivers: Inputs
    # Held-out errors as shares of the target's variance.
    drivers_loss: float
    ridge_loss: float
    best_loss: float
    # Where there are so many inputs that choosing among them flatters the choice: the error of the first 1, 2, ...
    # inputs of forward selection, chosen anew without each fold. Otherwise empty.
    unflattered: tuple[float, ...]


def decide(examiner: Examiner, scorer: Scorer, drivers: Inputs, alpha: float, formula_loss: float) -> Outcome:
    """`formula_loss` is the symbolic search's held-out error if its formula needs only the drivers, else infinite."""
    sample, everything = examiner.sample, tuple(range(examiner.width))
    rest = examiner.run(weigh_all_inputs, "all inputs together", drivers)
    ridge_loss, unflattered = float(rest["ridge_loss"]), tuple(rest["unflattered"].tolist())
    forest_loss = scorer.forest([everything])[0]
    drivers_loss = scorer.best([drivers])[0].loss if drivers else 1.0

    diffuse = False
    if rest["log_p"] <= np.log(alpha):
        # Whoever refits a forest on the drivers should lose no more than that either, with a margin for its
        # scatter, unless the drivers' own model is far ahead of any forest.
        forest_shortfall = scorer.forest([drivers])[0] - forest_loss if drivers else np.inf
        forest_suffers = forest_shortfall > 0.8 * SHORTFALL and drivers_loss > 0.7 * forest_loss
        diffuse = float(rest["gain"]) > SHORTFALL or forest_suffers
    if drivers and unflattered:
        # Drivers picked from thousands fit too well for the test above, so ridge meets a selection that is redone.
        diffuse |= ridge_loss < min(min(*unflattered, formula_loss) - SHORTFALL, FLATTERY * drivers_loss, 0.8)

    if diffuse:
        name = "diffuse"
        if unflattered:
            drivers_loss = max(drivers_loss, min(unflattered))
    elif drivers:
        name, drivers_loss = "drivers", min(drivers_loss, formula_loss)
    else:
        name = "nothing" if _independent_rows(sample) >= ROWS_TO_RULE_OUT else "too-few-rows"
    return Outcome(name, drivers, drivers_loss, ridge_loss, min(ridge_loss, forest_loss, drivers_loss), unflattered)


def weigh_all_inputs(data: Dataset, plan: Plan, drivers: Inputs) -> Arrays:
    """A task: whether a forest or a ridge fit on all inputs adds to the drivers' model, and how much R²."""
    sample = sample_of(data, plan)
    model = term_model(sample, plan, drivers)
    clean = standardised(model.clean)
    ridge, log_p, gain = ridge_held_out(sample, plan, clean), 0.0, 0.0
    ridge_loss = sample.loss(sample.in_units(plan, model.clean.mean() + model.clean.std() * ridge))
    if not model.is_exact and len(drivers) < sample.width:
        add_forest(sample, plan, drivers, model)
        leftover = Leftover(sample, plan, model.basis, model.clean)
        for predicted in ridge, out_of_bag(sample, plan, tuple(range(sample.width)), clean):
            direction = leftover.outside(standardised(predicted))
            if direction @ leftover.residual > 0 and np.mean((clean - predicted) ** 2) < 1:
                (found,), (share,) = leftover.test(direction[None], np.ones(1))
                # Each row takes part in the others' predictions, which doubles the variance of the statistic.
                log_p, gain = min(log_p, found / 2 - 1), max(gain, share * model.loss / sample.variance(model.clean))

    unflattered = np.empty(0)
    if sample.width > sample.rows / 2:
        y = standardised(sample.data.y)
        unflattered = np.array(
            [sample.mean((y - line) ** 2) for line in forward_held_out(sample, plan, y)]
        ) / sample.variance(y)
    return {
        "log_p": np.array(log_p),
        "gain": np.array(gain),
        "ridge_loss": np.array(ridge_loss),
        "unflattered": unflattered,
    }


def _independent_rows(sample: Sample) -> int:
    groups = sample.data.groups
    return sample.rows if groups is None else min(sample.rows, 5 * (int(groups.max()) + 1))

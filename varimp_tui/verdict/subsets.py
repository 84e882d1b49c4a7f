"""How few inputs are enough: the best set found of each size, and its held-out error."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.verdict.examiner import Examiner, joined, without
from varimp_tui.verdict.linear import forward_path
from varimp_tui.verdict.outcome import Outcome
from varimp_tui.verdict.plan import Inputs
from varimp_tui.verdict.scorer import Scored, Scorer

# The curve has every size up to this one, and then the whole table.
MOST_SIZES = 30
# The forest's search tries so many inputs, for sets up to this size; so many sets of a size get a second look.
POOL, SEARCHED_SIZES, FINALISTS = 30, 10, 4
# It ends when two more inputs have removed less than this share of the squared error.
LEAST_PROGRESS = 0.07
# Forward selection finds a stand-in that sums up several drivers, and inputs that add too little to be drivers.
FORWARD_STEPS = 4


def best_subsets(
    examiner: Examiner, scorer: Scorer, outcome: Outcome, searched: Sequence[Scored], ranking: Sequence[int]
) -> list[Scored]:
    """Smallest first. `ranking` begins with the drivers; `searched` is what `search_by_forest` found, if it ran."""
    if outcome.name == "nothing":
        return []
    everything = joined(ranking)
    if outcome.name == "diffuse" and outcome.unflattered:
        path = forward_path(examiner.sample, examiner.plan)[0][: examiner.width - 1]
        losses = outcome.unflattered[: len(path)]
        scored = [Scored(loss, joined(path[:size]), "linear") for size, loss in enumerate(losses, 1)]
        scored.append(Scored(scorer.forest([everything])[0], everything, "forest"))
    else:
        candidates = _candidates(examiner, scorer, outcome, searched, ranking)
        scored = _curve(scorer, candidates, ranking, outcome.name == "drivers")
    return [*scored[:-1], min(scored[-1], Scored(outcome.ridge_loss, everything, "ridge"))]


def search_by_forest(scorer: Scorer, ranking: Sequence[int], seed: Inputs) -> list[Scored]:
    """The best sets of 1, 2, ... inputs: add the input that helps most, and see whether another can then go.

    `seed` is a guess, which may hold inputs that help only together.
    """
    pool = list(dict.fromkeys([*ranking[:POOL], *seed]))
    starts = [joined(ranking[:size]) for size in range(1, min(SEARCHED_SIZES, len(pool)) + 1)]
    found: list[Scored] = []
    for start in starts:
        last = found[-1].inputs if found else ()
        found.append(_race(scorer, [start, *(joined(last, column) for column in pool if column not in last)]))
        for size in range(len(found) - 1, 1, -1):
            larger = found[size].inputs
            smaller = _race(scorer, [without(larger, column) for column in larger], finalists=1)
            if smaller >= found[size - 1]:
                break
            found[size - 1] = smaller
        if len(found) > 3 and min(found[-2:]).loss > (1 - LEAST_PROGRESS) * min(found[:-2]).loss:
            break
    return found


def _race(scorer: Scorer, sets: list[Inputs], finalists: int = FINALISTS) -> Scored:
    sets = list(dict.fromkeys(sets))
    if len(sets) > finalists:
        sets = [sets[index] for index in np.argsort(scorer.forest(sets, 1 / 6), kind="stable")[:finalists]]
    return min(Scored(loss, inputs, "forest") for inputs, loss in zip(sets, scorer.forest(sets), strict=True))


def _candidates(
    examiner: Examiner, scorer: Scorer, outcome: Outcome, searched: Sequence[Scored], ranking: Sequence[int]
) -> list[Inputs]:
    """Sets of every size up to the number of drivers, and sometimes beyond."""
    drivers, count = outcome.drivers, max(len(outcome.drivers), 1)
    if not searched and len(drivers) > 1:
        if scorer.best([drivers])[0].model == "forest":
            scorer.tries_terms = False
        # Where a forest is the better model, the sets that suit it best are not the strongest drivers.
        if min(scorer.forest([drivers, joined(ranking)])) < scorer.terms([drivers])[0]:
            searched = search_by_forest(scorer, ranking, drivers)
    candidates = [joined(ranking[:size]) for size in range(1, count + 1)]
    if searched:
        return candidates + [one.inputs for one in searched]
    if outcome.name == "diffuse" and count < MOST_SIZES:
        candidates += _forward_sets(examiner, drivers, FORWARD_STEPS)
    return candidates + _forward_sets(examiner, (), min(count - 1, FORWARD_STEPS))


def _forward_sets(examiner: Examiner, start: Inputs, steps: int) -> list[Inputs]:
    """Ever larger sets, each adding the input that explains most of what the one before leaves."""
    sets = [start]
    while len(sets) <= steps and (shares := examiner.given(sets[-1])["share"]).any():
        sets.append(joined(sets[-1], int(shares.argmax())))
    return sets[1:]


def _curve(scorer: Scorer, candidates: Sequence[Inputs], ranking: Sequence[int], drivers_suffice: bool) -> list[Scored]:
    """The best candidate of each size; past the largest, the inputs of `ranking` join one by one.

    The term model ignores those, and so keeps its error. Where the drivers suffice, no forest would beat it.
    """
    best: dict[int, Scored] = {}
    for scored in sorted(scorer.best(candidates)):
        best.setdefault(len(scored.inputs), scored)
    largest = best[max(best)]
    rest = [column for column in ranking if column not in largest.inputs]
    sizes = [size for size in range(1, len(rest) + 1) if size + max(best) <= MOST_SIZES or size == len(rest)]
    larger = [joined(largest.inputs, *rest[:size]) for size in sizes]
    beyond = [largest._replace(inputs=inputs) for inputs in larger]
    if largest.model == "forest" or not drivers_suffice:
        forests = [Scored(loss, inputs, "forest") for inputs, loss in zip(larger, scorer.forest(larger), strict=True)]
        beyond = forests if largest.model == "forest" else list(map(min, beyond, forests))
    return [*(best[size] for size in sorted(best)), *beyond]


def enough(scored: Sequence[Scored]) -> Scored:
    """The smallest set whose squared error is within a tenth of the least, and that keeps 99% of the best R²."""
    least = min(scored).loss
    limit = least + min(0.1 * least, 0.01 * max(1 - least, 0)) + 1e-9
    return next(one for one in scored if one.loss <= limit)

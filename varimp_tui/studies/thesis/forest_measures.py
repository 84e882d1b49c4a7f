"""§5.2: what the Gini sum and the number of splits say about the forest's shuffle importance."""

from collections.abc import Iterator

from varimp_tui.core.results.study import Section
from varimp_tui.studies.thesis.evidence import (
    Certain,
    Evidence,
    alike,
    below,
    both,
    findings,
    lower,
    numbered,
    opposite,
    stand_out,
)
from varimp_tui.studies.thesis.formula_measures import title_of


def sections(evidence: Evidence) -> Iterator[Section]:
    found = {name: evidence.result(name).report.importance for name in evidence.datasets}
    gini = {name: measures["forest.gini"] for name, measures in found.items()}
    splits = {name: measures["forest.splits"] for name, measures in found.items()}
    idle, eight, followers = numbered(*range(5, 11)), numbered(*range(1, 9)), numbered(*range(11, 21))
    proxies = {name: gini["linear-proxies"][name] for name in idle + followers}
    claims = {
        "linear": {
            "A smaller coefficient gives a smaller Gini sum.": both(
                below(gini["linear"], "x4", "x3"), below(gini["linear"], "x3", "x2")
            ),
            "x4 is split on no more than the idle inputs.": alike(splits["linear"], ["x4", *idle], 1.2),
        },
        "linear-imbalanced": {
            "x1 is split on less than under uniform sampling.": lower(
                splits["linear-imbalanced"], splits["linear"], "x1", "uniform"
            ),
            "x1 is still split on more than any idle input.": stand_out(splits["linear-imbalanced"], numbered(1, 2, 3)),
        },
        "linear-weak": {
            "The eight equal drivers are split on about equally often.": alike(splits["linear-weak"], eight, 1.5),
            "Their Gini sums differ widely.": opposite(alike(gini["linear-weak"], eight, 1.5)),
        },
        "linear-proxies": {
            "x1 is split on far less than x2, its equal.": below(splits["linear-proxies"], "x1", "x2", 0.6),
            "The followers of x1 have larger Gini sums than the idle inputs.": stand_out(proxies, followers),
        },
        "linear-correlated": {
            "x3 is split on about as often as x1.": alike(splits["linear-correlated"], ["x1", "x3"], 1.5),
            "Yet x3 has by far the larger Gini sum.": below(gini["linear-correlated"], "x1", "x3", 0.5),
        },
        "newton": {
            "With one candidate, all inputs are split on equally often.": Certain(
                *alike(splits["newton"], ["m1", "m2", "r"], 1.05)
            ),
            "r has the smallest Gini sum.": stand_out(gini["newton"], ["m1", "m2"]),
        },
    }
    for name, measures in found.items():
        yield Section(
            title=title_of(name, "5.2"),
            rankings={"Shuffle": measures["forest.shuffle"], "Gini": gini[name], "Splits": splits[name]},
            findings=findings(claims[name]),
        )

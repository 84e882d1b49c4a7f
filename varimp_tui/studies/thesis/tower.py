"""§6.2: the distillation tower, with Table 6.4."""

from collections.abc import Iterator

from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.study import Section
from varimp_tui.core.text import listing
from varimp_tui.studies.thesis.evidence import Evidence, below, finding, opposite, overlap, roles_of

# Table 6.4: RMSE of the forest and of symbolic regression on a tenth of the rows.
_PUBLISHED = {"all inputs": (15.59, 31.08), "the thesis's five": (17.35, 29.48)}


def sections(evidence: Evidence) -> Iterator[Section]:
    reports = {variant: evidence.result(variant=variant).report for variant in _PUBLISHED}
    whole, five = reports.values()
    forest, symbolic = whole.importance["forest.shuffle"], whole.importance["symbolic.fitness"]
    rival = next(name for name in ranking(forest) if name != "x6")
    leading = ranking(symbolic)[:5]
    yield Section(
        title="§6.2 Tower: the two rankings (Fig. 6.11)",
        rankings={"Forest": forest, "Symbolic": symbolic},
        roles=roles_of(whole),
        findings=[
            finding("In the forest, x6 has about twice the share of any other input.", below(forest, rival, "x6", 0.6)),
            finding("The two methods do not name the same inputs.", opposite(overlap(forest, symbolic, 5, 5))),
            finding(
                f"Symbolic regression puts {listing(five.data.inputs)} first.",
                (listing(leading), set(leading) == set(five.data.inputs)),
            ),
        ],
        note=whole.conclusion.summary if whole.conclusion else "",
    )
    errors = {
        variant: [(report.holdout or {})[model].rmse for model in ("forest", "symbolic")]
        for variant, report in reports.items()
    }
    (forest_all, formula_all), (forest_five, formula_five) = errors.values()
    rise = max(forest_five / forest_all, formula_five / formula_all) - 1
    yield Section(
        title="Table 6.4 RMSE on a tenth of the rows, kept aside",
        table=[
            ["Inputs", "Forest", "Symbolic", "Thesis's forest", "Thesis's symbolic"],
            *([variant, *(f"{rmse:.2f}" for rmse in (*errors[variant], *_PUBLISHED[variant]))] for variant in errors),
        ],
        findings=[
            finding(
                "The forest predicts better than the formula.",
                (f"RMSE {forest_all:.1f} against {formula_all:.1f}", forest_all < formula_all),
            ),
            finding("Five inputs predict almost as well as all.", (f"RMSE rises by at most {rise:.0%}", rise < 0.25)),
        ],
    )

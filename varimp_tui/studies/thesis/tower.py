"""§6.2: the distillation tower, with Table 6.4."""

from collections.abc import Iterator

from varimp_tui.core.results.importance import Importance, ranking
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.study import Section
from varimp_tui.core.text import listing
from varimp_tui.studies.thesis.evidence import Check, Evidence, below, beside, finding, opposite, overlap, roles_of

# Table 6.4: RMSE of the forest and of symbolic regression on a tenth of the rows.
_PUBLISHED = {"all inputs": (15.59, 31.08), "the thesis's five": (17.35, 29.48)}
_FITNESS = "symbolic.fitness"


def sections(evidence: Evidence) -> Iterator[Section]:
    default = [evidence.result(variant=variant).report for variant in _PUBLISHED]
    thesis = [evidence.result(variant=f"{variant}, thesis").report for variant in _PUBLISHED]
    forest, five = default[0].importance["forest.shuffle"], default[1].data.inputs
    rival = next(name for name in ranking(forest) if name != "x6")
    searches = {"Thesis GP": thesis[0].importance[_FITNESS], "Default": default[0].importance[_FITNESS]}
    yield Section(
        title="§6.2 Tower: the two rankings (Fig. 6.11)",
        rankings={"Forest": forest} | searches,
        roles=roles_of(default[0]),
        findings=[
            finding("In the forest, x6 has about twice the share of any other input.", below(forest, rival, "x6", 0.6)),
            *beside(*(_on_rankings(forest, symbolic, five) for symbolic in searches.values())),
        ],
        note=default[0].conclusion.summary if default[0].conclusion else "",
    )
    errors = [_errors(default, "forest"), _errors(thesis, "symbolic"), _errors(default, "symbolic")]
    yield Section(
        title="Table 6.4 RMSE on a tenth of the rows, kept aside",
        table=[
            ["Inputs", "Forest", "Thesis GP", "Default", "Published forest", "Published GP"],
            *(
                [variant, *(f"{rmse:.2f}" for rmse in (*own, *published))]
                for (variant, published), *own in zip(_PUBLISHED.items(), *errors, strict=True)
            ),
        ],
        findings=beside(_on_errors(errors[0], errors[1]), _on_errors(errors[0], errors[2])),
    )


def _errors(reports: list[Report], model: str) -> list[float]:
    return [(report.holdout or {})[model].rmse for report in reports]


def _on_rankings(forest: Importance, symbolic: Importance, five: list[str]) -> dict[str, Check]:
    leading = ranking(symbolic)[:5]
    return {
        "The two methods do not name the same inputs.": opposite(overlap(forest, symbolic, 5, 5)),
        f"Symbolic regression puts {listing(five)} first.": (listing(leading), set(leading) == set(five)),
    }


def _on_errors(forest: list[float], formula: list[float]) -> dict[str, Check]:
    """Each has its error with all inputs, and with five."""
    rise, published = max(forest[1] / forest[0], formula[1] / formula[0]) - 1, _PUBLISHED["all inputs"][1]
    return {
        f"A formula reaches an RMSE of {published}.": (f"{formula[0]:.2f}", formula[0] <= published),
        "The forest predicts better than the formula.": (
            f"RMSE {forest[0]:.1f} against {formula[0]:.1f}",
            forest[0] < formula[0],
        ),
        "Five inputs predict almost as well as all.": (f"RMSE rises by at most {rise:.0%}", rise < 0.25),
    }

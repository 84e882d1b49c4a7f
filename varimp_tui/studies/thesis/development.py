"""§6.1: three targets of the Human Development Report."""

from collections.abc import Iterator

from varimp_tui.core.results.importance import Importance, ranking
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.study import Section
from varimp_tui.core.text import listing
from varimp_tui.studies.thesis.evidence import (
    Check,
    Evidence,
    beside,
    finding,
    findings,
    opposite,
    overlap,
    roles_of,
    stand_out,
)

_LAW = ("gdp_billions", "population_millions")
_STANDARD_OF_LIVING = "satisfied_standard_of_living"
_FITNESS, _FRONT = "symbolic.fitness", "symbolic.fitness-front"


def sections(evidence: Evidence) -> Iterator[Section]:
    for variant, title, judge in (
        ("life", "§6.1.1 Life satisfaction, in place of a purposeful life", _satisfaction),
        ("freedom", "§6.1.2 Freedom of choice", _freedom),
        ("short gdp", "§6.1.3 GDP per capita, in short runs (Fig. 6.7)", _short_runs),
        ("gdp", "§6.1.3 GDP per capita, in runs ten times as long (Fig. 6.8)", _long_runs),
    ):
        whole = evidence.result(variant=variant.removeprefix("short ")).report
        thesis, default = (evidence.result(variant=name).report for name in (f"{variant}, thesis", variant))
        forest, absent = whole.importance["forest.shuffle"], [name for name in _LAW if name not in whole.data.inputs]
        if "gdp" in variant and absent:
            found = [finding("GDP and population explain GDP per capita.", (f"there is no {listing(absent)}", False))]
        else:
            found = findings(_on_forest(forest) if variant == "short gdp" else {})
            found += beside(judge(forest, thesis), judge(forest, default))
        yield Section(
            title=title,
            rankings={
                "Forest": forest,
                "Thesis GP": thesis.importance[_FITNESS],
                "Its front": thesis.importance[_FRONT],
                "Default": default.importance[_FITNESS],
            },
            roles=roles_of(whole),
            findings=found,
            note=f"{whole.data.rows} countries, {len(whole.data.inputs)} inputs."
            + (f" The thesis's search chooses {thesis.symbolic.chosen.formula}" if thesis.symbolic else ""),
        )


def _satisfaction(forest: Importance, search: Report) -> dict[str, Check]:
    return {
        "The two methods agree on the leading inputs.": overlap(forest, search.importance[_FITNESS], 5, 2),
        "Further down they differ.": opposite(overlap(forest, search.importance[_FITNESS], 20, 15)),
    }


def _freedom(forest: Importance, search: Report) -> dict[str, Check]:
    leading = ranking(search.importance[_FITNESS])[:5]
    claim = "Satisfaction with the standard of living is among the leading inputs of symbolic regression."
    return _satisfaction(forest, search) | {claim: (listing(leading), _STANDARD_OF_LIVING in leading)}


def _among_first(scores: Importance, top: int, how_many: int) -> Check:
    places = [ranking(scores).index(name) + 1 for name in _LAW]
    return f"they come at {places[0]} and {places[1]}", sum(place <= top for place in places) == how_many


def _on_forest(forest: Importance) -> dict[str, Check]:
    return {"Neither GDP nor population is in the forest's top 20.": _among_first(forest, 20, 0)}


def _short_runs(forest: Importance, search: Report) -> dict[str, Check]:
    return {"Neither is in the top 20 of symbolic regression.": _among_first(search.importance[_FITNESS], 20, 0)}


def _long_runs(forest: Importance, search: Report) -> dict[str, Check]:
    return {
        "Both GDP and population are in the top five.": _among_first(search.importance[_FITNESS], 5, 2),
        "On the Pareto front, GDP and population lead.": stand_out(search.importance[_FRONT], _LAW),
    }

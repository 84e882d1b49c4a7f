"""§6.1: three targets of the Human Development Report."""

from collections.abc import Iterator

from varimp_tui.core.results.importance import ranking
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.study import Finding, Section
from varimp_tui.core.text import listing
from varimp_tui.studies.thesis.evidence import Evidence, finding, opposite, overlap, roles_of, stand_out

_LAW = ("gdp_billions", "population_millions")
_STANDARD_OF_LIVING = "satisfied_standard_of_living"


def sections(evidence: Evidence) -> Iterator[Section]:
    for variant, title, judge in (
        ("life", "§6.1.1 Life satisfaction, in place of a purposeful life", _satisfaction),
        ("freedom", "§6.1.2 Freedom of choice", _freedom),
        ("gdp", "§6.1.3 GDP per capita", _gdp),
    ):
        report = evidence.result(variant=variant).report
        measures = {"Forest": "forest.shuffle", "Symbolic": "symbolic.fitness", "Front": "symbolic.fitness-front"}
        yield Section(
            title=title,
            rankings={label: report.importance[name] for label, name in measures.items()},
            roles=roles_of(report),
            findings=judge(report),
            note=f"{report.data.rows} countries, {len(report.data.inputs)} inputs."
            + (f" The formula: {report.symbolic.chosen.formula}" if report.symbolic else ""),
        )


def _satisfaction(report: Report) -> list[Finding]:
    forest, symbolic = report.importance["forest.shuffle"], report.importance["symbolic.fitness"]
    return [
        finding("The two methods agree on the leading inputs.", overlap(forest, symbolic, 5, 2)),
        finding("Further down they differ.", opposite(overlap(forest, symbolic, 20, 15))),
    ]


def _freedom(report: Report) -> list[Finding]:
    leading = ranking(report.importance["symbolic.fitness"])[:5]
    claim = "Satisfaction with the standard of living is among the leading inputs of symbolic regression."
    return [*_satisfaction(report), finding(claim, (listing(leading), _STANDARD_OF_LIVING in leading))]


def _gdp(report: Report) -> list[Finding]:
    order = ranking(report.importance["forest.shuffle"])
    if absent := [name for name in _LAW if name not in order]:
        return [finding("GDP and population explain GDP per capita.", (f"the table has no {listing(absent)}", False))]
    places = [order.index(name) + 1 for name in _LAW]
    return [
        finding(
            "Neither GDP nor population is in the forest's top 20.",
            (f"they come at {places[0]} and {places[1]}", min(places) > 20),
        ),
        finding(
            "On the Pareto front, GDP and population lead.",
            stand_out(report.importance["symbolic.fitness-front"], _LAW),
        ),
    ]

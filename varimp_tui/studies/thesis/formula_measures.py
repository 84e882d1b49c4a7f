"""§5.3: Derive, Mean, Eliminate and Shuffle, taken on the formula that made each table."""

from collections.abc import Iterator

from varimp_tui.core.results.importance import Importance, ranking
from varimp_tui.core.results.study import Section
from varimp_tui.data.examples.catalog import BUILTINS
from varimp_tui.expression.importance import formula_importance
from varimp_tui.pipeline.store import Analysis
from varimp_tui.studies.thesis.evidence import (
    Certain,
    Check,
    Evidence,
    agree,
    alike,
    below,
    both,
    findings,
    lower,
    numbered,
    opposite,
)
from varimp_tui.syntax.parser import parse

_LABELS = ("Derive", "Mean", "Eliminate", "Shuffle")
_MEAN_IS_SHUFFLE = "Mean and Shuffle agree."


def title_of(name: str, section: str | None = None) -> str:
    builtin = BUILTINS[name]
    return f"§{section or builtin.credit.partition('§')[2]} {name}: {builtin.summary}"


def measured_on_law(name: str, result: Analysis, error: str = "sse") -> dict[str, Importance]:
    data = result.stored.data
    law = parse(BUILTINS[name].formula or "", data.names)
    return formula_importance(law, data, result.report.settings["seed"], error)


def sections(evidence: Evidence) -> Iterator[Section]:
    results = {name: evidence.result(name) for name in evidence.datasets}

    def four(name: str, error: str = "sse") -> dict[str, Importance]:
        measures = measured_on_law(name, results[name], error)
        return {label: measures[f"formula.{label.lower()}"] for label in _LABELS}

    found = {name: four(name) for name in results}
    yield _by_squared_error(found["linear"])
    found["linear"] = four("linear", "rmse")
    for name, claims in _claims(found).items():
        search = results[name].report.symbolic
        remark = f" Our search's own formula leaves 1 − R² = {search.chosen.error:.1g}." if search else ""
        yield Section(
            title=title_of(name, "5.3"),
            rankings=found[name],
            findings=findings(claims),
            note=f"On {BUILTINS[name].formula}, by {'RMSE' if name == 'linear' else 'squared error'}.{remark}",
        )


def _by_squared_error(linear: dict[str, Importance]) -> Section:
    orders = {" ".join(sorted(ranking(scores)[:2]) + ranking(scores)[2:4]) for scores in linear.values()}
    claims = {
        "All four measures put the drivers in one order.": Certain("; ".join(sorted(orders)), len(orders) == 1),
        "Under squared error, only Derive gives the coefficients.": Certain(
            *both(*(lower(linear[label], linear["Derive"], "x3", "Derive", 0.75) for label in ("Mean", "Shuffle")))
        ),
    }
    return Section(title="§5.3.1 linear, by squared error (Fig. 5.21)", rankings=linear, findings=findings(claims))


def _claims(found: dict[str, dict[str, Importance]]) -> dict[str, dict[str, Check]]:
    linear, imbalanced, correlated = found["linear"], found["linear-imbalanced"], found["linear-correlated"]
    newton, five = found["newton"], numbered(*range(1, 6))
    return {
        "linear": {
            f"Under RMSE, {label} gives the coefficients, as Derive does.": Certain(
                *agree(linear[label], linear["Derive"], 3)
            )
            for label in _LABELS[1:]
        },
        "linear-imbalanced": {
            "Derive does not depend on the sampling.": Certain(*agree(imbalanced["Derive"], linear["Derive"], 0.01)),
            "Mean and Shuffle underrate x1.": both(
                below(imbalanced["Mean"], "x1", "x2", 0.6), below(imbalanced["Shuffle"], "x1", "x2", 0.6)
            ),
            "Eliminate overrates x1.": opposite(lower(imbalanced["Eliminate"], imbalanced["Derive"], "x1", "Derive")),
        },
        "linear-correlated": {
            _MEAN_IS_SHUFFLE: Certain(*agree(correlated["Mean"], correlated["Shuffle"], 3)),
            "Unlike the forest's, this Shuffle rates x1 and x3 alike.": Certain(
                *alike(correlated["Shuffle"], ["x1", "x3"], 1.25)
            ),
        },
        "newton": {
            _MEAN_IS_SHUFFLE: agree(newton["Mean"], newton["Shuffle"], 5),
            "Eliminate gives r more than Mean does.": lower(newton["Mean"], newton["Eliminate"], "r", "Eliminate"),
        },
        "ball": {
            "On a random sample even the true formula's shares differ.": opposite(
                alike(found["ball"]["Mean"], five, 1.02)
            ),
        },
        "ball-grid": {
            f"On a grid, {label} rates all five alike.": Certain(
                *alike(found["ball-grid"][label], five, 1.05 if label == "Shuffle" else 1.000001)
            )
            for label in _LABELS
        },
    }

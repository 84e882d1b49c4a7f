"""§4.2.6: two small problems, with the Pareto fronts of Figs 4.7 and 4.10."""

from collections.abc import Iterator

import numpy as np

from varimp_tui.core.results.study import Section
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.pipeline.store import Analysis
from varimp_tui.studies.thesis.evidence import Check, Evidence, beside
from varimp_tui.studies.thesis.formula_measures import title_of

# Table 4.2, for green: 1 − R² and complexity.
_GREEN = 0.009, 54


def sections(evidence: Evidence) -> Iterator[Section]:
    for name, section, judge in ("newton", "4.2.6.1", _newton), ("ramp", "4.2.6.2", _ramp):
        thesis, default = (evidence.result(name, variant) for variant in ("thesis", "default"))
        yield Section(
            title=title_of(name, section),
            search=_search(thesis),
            findings=beside(judge(thesis), judge(default)),
            note=f"The thesis's search chooses {_search(thesis).chosen.formula}",
        )


def _search(result: Analysis) -> SymbolicReport:
    assert result.report.symbolic is not None
    return result.report.symbolic


def _newton(result: Analysis) -> dict[str, Check]:
    best = min(_search(result).front, key=lambda model: model.error)
    return {
        "Symbolic regression finds the law, with its constant to four digits.": (
            f"1 − R² = {best.error:.1g} at complexity {best.complexity}",
            best.error < 1e-8 and best.complexity <= 26,
        )
    }


def _ramp(result: Analysis) -> dict[str, Check]:
    front = _search(result).front
    simple = min((model for model in front if model.complexity <= _GREEN[1]), key=lambda model: model.error)
    miss = float(np.sqrt(min(model.error for model in front)) * result.stored.data.y.std())
    return {
        f"A formula of complexity {_GREEN[1]} or less leaves 1 − R² = {_GREEN[0]}.": (
            f"{simple.error:.2g} at complexity {simple.complexity}",
            simple.error <= _GREEN[0],
        ),
        "The colours are met to about two values in 256.": (f"RMSE {miss:.1f}", miss <= 2.5),
    }

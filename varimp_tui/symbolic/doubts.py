"""The warning that a search's formulas fit too poorly to rank the inputs."""

import math

from varimp_tui.core.messages import Message
from varimp_tui.core.results.symbolic import SymbolicReport

# In held-out R², and in AUC.
_POOR_FIT, _POOR_AUC = 0.5, 0.7


def poor_fit(report: SymbolicReport) -> list[str]:
    r2 = math.nan if (error := report.chosen.held_out_error) is None else 1 - error
    is_poor = not r2 >= _POOR_FIT if report.auc is None else report.auc < _POOR_AUC
    does = f"explain {'less than half' if r2 >= 0.005 else 'none'} of the variation"
    does = does if report.auc is None else "hardly tell the classes apart"
    return [Message(f"The formulas {does}, so it means little which inputs they use.", kind="poor fit")] * is_poor

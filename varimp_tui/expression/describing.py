"""A formula as the record that a report stores."""

import numpy as np

from varimp_tui.core.results.symbolic import Model
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.losses import loss
from varimp_tui.expression.printing import to_text
from varimp_tui.expression.tree import Expression, complexity, size, variables


def model_of(tree: Expression, data: Dataset) -> Model:
    """The tree as it stands, not simplified. Its error is NaN if it is undefined on any row."""
    with np.errstate(all="ignore"):
        error = loss("r2").of(data.y, evaluate(tree, data.x, data.inputs))
    return Model(
        formula=to_text(tree), complexity=complexity(tree), size=size(tree), error=error, variables=variables(tree)
    )

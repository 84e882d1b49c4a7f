"""varimp's selector and models as scikit-learn estimators.

    from varimp_tui.sklearn import DriverSelector, ForestRegressor

    model = make_pipeline(DriverSelector(), ForestRegressor()).fit(X, y)

Each takes arrays or frames, with NaN and categories, and keeps its whole analysis as `result_`.
"""

from varimp_tui.core.polars_runtime import prepare_polars

prepare_polars()

from varimp_tui.sklearn.forest import ForestClassifier, ForestRegressor  # noqa: E402
from varimp_tui.sklearn.selector import DriverSelector  # noqa: E402
from varimp_tui.sklearn.symbolic import SymbolicRegressor  # noqa: E402

__all__ = ["DriverSelector", "ForestClassifier", "ForestRegressor", "SymbolicRegressor"]

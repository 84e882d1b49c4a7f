import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import Parallel, delayed
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import varimp_tui as varimp
from tests.runs.support import table
from varimp_tui.core.resources import granted_cpus
from varimp_tui.sklearn import DriverSelector, ForestClassifier, ForestRegressor, SymbolicRegressor
from varimp_tui.sklearn.base import _workers


class BriefSearch(SymbolicRegressor):
    """The checks fit over a hundred times."""

    def _analyze(self, *arguments, **settings):
        super()._analyze(*arguments, **settings, folds=2, evolutions=2, cascades=1)


class BriefSelector(DriverSelector):
    def _analyze(self, *arguments, **settings):
        super()._analyze(*arguments, **settings, folds=2)


@pytest.fixture(scope="module")
def mixed():
    """With a gap, a category, a near copy of a driver, and a column whose name would set it aside."""
    frame, random = pd.DataFrame(table(200)), np.random.default_rng(1)
    frame["kind"] = pd.Categorical(random.choice(["u", "v"], 200))
    frame["echo"] = frame["x1"] + random.normal(0, 0.3, 200)
    frame["id"] = np.arange(200)
    y = frame.pop("y") + 4 * (frame["kind"] == "u")
    frame.loc[::17, "x3"] = np.nan
    return frame, y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [ForestRegressor(trees=10), ForestClassifier(trees=10), BriefSelector(formulas=False), BriefSearch(max_size=12)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_the_conventions_of_scikit_learn(estimator, short_cascades):
    reason = "Rows are bagged and folded alike whatever their weight, as in scikit-learn's own forest."
    check_estimator(estimator, expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason})


@pytest.mark.parametrize(("frame", "output"), [(pd.DataFrame, "pandas"), (pl.from_pandas, "polars")])
def test_the_selector_keeps_the_drivers_with_their_names_and_types(mixed, frame, output):
    X, y = frame(mixed[0]), mixed[1]
    selector = DriverSelector(formulas=False, random_state=1).set_output(transform=output)
    kept = selector.fit_transform(X, y)
    assert list(kept.columns) == ["x1", "x2", "kind"] and kept["kind"].dtype == X["kind"].dtype
    assert ForestRegressor(trees=20).fit(kept, y).oob_score_ > 0.8
    assert "echo" in selector.set_params(select="all-relevant").fit(X, y).get_feature_names_out()


def test_the_selector_drops_nothing_that_it_cannot_judge(mixed):
    with pytest.warns(UserWarning, match="Too few rows"):
        assert DriverSelector(formulas=False).fit(mixed[0][:7], mixed[1][:7]).get_support().all()


def test_a_forest_is_that_of_analyze_whatever_the_number_of_jobs(mixed):
    X, y = mixed
    beside = {"sample_weight": X["x4"], "groups": X["id"] // 4}
    forest = pickle.loads(pickle.dumps(ForestRegressor(trees=20, random_state=3, n_jobs=2).fit(X, y, **beside)))
    same = varimp.analyze(
        X, y, inputs=X.columns, methods="forest", trees=20, seed=3, weights=X["x4"].to_numpy(), group_by=X["id"] // 4
    )
    with pytest.warns(UserWarning, match="missing cells"):
        assert forest.predict(X).tolist() == same.predict(X).tolist()
    assert set(X.columns[np.argsort(forest.feature_importances_)[-2:]]) == {"x1", "x2"}
    assert forest.oob_score_ == same.report.forest.r2


def test_a_classifier_takes_any_labels_and_a_class_of_one_row(mixed):
    X, y = mixed
    labels = np.where(y > 14, "NA", " high").astype(object)
    labels[0] = ""
    forest = ForestClassifier(trees=20, random_state=0).fit(X, labels)
    assert forest.classes_.tolist() == ["", " high", "NA"] and forest.score(X, labels) > 0.9
    assert forest.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_a_formula_speaks_of_the_columns_as_scikit_learn_names_them():
    X = np.random.default_rng(0).uniform(1, 3, (40, 2))
    search = BriefSearch(random_state=0).fit(X, 2 * np.log(X[:, 1]))
    assert (search.formula_, str(search.sympy())) == ("2*log(x1)", "2*log(x1)")
    assert np.ptp(search.predict(X, model=1)) == 0
    with pytest.warns(UserWarning, match="undefined on 40 rows"):
        assert np.isnan(search.predict(-X)).all()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ForestRegressor(leaf_size=0), "^leaf_size: 0 is out of range"),
        (ForestRegressor(random_state=-1), "^random_state: -1"),
        (ForestRegressor(n_jobs=0), "^n_jobs: 0"),
        (SymbolicRegressor(operators="sine"), '^operators: .*Did you mean "sin"'),
        (DriverSelector("all"), "^select: 'all'"),
    ],
)
def test_a_wrong_parameter_is_a_value_error(mixed, estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*mixed)


def test_a_parallel_search_gives_each_fit_one_thread(mixed):
    pipeline = make_pipeline(DriverSelector(formulas=False, n_jobs=-1), ForestRegressor(trees=20, n_jobs=-1))
    search = GridSearchCV(
        pipeline.set_output(transform="pandas"), {"forestregressor__leaf_size": [2, 80]}, cv=2, n_jobs=2
    )
    assert search.fit(*mixed).best_params_ == {"forestregressor__leaf_size": 2}
    assert Parallel(2)(delayed(_workers)(jobs) for jobs in (-1, None)) == [1, 1]
    assert (_workers(-1), _workers(None)) == (granted_cpus(), 1)


def test_dummies_mean_the_same_as_booleans_and_as_integers():
    sites = pd.Series(np.random.default_rng(0).choice(["a", "b", "c"], 90))
    dummies, y = pd.get_dummies(sites), sites.map({"a": 1.0, "b": 5.0, "c": 2.0})
    with warnings.catch_warnings(action="error"):
        forests = [ForestRegressor(trees=10, random_state=1).fit(X, y) for X in (dummies, dummies.astype(int))]
        predicted = [forest.predict(X) for forest in forests for X in (dummies, dummies.astype(int))]
    np.testing.assert_allclose(predicted, [y] * 4)


def test_the_readers_notes_are_warnings():
    X = pd.DataFrame({"x": [*map(str, range(100, 129)), "lost"], "site": ["a", "b"] * 15})
    with pytest.warns(UserWarning, match='"x" holds "lost" on row 30'):
        forest = ForestRegressor(trees=5, random_state=1).fit(X, np.arange(30.0) % 7)
    with pytest.warns(UserWarning) as caught:
        forest.predict(pd.DataFrame({"x": [1e6], "site": ["new"]}))
    assert '"site" holds "new", which the run never saw' in str(caught[0].message)
    assert not any("outside" in str(each.message) for each in caught)

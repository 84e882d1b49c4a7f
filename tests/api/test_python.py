"""What a notebook needs: arrays in; tables, SymPy, reports and run folders out."""

import _thread
import pickle
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy

import varimp_tui as varimp
from tests.runs.support import BRIEF, ENDLESS, findings, table
from varimp_tui.runs.catalog import list_runs

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:.*outside the training")
FOREST = {"methods": "forest", "trees": 5}
FRAME = pd.DataFrame(table()).rename(columns={"x2": "flow rate", "x3": "E"})
X, Y = FRAME.drop(columns="y"), FRAME["y"].rename("yield")


@pytest.fixture(scope="module")
def result():
    return varimp.analyze(X, Y, **BRIEF)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X.to_numpy(), Y.to_numpy()),
        (X.to_numpy().tolist(), Y.tolist()),
        (pl.from_pandas(X), pl.from_pandas(Y)),
        (X, Y.to_frame()),
        (FRAME, FRAME["y"]),
    ],
    ids=["arrays", "lists", "polars", "a frame of one column", "the table's own column"],
)
def test_values_beside_the_table_give_what_a_named_column_does(x, y):
    expected = varimp.analyze(FRAME, "y", **FOREST).predict(X)
    assert varimp.analyze(x, y, **FOREST).predict(X.to_numpy()).tolist() == expected.tolist()


def test_a_list_as_long_as_the_table_is_values_even_if_they_name_columns():
    wide = pd.DataFrame(np.random.default_rng(0).random((12, 30)))
    assert varimp.analyze(wide, [0, 1] * 6, group_by=[2, 3], **FOREST).report.data.inputs[:3] == ["0", "1", "4"]


def test_weights_and_groups_take_values_and_are_not_needed_to_predict():
    beside = {"weights": X["E"].to_numpy(), "group_by": np.arange(120) // 4}
    given = varimp.analyze(X, Y, **beside, **FOREST)
    named = varimp.analyze(
        FRAME.assign(w=beside["weights"], g=beside["group_by"]), "y", weights="w", group_by="g", **FOREST
    )
    assert given.report.forest.r2 == named.report.forest.r2
    assert given.predict(X.to_numpy()).tolist() == named.predict(X).tolist()


@pytest.mark.parametrize("labels", [[False, True], [3, 10], ["low", "high"]])
def test_predicted_classes_can_be_compared_with_the_target(labels):
    y = np.array(labels)[(Y > 12).astype(int)]
    assert np.mean(varimp.analyze(X, y, task="classification", **FOREST).predict(X) == y) > 0.9


def test_the_tables_are_tidy_and_reach_pandas(result):
    verdict, front, effects = (each.to_pandas() for each in (result.verdict, result.front, result.effects))
    assert verdict.set_index("input").loc[result.drivers, "direction"].tolist() == ["rises", "rises"]
    assert result.importance["p"][0] == verdict["p"][0] < 0.01 < result.importance["effect"][0]
    assert front.loc[front["chosen"], "formula"].tolist() == [result.formula]
    assert effects.groupby("input")["value"].is_monotonic_increasing.all()
    assert result.subsets.filter("enough")["size"].to_list() == [2]
    assert set(result.pairs.row(0)[:2]) == {"x1", "flow rate"}
    bare = varimp.analyze(X, Y, **FOREST)
    for name in ("verdict", "front", "subsets", "effects", "pairs"):
        assert getattr(bare, name).is_empty() and getattr(bare, name).schema == getattr(result, name).schema


def test_any_member_of_the_front_predicts_what_its_sympy_form_gives(result):
    for place in result.front["model"]:
        function = sympy.lambdify([*map(sympy.Symbol, X)], result.sympy(place))
        assert result.predict(X, model=place) == pytest.approx(function(*X.to_numpy().T) + np.zeros(len(X)))
    assert r"\textrm{flow rate}" in result.latex()
    simplest, chosen = (result.predict_table(X, model, interval=0.9) for model in (1, "formula"))
    assert (simplest["upper"] - simplest["lower"]).mean() > 3 * (chosen["upper"] - chosen["lower"]).mean()
    assert "flow rate" in result.export(format="python") and "flow rate" not in result.export(format="python", model=1)


def test_it_displays_as_its_answer_and_names_stay_text():
    leaky = X.assign(**{"<script>": 2 * Y})
    result = varimp.analyze(leaky, Y, methods="forest,verdict", trees=10, inputs=list(leaky))
    assert 'pass exclude="<script>"' in " ".join(str(result).split())
    page = result._repr_html_()
    assert "<svg" in page and "How sure" in page and "<script>" not in page and "--exclude" not in page


def test_a_saved_result_is_a_run_and_loads_whole(result, tmp_path):
    assert result.save() == list_runs()[0].path
    assert findings(list_runs()[0].report()) == findings(result.report)
    loaded = varimp.load(varimp.load().save(tmp_path / "copy"))
    for other in (loaded, pickle.loads(pickle.dumps(result))):
        assert other.verdict.equals(result.verdict)
        assert other.predict_table(X, "formula", 0.9).equals(result.predict_table(X, "formula", 0.9))
    assert result.export(tmp_path / "a.md") == (tmp_path / "a.md").read_text()
    for attempt in (lambda: result.save(tmp_path / "copy"), lambda: loaded.export(tmp_path / "copy" / "report.json")):
        with pytest.raises(varimp.VarimpError, match="Choose another name"):
            attempt()
    with pytest.raises(varimp.VarimpError, match="in memory"):
        list_runs()[0].source()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda _: varimp.analyze(X, Y[:5]), "target: it has 5 values, but the table has 120 rows"),
        (lambda _: varimp.analyze(X), "with `target`"),
        (lambda _: varimp.analyze(Y.to_numpy(), Y), "two dimensions"),
        (lambda _: varimp.analyze(X, X), r"target: an array of shape \(120, 4\)"),
        (lambda _: varimp.analyze("penguins", Y), "target: beside a file"),
        (lambda _: varimp.analyze(X, Y, leaf_size=0), "leaf_size: 0 is out of range"),
        (lambda _: varimp.analyze(X, Y, random_state=0), 'Did you mean "seed"'),
        (lambda _: varimp.analyze(X, Y, impute="group-mean"), '^impute: group-mean needs .* pass impute_by="COLUMN"'),
        (lambda result: result.predict(X, model=99), "no formula 99"),
        (lambda result: result.predict(X, model=2.5), "model: 2.5"),
        (lambda result: result.predict(X.to_numpy()[:, :2]), "rows: .* 2 columns"),
        (lambda result: result.predict_table(X, interval=90), "interval: 90"),
        (lambda result: result.explain(X, label="a"), 'label: .*task="classification"'),
        (lambda result: result.sympy("forest"), "model: 'forest'"),
        (lambda result: result.tree("a"), "index: 'a'"),
        (lambda result: result.export(), "format: give one of"),
        (lambda result: result.save(3), "path: 3"),
        (lambda _: varimp.load("nowhere/run"), "not a run folder"),
    ],
)
def test_a_wrong_argument_is_named(result, attempt, message):
    with pytest.raises(varimp.VarimpError, match=message) as caught:
        attempt(result)
    assert "--" not in str(caught.value)


def test_numpy_stays_silent_at_the_ends_of_the_range():
    with np.errstate(all="raise"):
        result = varimp.analyze(X * 1e300, Y * 1e300, **BRIEF)
        with pytest.warns(UserWarning, match="undefined|outside"):
            assert np.isnan(result.predict(X * -1e307, "formula")).all()


def test_a_notebook_sees_progress_and_an_interrupt_returns_at_once(monkeypatch):
    shown, interrupted = [], []

    def update(content, raw):
        shown.append(content["text/plain"])
        if "%" in shown[-1] and " 0%" not in shown[-1] and not interrupted:
            interrupted.append(threading.active_count())
            _thread.interrupt_main()

    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    display = SimpleNamespace(display=lambda *_, **__: SimpleNamespace(update=update))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    with pytest.raises(KeyboardInterrupt):
        varimp.analyze(X, Y, **ENDLESS)
    assert shown[-2].startswith("Forest") and shown[-1] == ""
    deadline = time.monotonic() + 60
    while any(thread.name in ("stages", "forest") for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_importing_the_package_imports_nothing_else():
    script = "import sys, varimp_tui; print(*(name for name in sys.modules if 'numpy' in name or 'varimp' in name))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["varimp_tui"]

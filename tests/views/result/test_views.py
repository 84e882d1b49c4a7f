"""What the views say, and that each keeps to its space whatever the report holds."""

import math
import re

import numpy as np
import pytest
from rich.cells import cell_len

from tests.views.samples import AWKWARD, drawn, made_up, page
from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.decisions import Profile, Trace
from varimp_tui.core.results.forest import ForestReport, GroupScore
from varimp_tui.core.results.importance import Score, measure
from varimp_tui.core.results.progress import Progress, StageProgress, WorkerProgress
from varimp_tui.core.results.report import DataReport, Report
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.core.results.verdict import Conclusion, Subset
from varimp_tui.core.scoring import importance_of
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.data.infer.table import read_table
from varimp_tui.data.profile import profile
from varimp_tui.views.charts.terminal import chart
from varimp_tui.views.decisions.profiler import profiler_view
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.blocks import Formula, Group, Selected
from varimp_tui.views.page.terminal import page_view
from varimp_tui.views.result.accuracy import accuracy_table
from varimp_tui.views.result.agreement import agreement, agreement_blocks
from varimp_tui.views.result.answer_page import Screenful
from varimp_tui.views.result.comparison import comparison_blocks
from varimp_tui.views.result.details import full_page, note_blocks
from varimp_tui.views.result.effects import place_texts
from varimp_tui.views.result.fit import dependence_plot, errors_plot, predicted_plot
from varimp_tui.views.result.formula import equation
from varimp_tui.views.result.front import entry_blocks, front_blocks
from varimp_tui.views.result.importance import one_measure, side_by_side
from varimp_tui.views.result.progress import progress_view, stages_view, workers_view
from varimp_tui.views.result.verdict import subset_blocks, subset_changes, verdict_blocks
from varimp_tui.views.table.columns import against_plot, against_view, histogram_view
from varimp_tui.views.table.profile import profile_view

LOOK = Look()
PROGRESS = Progress(
    compiling=True,
    stages=[
        StageProgress(name="forest", state="done", seconds=2),
        StageProgress(name="symbolic", state="running", done=0.25, seconds_left=75),
        StageProgress(name="verdict"),
    ],
    workers=[WorkerProgress(name="4711", task="evolution 3", tasks_done=12), WorkerProgress(name="4712")],
)


def bare(**fields):
    return Report(data=DataReport(target="y", rows=9, inputs=["a", "b", "c"]), **fields)


def ranked(**measures):
    return {name.replace("_", "."): importance_of(["a", "b", "c"], scores) for name, scores in measures.items()}


def odd_reports():
    constant = Model(formula="1.5", complexity=1, size=1, error=math.nan, variables=[])
    unknown = {"a": Score(score=math.nan, share=math.nan, quartiles=(math.nan,) * 3)}
    return {
        "full": made_up(),
        "awkward names, all methods": made_up(AWKWARD, all_methods=True),
        "one input": made_up(1),
        "just started": bare(status="running"),
        "failed": bare(status="failed", error={"kind": "failed", "message": "Out of memory."}),
        "no out-of-bag rows": bare(
            forest=ForestReport(rmse=math.nan, r2=math.nan), importance={"forest.gini": unknown}
        ),
        "nothing": bare(
            outcome="nothing",
            conclusion=Conclusion(summary="Nothing here predicts y.", rmse=1, r2=-0.1),
            verdict={},
            importance=ranked(forest_shuffle=[-1, 0, -2], symbolic_fitness=[0, 0, 0]),
            symbolic=SymbolicReport(rmse=1, r2=-1e30, chosen=constant, front=[constant]),
        ),
        "a later release's measure": bare(importance=ranked(magic_score=[1, 2, 3])),
    }


def views_of(report, look):
    x, name = np.linspace(0, 1, 200), report.data.inputs[0]
    data = Dataset(np.zeros((200, 1)), x, (Input(name, "category", (name,)),), report.data.target)
    pages = [
        verdict_blocks(report),
        verdict_blocks(report, 0),
        subset_blocks(report),
        *(one_measure(report, name, 0) for name in list(report.importance)[:1]),
        [side_by_side(report, 0)],
        agreement_blocks(report),
        note_blocks(report, str),
        front_blocks(report, 0),
        entry_blocks(report),
        comparison_blocks(report, made_up(seed=1)),
    ]
    return [
        Screenful(report, look),
        *(page_view(blocks, look) for blocks in pages),
        progress_view(PROGRESS, report, look),
        workers_view(PROGRESS, look),
        chart(predicted_plot(data, x**2), look),
        chart(errors_plot(data, x * np.nan), look),
        chart(dependence_plot(np.arange(1.0), np.ones(1), data, 0), look),
    ]


@pytest.mark.parametrize("case", odd_reports())
def test_every_view_keeps_to_its_space_and_sends_no_control_character(case):
    for view in views_of(odd_reports()[case], LOOK):
        for width, height in [(3, 1), (50, 16), (80, None), (200, 60)]:
            lines = drawn(view, width, height)
            assert len(lines) <= (height or 120)
            assert all(cell_len(line) <= width and line.isprintable() and line == line.rstrip() for line in lines)


def test_ascii_mode_draws_nothing_else():
    look = Look(ascii=True)
    for view in views_of(made_up(all_methods=True), look):
        assert [line for line in drawn(view, 90, 60) if not line.isascii()] == []


def test_a_partial_run_says_so_and_shows_what_it_has():
    forest = ForestReport(rmse=2.5, r2=0.5, groups={"weather": GroupScore(inputs=["a", "b"], score=7.25)})
    holdout = {"forest": Accuracy(rmse=2.75, r2=0.4)}
    report = bare(status="stopped", forest=forest, holdout=holdout, importance=ranked(forest_shuffle=[1, 3, 0]))
    text = "\n".join(drawn(Screenful(report, LOOK)))
    assert all(part in text for part in ("stopped early", "75.0%", "(R² 0.40)"))
    assert re.search("weather +7.25 +a and b", text)
    assert "Symbolic" not in text
    assert "Resume" in " ".join(page(front_blocks(report, 0)))
    assert "Run again" in " ".join(page(front_blocks(bare(settings={"methods": ["forest"]}), 0)))


@pytest.mark.parametrize("width", [50, 79, 80, 131])
def test_rankings_side_by_side_share_one_scale(width):
    report = bare(importance=ranked(forest_shuffle=[80, 20, 0], symbolic_fitness=[40, 20, 40]))
    rows = {
        line[0]: [part.count("▇") for part in line.split("%")[1:]]
        for line in page([side_by_side(report, explains=False)], width)
    }
    full = rows["a"][0]
    assert full >= 10
    assert [*rows["a"], *rows["b"], *rows["c"]] == [round(full * share / 80) for share in (80, 40, 20, 20, 0, 40)]


def test_a_negative_score_is_shown_and_explained():
    text = " ".join(page(one_measure(bare(importance=ranked(forest_shuffle=[5, 1, -1])), "forest.shuffle")))
    assert "<0" in text
    assert "noise" in text


def test_roles_are_told_in_words_and_the_cursor_gives_the_reason():
    lines = page(verdict_blocks(made_up(), 20), 80, 18)
    name, *role = next(line for line in lines if line.startswith("▸")).split()[1:4]
    assert role == ["○", "noise"]
    assert any(f"tells that {name} is noise" in line for line in lines)


def test_printed_whole_the_verdict_cuts_no_reason():
    report = made_up()
    text = " ".join(" ".join(page(verdict_blocks(report))).split())
    assert "6 drivers" in text
    assert all(judgement.reason in text for judgement in report.verdict.values())


def test_thousands_of_inputs_are_cut_to_the_first():
    report = made_up(5000)
    assert page(verdict_blocks(report, 4999), 80, 20)[-6].endswith("5,000 of 5,000")


def test_the_front_shows_the_formula_under_the_cursor():
    pages = [page(front_blocks(made_up(), at), 100, 20) for at in (1, 5)]
    places = [next(at for at, line in enumerate(lines) if line.startswith("Formula ")) for lines in pages]
    title, formula = pages[0][places[0] :][:2]
    assert places[0] == places[1] and title.startswith("Formula 2 of 6")
    assert "x2" in formula and "x3" not in formula
    assert "6 of 6, chosen" in "\n".join(page(front_blocks(made_up(), 5), 100, 20))


def test_inputs_are_listed_as_they_enter_the_front():
    rows = [line.split()[:2] for line in page(entry_blocks(made_up()))[1:4]]
    assert rows == [["x1", "10"], ["x2", "40"], ["x3", "90"]]


def test_subsets_name_what_comes_and_goes():
    subsets = [Subset(inputs=list(inputs), rmse=1) for inputs in ("a", "ab", "acd")]
    assert subset_changes(subsets) == ["+ a", "+ b", "+ c, d; − b"]
    assert page(subset_blocks(made_up()))[0] == "4 inputs are enough, at an RMSE of 15.5: x1, x2, x3, x4."


def test_agreement_is_the_share_in_common():
    found = agreement(bare(importance=ranked(forest_shuffle=[6, 4, 0], pls_vip=[5, 5, 0], pca_loading=[0, 1, 9])))
    assert found.overlap.round().tolist() == [[100, 90, 10], [90, 100, 10], [10, 10, 100]]
    assert found.summary.endswith("37% on average. Furthest from the rest: PCA.")


def test_no_method_is_lost_on_a_narrow_screen():
    text = "\n".join(page(agreement_blocks(made_up(all_methods=True)), 50))
    assert all(title in text for title in ("Forest", "Lasso", "PCA", "Net", "Back", "On drivers"))


def test_two_runs_differ_in_the_settings_shown():
    first, second = made_up(), made_up(seed=1)
    first.settings, second.settings = {"leaf_size": 5, "seed": 1}, {"leaf_size": 9, "seed": 1}
    rows = [line.split() for line in page(comparison_blocks(first, second))]
    assert ["leaf-size", "5", "9"] in rows
    assert not any("seed" in row for row in rows)


def test_two_runs_have_their_drivers_and_formulas_in_full():
    first = made_up([f"a_rather_long_name_{at}" for at in range(6)])
    lines = page(comparison_blocks(first, made_up()), 76)
    assert ["a_rather_long_name_5", "driver", "–"] in [line.split() for line in lines]
    assert " ".join(lines).partition("Formula A")[2].partition("Formula B")[0].count("a_rather_long_name_") == 12


def test_names_are_kept_whole_before_bars_grow():
    report = made_up(["worst fractal dimension", "worst area"])
    assert page([side_by_side(report, explains=False)], 66)[1].startswith("worst fractal dimension ")


def test_a_stage_has_a_bar_of_its_progress_and_the_time_left():
    forest, symbolic, verdict, compiling = drawn(stages_view(PROGRESS, LOOK))
    assert (symbolic.count("━"), verdict.count("━")) == (forest.count("━") // 4, 0)
    assert symbolic.endswith("25%  1 min 15 s left")
    assert compiling.startswith("Compiling")
    assert [line.split() for line in drawn(workers_view(PROGRESS, LOOK))[1:]] == [
        ["4711", "12", "evolution", "3"],
        ["4712", "0", "idle"],
    ]


def test_errors_are_sorted_by_the_response():
    plot = errors_plot(Dataset.of(np.zeros((3, 1)), [3, 1, 2]), np.array([2.5, 2.0, 2.0]))
    assert plot.series[-1].y.tolist() == [1.0, 0.0, -0.5]


def test_a_wild_prediction_is_counted_rather_than_drawn():
    y = np.arange(50.0)
    lines = drawn(chart(predicted_plot(Dataset.of(y[:, None], y), np.where(y == 7, 1e12, y)), LOOK))
    assert lines[0].startswith("Predicted (1 off scale)")
    assert "RMSE 1.41e11" in lines[0]
    assert any(line.startswith("40 ┤") for line in lines)


def test_the_full_page_has_every_measure():
    report = made_up()
    text = "\n".join(page(full_page(report)))
    assert [name for name in report.importance if measure(name).title not in text] == []


def test_a_number_against_the_target_shows_their_correlation():
    x = np.array([1e200, 2e200, 3e200, np.nan])
    assert drawn(against_view(x, -x, "x", "y", LOOK))[0].endswith("r = -1.00")


def test_a_category_against_the_target_shows_each_levels_mean():
    x, y = np.array([0, 0, 2, np.nan]), np.array([1.0, 3.0, 7.0, 9.0])
    means = against_plot(x, y, "kind", "y", ["a", "b", "温度"]).series[-1]
    assert (means.x.tolist(), means.y.tolist()) == ([0, 2], [2.0, 7.0])
    assert drawn(against_view(x, y, "kind", "y", LOOK, ["a", "b", "温度"]))[-2].split() == ["a", "b", "温度"]


def test_describe_shows_each_column_and_what_may_mislead():
    x = np.random.default_rng(0).normal(size=60)
    columns = {"x": x, "twin": 2 * x, "gaps": np.where(x > 0, x**2, np.nan), "[sex]": ["M", "F", "F"] * 20, "y": x + 1}
    described = profile(read_table(columns | {"same": np.ones(60)}, make_settings()), "y")
    lines = drawn(profile_view(described, LOOK))
    assert next(line for line in lines if line.startswith("[sex]")).split()[-3:] == ["▇▄", "F,", "M"]
    assert f"{(x <= 0).mean():.0%}" in next(line for line in lines if line.startswith("gaps"))
    assert any(line.startswith("|r| ≥") and "twin" in line for line in lines)
    assert any(line.startswith("! x is nearly y itself") for line in lines)
    assert "".join(drawn(profile_view(described, Look(ascii=True)))).isascii()
    assert all(drawn(histogram_view(column, LOOK), 50, 10) for column in described.columns)


def test_a_formula_that_is_cut_fills_its_last_line():
    names = [f"temperature{index}" for index in range(5)]
    model = Model(formula="*".join(names) + " + 1", complexity=30, size=11, error=0.1, variables=names)
    (line,) = page([Selected(Group(["Ozone", Formula([equation("ozone", model)])]), "long " * 20)], 60, 4)[1:]
    assert line == f"ozone = {model.formula}"[:59] + "…"


def test_stand_ins_come_under_their_driver_with_their_bound():
    report = made_up(8)
    report.verdict["x7"].bound, report.verdict["x1"].stability = 0.012, 0.75
    lines = [line for line in page(verdict_blocks(report), 80, 30) if re.match(r"\W*x\d", line)]
    assert [re.search(r"x\d", line)[0] for line in lines[:4]] == ["x1", "x7", "x8", "x2"]
    assert "75%" in lines[0]
    assert "└ x7" in lines[1] and "<1.2%" in lines[1]


@pytest.mark.parametrize("width", [40, 80, 120])
def test_each_model_on_the_holdout_is_shown_once(width):
    report = bare(holdout=dict.fromkeys(("forest", "symbolic", "verdict"), Accuracy(rmse=337, r2=0.84)))
    shown = " ".join(page([accuracy_table(report)], width))
    assert [shown.count(title) for title in ("Forest", "Formula", "Drivers")] == [1, 1, 1]


def test_a_setting_at_its_greatest_value_is_marked_at_the_end_of_its_axis():
    trace = Trace("catalyst", 3.0, (1.0, 3.0), [1.0, 2.0, 3.0], [False] * 3, 1.0, False)
    *_, foot, axis = drawn(profiler_view(bare(), Profile(None, 3.0, (2.0, 4.0), False, [trace], (1.0, 3.0)), 0, LOOK))
    assert axis.index("▲") == len(foot) - 1


def test_times_of_one_day_go_without_their_date():
    assert place_texts(["2023-03-07T09:36:10", "2023-03-07T17:05:00"]) == ["09:36", "17:05"]
    assert place_texts(["2023-03-07T09:36:10", "2023-03-08T17:05:00"])[1] == "2023-03-08T17:05:00"

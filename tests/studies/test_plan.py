import pytest

from varimp_tui.core.errors import UsageError
from varimp_tui.core.results.importance import Score
from varimp_tui.studies.catalog import STUDIES, plan_file
from varimp_tui.studies.plan import read_plan
from varimp_tui.studies.thesis import evidence


@pytest.fixture
def plan(tmp_path):
    def read(text, **overrides):
        (tmp_path / "plan.toml").write_text(text)
        return read_plan(tmp_path / "plan.toml", overrides)

    return read


def test_the_grid_multiplies(plan):
    cells = plan("""
        datasets = ["linear", "ball"]
        seeds = [1, 2, 3]
        grid = {leaf_size = [1, 9]}
        variants = {few = {trees = 5}, many = {trees = 500}}
    """).cells
    assert len({cell.name for cell in cells}) == 2 * 3 * 2 * 2
    assert (cells[-1].variant, cells[-1].settings) == ("many leaf_size=9", {"trees": 500, "leaf_size": 9, "seed": 3})


def test_a_flag_beats_the_settings_but_not_the_grid(plan):
    read = plan('datasets = ["ball"]\nsettings = {trees = 5}\ngrid = {repeats = [2]}', trees="7", repeats=9, workers=1)
    assert (read.cells[0].settings, read.placement) == ({"trees": 7, "repeats": 2}, {"workers": 1})


@pytest.mark.parametrize(("dataset", "file"), [("t.csv", "t.csv"), ("parts", "parts/site=A/0.parquet")])
def test_a_cell_is_new_when_its_file_changes(plan, tmp_path, dataset, file):
    names = []
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    for content in ("a,b\n1,2", "a,b\n1,2", "a,b\n1,3"):
        (tmp_path / file).write_text(content)
        names.append(plan(f'datasets = ["{dataset}"]').cells[0].name)
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sedes = [1]", 'key "sedes".*"seeds"'),
        ("trees = 5", r'key "trees".*\[settings\]'),
        ("settings = {tress = 5}", 'key "settings.tress".*"trees"'),
        ("grid = {trees = [5, 0]}", 'key "grid.trees".*at least 1'),
        ("grid = {trees = 5}", 'key "grid.trees".*list'),
        ("grid = {workers = [1, 2]}", 'key "grid.workers".*one pool'),
        ("variants = {a = {leaf = 5}}", 'key "variants.a.leaf"'),
        ('seeds = ["x"]', 'key "seeds"'),
        ("seeds = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_key(plan, text, message):
    with pytest.raises(UsageError, match=message):
        plan(f'datasets = ["ball"]\n{text}')


@pytest.mark.parametrize("name", [name for name, study in STUDIES.items() if not study.parts])
def test_every_built_in_plan_is_valid(name, tmp_path):
    assert read_plan(plan_file(name), file=tmp_path / "t.csv" if STUDIES[name].needs_file else None).cells


def test_a_finding_can_fail():
    scores = {name: Score(score=share, share=share) for name, share in {"a": 60, "b": 10, "c": 30}.items()}
    assert evidence.stand_out(scores, ["a", "c"])[1]
    assert evidence.stand_out(scores, ["a", "b"]) == ("weakest of them b 10.0%, strongest other c 30.0%", False)
    assert evidence.alike(scores, "ac", 2)[1]
    assert not evidence.alike(scores, "ab", 2)[1]

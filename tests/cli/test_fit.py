import pytest

FORMULA = "a*`flow rate` + b*`[bold]T`"


def test_it_gives_constants_as_json_and_draws_them_at_80_columns(varimp, plant):
    found = varimp("fit", plant, FORMULA, "--target", "yield", "--start", "a=2", "--json").json
    assert {name: each["value"] for name, each in found["constants"].items()} == {"a": 3, "b": 1}
    assert (found["converged"], found["rss"]) == (True, pytest.approx(0))
    shown = varimp("fit", plant, FORMULA, "--target", "yield").out
    assert all(part in shown for part in ("[bold]T", "90% interval", "residual"))
    assert max(map(len, shown.splitlines())) <= 80


def test_a_small_group_is_named_and_the_others_are_compared(varimp, tmp_path):
    rows = [(x, label, slope * x + 0.1 * (-1) ** x) for label, slope in [("[b]", 2), ("02", 3)] for x in range(8)]
    (path := tmp_path / "t.csv").write_text("id,g,y\n" + "".join(f"{x},{g},{y}\n" for x, g, y in [*rows, (1, "z", 1)]))
    words = ("fit", path, "a*id + b", "--target", "y", "--by", "g")
    found = varimp(*words, "--json").json
    assert (list(found["groups"]), found["differ"]) == (["[b]", "02"], ["a"])
    assert 'Left out "z"' in found["warnings"][0]
    assert "a differs by g" in varimp(*words).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "then a formula"),
        (["a*flow rate"], "in backticks"),
        (["a*idle", "--start", "a"], "as in K=0.5"),
        (["a*idle", "--start", "idle=1"], "a column, not a constant"),
        (["a*idle", "--interval", "95"], "between 0 and 1"),
    ],
)
def test_bad_usage_is_explained(varimp, plant, words, message):
    done = varimp("fit", plant, *words, "--target", "yield", "--json")
    assert done.status == 2
    assert message in done.json["error"]["message"]

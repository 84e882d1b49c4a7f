import shlex

import pytest

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import GROUPS, Settings, changed, fields_of, make_settings
from varimp_tui.core.settings.sources import command_line, gather_settings, to_toml


def test_every_setting_is_in_one_group_and_has_help():
    names = [name for group in GROUPS for name in fields_of(group)]
    assert sorted(names) == sorted(Settings.model_fields)
    assert all(field.description for field in Settings.model_fields.values())


def test_a_given_value_beats_the_preset():
    settings = make_settings(preset="thesis", repeats="3")
    assert (settings.repeats, settings.permutations) == (3, 5)
    assert changed(settings) == {"preset": "thesis", "repeats": 3}


def test_flag_beats_environment_beats_file(tmp_path, monkeypatch):
    config = tmp_path / "a.toml"
    config.write_text("trees = 1\nleaf-size = 1\nrepeats = 9")
    monkeypatch.setenv("VARIMP_TREES", "2")
    monkeypatch.setenv("VARIMP_LEAF_SIZE", "2")
    settings = gather_settings({"trees": "3"}, config)
    assert (settings.trees, settings.leaf_size, settings.repeats) == (3, 2, 9)


def test_a_typo_in_a_file_is_named_with_its_key(tmp_path):
    config = tmp_path / "a.toml"
    config.write_text("tress = 1")
    with pytest.raises(UsageError, match=r'a\.toml, key "tress".*"trees"'):
        gather_settings({}, config)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"in_bag": 2}, "--in-bag: 2 is out of range. It must be above 0 and at most 1."),
        ({"trees": "many"}, '--trees: "many" will not do. It must be a valid integer.'),
        ({"methods": "forrest"}, '--methods: there is no method "forrest". Did you mean "forest"?'),
    ],
)
def test_a_bad_value_is_explained(given, message):
    with pytest.raises(UsageError) as caught:
        make_settings(given)
    assert str(caught.value) == message


def test_settings_survive_toml_and_show_as_a_command(tmp_path):
    settings = make_settings(target="a b", exclude=["c,d", "e"], replace=True, methods="lasso,forest")
    config = tmp_path / "a.toml"
    config.write_text(to_toml(settings))
    assert gather_settings({}, config) == settings
    assert shlex.split(command_line("t.csv", settings))[3:] == [
        *("--target", "a b", "--exclude", "c,d", "--exclude", "e", "--methods", "forest,lasso", "--replace")
    ]

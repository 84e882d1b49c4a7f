import subprocess
import sys
from dataclasses import asdict

import pytest
from rich.color import Color, ColorSystem

from varimp_tui.core.errors import StoreError
from varimp_tui.core.paths import config_folder
from varimp_tui.views.layout.look import Palette
from varimp_tui.views.layout.themes import current_look, load_themes, remember_theme, shipped_themes

INKS = ("foreground", "muted", "primary", "secondary", "accent", "success", "warning", "error")


@pytest.fixture(autouse=True)
def colourful_terminal(monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.delenv("NO_COLOR", raising=False)


def add_theme(name, text):
    folder = config_folder() / "themes"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.toml").write_bytes(text)


def luminance(color):
    channels = Color.parse(color).get_truecolor().normalized
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_four_themes_ship_and_each_gives_every_colour():
    themes = load_themes()
    assert sorted(themes.available) == ["color-blind", "dark", "high-contrast", "light"]
    assert (themes.current.name, themes.notices) == ("dark", [])
    assert all(color[0] == "#" for theme in themes.available.values() for color in asdict(theme.palette).values())


@pytest.mark.parametrize("name", shipped_themes())
def test_text_is_legible_in_full_colour_and_in_sixteen(name):
    colors = asdict(shipped_themes()[name].palette)
    coarse = {job: Color.parse(color).downgrade(ColorSystem.STANDARD).number for job, color in colors.items()}
    for ground in ("background", "surface"):
        for ink in INKS:
            darker, lighter = sorted([luminance(colors[ink]), luminance(colors[ground])])
            assert (lighter + 0.05) / (darker + 0.05) >= (7 if name == "high-contrast" else 4.5), ink
        assert coarse[ground] not in {coarse[ink] for ink in (*INKS, "faint")}


def test_a_users_theme_needs_only_what_it_changes_and_is_remembered():
    add_theme("mine", b'dark = false\n[colors]\nprimary = "#123456"')
    remember_theme("mine")
    theme = load_themes().current
    assert (theme.name, theme.dark, theme.palette.primary) == ("mine", False, "#123456")
    assert theme.palette.background == shipped_themes()["light"].palette.background
    assert current_look().palette == theme.palette


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"[colors", "Expected ']'"),
        (b"\xff\xfe", "utf-8"),
        (b'dark = "yes"', "true or false"),
        (b'primary = "#123456"', 'no key "primary"'),
        (b'[colors]\nprimry = "#123456"', 'Did you mean "primary"?'),
        (b"[colors]\nprimary = 5", "must be a colour"),
    ],
)
def test_a_broken_theme_gives_one_notice_and_the_default(text, cause):
    add_theme("mine", text)
    remember_theme("mine")
    themes = load_themes()
    (notice,) = themes.notices
    assert "mine.toml" in notice
    assert cause in notice
    assert themes.current.name == "dark"


def test_the_environment_beats_the_remembered_choice(monkeypatch):
    remember_theme("light")
    monkeypatch.setenv("VARIMP_THEME", "high-contrst")
    assert 'Did you mean "high-contrast"?' in load_themes().notices[0]


def test_a_choice_that_cannot_be_saved_is_an_error_for_the_user():
    config_folder().parent.mkdir(parents=True)
    config_folder().write_text("")
    with pytest.raises(StoreError, match="cannot be remembered"):
        remember_theme("light")
    assert load_themes().current.name == "dark"


def test_commands_use_the_terminals_colours_until_a_theme_is_chosen_or_when_it_has_only_sixteen(monkeypatch):
    assert current_look().palette == Palette()
    remember_theme("light")
    monkeypatch.setenv("COLORTERM", "")
    monkeypatch.setenv("TERM", "xterm")
    assert (current_look().palette, current_look().gradients) == (Palette(), False)


def test_no_color_and_ascii_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("VARIMP_ASCII", "1")
    assert (current_look().gradients, current_look().ascii) == (False, True)


def test_the_first_screen_can_afford_themes_and_the_list_of_formats():
    script = "import sys, varimp_tui.views.layout.themes, varimp_tui.views.reports.formats; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "plotext", "pydantic", "jinja2"}.intersection(loaded)

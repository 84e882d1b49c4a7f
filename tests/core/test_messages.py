"""A message keeps its parts on every trip, and each reader words them in its own way."""

import json
import pickle
import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from varimp_tui.api.wording import in_python
from varimp_tui.core.errors import FormulaError, UsageError
from varimp_tui.core.messages import (
    Message,
    Setting,
    about,
    advice,
    command,
    detail,
    for_shell,
    found_in,
    in_source,
    joined,
    kind_of,
    places,
    private,
    remedy,
    say,
    see,
    setting,
    without,
)
from varimp_tui.core.results.report import DataReport, Report
from varimp_tui.core.settings.all import SettingError
from varimp_tui.tui.advice import in_app, with_keys
from varimp_tui.views.reports.wording import in_report

SETUP = " Press 2 for the settings."
# Each message, and then its words in the shell, in Python, in the app and in a report.
WORDINGS = [
    (
        "Odd." + advice("If so, {}.", remedy("na", "-999")),
        ("Odd. If so, pass --na=-999.", 'Odd. If so, pass na="-999".', "Odd. If so, press N.", "Odd."),
    ),
    (
        advice("Then {}.", remedy("ordered", True)),
        (" Then pass --ordered.", " Then pass ordered=True.", " Then press O.", ""),
    ),
    (
        advice("Then {}.", remedy("skip_lines", 3)),
        (" Then pass --skip-lines 3.", " Then pass skip_lines=3.", " Then set skip-lines to 3." + SETUP, ""),
    ),
    (
        advice("Then {}.", remedy("label", example="LABEL")),
        (" Then pass --class LABEL.", ' Then pass label="LABEL".', " Then set label to LABEL.", ""),
    ),
    (
        about("leaf_size", "too low."),
        ("--leaf-size: too low.", "leaf_size: too low.", "leaf-size: too low.", "the setting leaf-size: too low."),
    ),
    (
        "7 units" + see("auto_groups", False),
        (
            "7 units (undo with --no-auto-groups).",
            "7 units (undo with auto_groups=False).",
            "7 units (see Setup: auto-groups).",
            "7 units.",
        ),
    ),
    (
        say("So {} is idle.", setting("loss")),
        (
            "So --loss is idle.",
            "So `loss` is idle.",
            "So the setting loss is idle." + SETUP,
            "So the setting loss is idle.",
        ),
    ),
    (
        advice("Rebuild it {}", command("resume", "my run")),
        (*[" Rebuild it with: varimp resume 'my run'"] * 2, " Rebuild it with r on the Runs page (6).", ""),
    ),
    ("Quote it" + for_shell(" twice"), ("Quote it twice", "Quote it", "Quote it", "Quote it")),
    ("No column --ordered. Pass --exclude x.", ("No column --ordered. Pass --exclude x.",) * 4),
]
WHOLE = joined(
    [
        in_source("t.csv", say("{} on {}.", private('"Ann"', '"…"'), places("line", [3, 5]), kind="dropped")),
        "More." + detail("Much more.") + private(advice("Then {}.", remedy("na", "Ann"))),
        command("stop", "1a"),
    ]
)


def every_wording(message):
    shorter = (str(without(message, role)) for role in ("private", "detail"))
    return str(message), in_python(message), with_keys(message), in_report(message), *shorter, kind_of(message)


@pytest.mark.parametrize(("message", "expected"), WORDINGS)
def test_each_reader_gets_its_own_words(message, expected):
    assert every_wording(message)[:4] == expected


def test_a_page_without_the_remedies_names_the_setting():
    assert in_app(say("Then {}.", remedy("ordered", True))) == "Then set ordered to yes." + SETUP


def test_a_value_is_not_taken_for_a_template():
    assert say("{} and {}", "a{}", "b") == "a{} and b"


def test_what_gives_a_cell_away_can_be_left_out():
    assert without(WHOLE, "private") == 't.csv: "…" on lines 3 and 5. More. Much more. with: varimp stop 1a'


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1))
def test_the_shell_reads_any_value_back(name):
    assert shlex.split(setting("exclude", name)) in (["--exclude", name], [f"--exclude={name}"])


def test_a_name_with_a_line_break_is_pasted_from_one_line():
    typed = setting("exclude", name := "it's\na\\b")
    assert "\n" not in typed
    assert subprocess.check_output(["bash", "-c", f"printf '%s|' {typed}"], text=True) == f"--exclude|{name}|"


def test_a_stored_report_has_text_and_gives_the_parts_back():
    data = DataReport(target="y", rows=9, inputs=["messages"], notes=[WHOLE, "Plain."])
    report = Report(data=data, warnings=[WHOLE], error={"kind": "data", "message": WHOLE})
    stored = report.model_dump_json()
    assert json.loads(stored)["warnings"] == report.to_json()["warnings"] == [str(WHOLE)]
    for back in Report.model_validate_json(stored), pickle.loads(pickle.dumps(report)):  # noqa: S301
        assert back.to_json() == report.to_json()
        assert "messages" not in {*back.to_json(), *back.to_json()["data"]}
        for message in back.warnings[0], back.data.notes[0], back.error["message"]:
            assert every_wording(message) == every_wording(WHOLE)
            assert [*found_in(message, Setting)] == [Setting("na", "Ann", "remedy")]


@pytest.mark.parametrize("error", [UsageError(WHOLE), FormulaError(WHOLE, 3), SettingError("trees", "too few.")])
def test_an_error_travels_with_its_parts(error):
    back = pickle.loads(pickle.dumps(error))  # noqa: S301
    assert (type(back), str(back), vars(back)) == (type(error), str(error), vars(error))
    assert isinstance(back.message, Message)
    assert every_wording(back.message) == every_wording(error.message)

"""Advice is written for the shell, and respelt for Python, the app and a report's reader."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from varimp_tui.api.arguments import in_python
from varimp_tui.core.settings.mentions import mentions, without_advice
from varimp_tui.core.text import visible
from varimp_tui.tui.advice import in_app, with_keys


@pytest.mark.parametrize(
    ("shell", "python", "app"),
    [
        ("To leave it out, pass --exclude price.", 'pass exclude="price".', "To leave it out, press X."),
        ("If so, pass --na=-999.", 'pass na="-999".', "If so, press N."),
        (
            "In time, pass --ordered; else pass --group-by COLUMN.",
            "ordered=True; else pass group_by=COLUMN.",
            "O; else press B.",
        ),
        ("Pass --skip-lines 3 to read on.", "Pass skip_lines=3 to read on.", "Set skip-lines to 3 to read on. Press 2"),
        ("--leaf-size: 0 is out of range.", "leaf_size: 0 is", "leaf-size: 0 is"),
        ("As 7 units (--no-auto-groups).", "(auto_groups=False).", "(see Setup: auto-groups)."),
        ("--loss does nothing here.", "`loss` does nothing", "the setting loss does nothing"),
        (
            "--impute group-mean needs --impute-by COLUMN, the one",
            'impute="group-mean" needs impute_by=COLUMN, the',
            "",
        ),
        ('There is no column "--ordered".', 'no column "--ordered".', 'no column "--ordered".'),
        ("Rebuild it with: varimp resume 1a2b", "varimp resume 1a2b", "Rebuild it with r on the Runs page"),
    ],
)
def test_each_reader_gets_its_own_words(shell, python, app):
    assert python in in_python(shell)
    assert app in with_keys(shell)


def test_a_page_without_the_remedies_names_the_setting():
    assert in_app("Pass --ordered.") == "Set ordered to yes. Press 2 for the settings."


@given(st.text(min_size=1).map(visible).filter(lambda name: name == name.strip()))
def test_any_name_in_a_remedy_is_read_back(name):
    *_, mention = mentions(f"To use it, pass --kind {shlex.quote(name + '=category')}.")
    assert (mention.name, mention.value) == ("kind", f"{name}=category")


def test_a_report_keeps_the_warning_and_drops_the_flags():
    assert without_advice("It restates y. That hides others. Pass --exclude x.") == "It restates y. That hides others."

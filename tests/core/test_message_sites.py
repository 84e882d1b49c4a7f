"""Every message in the source names real settings, and names them as parts and not as text."""

import ast
import inspect
import re
from pathlib import Path

import click

import varimp_tui
from varimp_tui.cli.main import COMMANDS, _command_for
from varimp_tui.core.messages import setting
from varimp_tui.core.settings.all import Settings, make_settings
from varimp_tui.tui.advice import REMEDIES

ROOT = Path(varimp_tui.__file__).parent
TREES = {str(path.relative_to(ROOT)): ast.parse(path.read_text()) for path in ROOT.rglob("*.py")}
NAMING = {"setting", "remedy", "see", "about", "blaming"}
FINDING = {"find_column", "find_columns", "find_class", "match_columns"}
# They speak only to the shell, or know how older runs did.
FOR_THE_SHELL = ("cli/", "core/messages.py", "runs/upgrade.py", "views/result/answer_page.py")


def calls(names, trees=None):
    for file, tree in (trees or TREES).items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names:
                yield file, node


def named():
    given = [(file, call.args[0]) for file, call in calls(NAMING)]
    given += [(file, call.args[-1]) for file, call in calls(FINDING)]
    return [(file, node.value) for file, node in given if isinstance(node, ast.Constant)]


def shell_command(name):
    group = _command_for([name])
    return group.get_command(click.Context(group), name)


def test_every_name_is_a_setting_or_an_argument_of_both_the_shell_and_python():
    parameters = [each for name in COMMANDS for each in shell_command(name).params]
    typed = {word for each in parameters for word in (*each.opts, each.human_readable_name, each.metavar)}
    functions = [varimp_tui.fit, *(each for _, each in inspect.getmembers(varimp_tui.Result, inspect.isfunction))]
    arguments = {*Settings.model_fields, *(name for each in functions for name in inspect.signature(each).parameters)}
    assert len(named()) > 100
    assert [(file, name) for file, name in named() if setting(name) not in typed] == []
    assert [(file, name) for file, name in named() if name not in arguments and not file.startswith("cli/")] == []
    assert {call.args[0].value for _, call in calls({"command"}) if call.args} <= set(COMMANDS)


def test_every_fixed_value_is_one_that_its_setting_takes():
    fixed = [call.args for _, call in calls({"setting", "remedy", "see"}) if len(call.args) == 2]
    values = [(name.value, value.value) for name, value in fixed if isinstance(value, ast.Constant)]
    assert len(values) > 20
    for name, value in values:
        assert name not in Settings.model_fields or getattr(make_settings({name: value}), name) == value


def test_every_key_of_the_app_has_a_remedy_that_leads_to_it():
    assert set(REMEDIES) <= {call.args[0].value for _, call in calls({"remedy"})}


def test_no_setting_is_written_as_a_flag():
    flags = "|".join(name.replace("_", "-") for name in Settings.model_fields)
    spared = {word for _, call in calls({"command"}) for word in call.args}
    spared |= {node.value for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    written = [
        (file, node.lineno)
        for file, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node not in spared and not file.startswith(FOR_THE_SHELL)
        if re.search(rf"--(no-)?({flags})\b", str(node.value))
    ]
    assert written == []


def test_no_f_string_flattens_a_part():
    inside = {
        (file, node.lineno, node.col_offset): node
        for file, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.JoinedStr)
    }
    assert [place for place, _ in calls(NAMING | {"advice", "detail", "private", "command", "say"}, inside)] == []

"""docs/keys.md lists the declared actions. To rewrite its tables: python -m tests.tui.test_keys_page"""

import pkgutil
from importlib import import_module
from pathlib import Path

import varimp_tui.tui
from varimp_tui.tui.actions import MOVING, declared, key_name, keys_of
from varimp_tui.tui.remedies import remedy_keys

PAGE = Path(__file__).parents[2] / "docs" / "keys.md"
START = "## Keys\n"
# The classes whose keys stand under each heading.
PLACES = {
    "Everywhere": ["VarimpApp"],
    "Moving": ["Rows", "Tabs"],
    "Advice, on Data and Results": [],
    "Opening a table": ["OpenScreen"],
    "Data": ["DataScreen", "ColumnsPane"],
    "Data: Rows": ["RowsPane"],
    "Data: Correlations": ["CorrelationsPane"],
    "Setup, and the forms of Data": ["Form", "SetupScreen"],
    "Progress": ["ProgressScreen"],
    "Results": ["ResultsScreen"],
    "Results: Answer": ["AnswerPane"],
    "Results: Verdict": ["VerdictPane"],
    "Results: Effects": ["EffectsPane"],
    "Results: Explain": ["RowPane"],
    "Results: Measures": ["MeasuresPane"],
    "Results: Formulas": ["FormulasPane"],
    "Results: Fit": ["FitPane"],
    "Results: Tree": ["TreePane"],
    "Profiler": ["ProfilerScreen"],
    "A scored file": ["FindingScreen"],
    "Inspector": ["InspectorScreen"],
    "Runs": ["RunsScreen"],
    "Studies": ["StudiesScreen", "StudyScreen"],
}
# Dialogs and fields: Enter accepts and Escape cancels, as the page says in words.
PASSING = {
    "Dialog",
    "Picker",
    "Prompt",
    "Question",
    "HelpScreen",
    "Editor",
    "SearchField",
    "PathField",
    "PathSearch",
    "FormulaField",
}


def classes_with_keys():
    modules = pkgutil.walk_packages(varimp_tui.tui.__path__, "varimp_tui.tui.")
    found = (kind for module in modules for kind in vars(import_module(module.name)).values())
    ours = (kind for kind in found if isinstance(kind, type) and kind.__module__.startswith("varimp_tui.tui"))
    return {kind.__name__: kind for kind in ours if vars(kind).get("BINDINGS")}


def tables():
    """A row for each place, with each action's first key and its label. The app's help has the rest."""
    classes, lines = classes_with_keys(), [START, "| Where | Keys |", "|---|---|"]
    for place, names in PLACES.items():
        bindings = dict.fromkeys(binding for name in names for binding in declared(classes[name]))
        advice = remedy_keys(reruns=False)
        bindings = [each for each in bindings if each not in (*advice, *remedy_keys(reruns=True))] if names else advice
        keys = dict.fromkeys(f"`{key_name(keys_of(each)[0])}` {each.description}" for each in bindings)
        lines.append(f"| {place} | {', '.join(keys)} |")
    return "\n".join([*lines, ""])


def test_the_page_lists_every_declared_action():
    classes = classes_with_keys()
    listed = {binding for names in PLACES.values() for name in names for binding in declared(classes[name])}
    assert {binding for name in classes.keys() - PASSING for binding in declared(classes[name])} == listed
    assert PAGE.read_text(encoding="utf-8").endswith(tables())


def test_every_action_has_its_method_and_a_key_that_passes_through_any_terminal():
    classes = classes_with_keys()
    for kind in classes.values():
        for binding in declared(kind):
            owner, _, name = binding.action.partition("(")[0].rpartition(".")
            assert owner == "screen" or hasattr(classes["VarimpApp"] if owner else kind, f"action_{name}"), binding
            assert not {"ctrl+enter", "ctrl+m", "ctrl+h", "ctrl+i"} & set(keys_of(binding))
    assert all(binding in declared(classes["View"]) for binding in MOVING)


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text(encoding="utf-8").partition(START)[0] + tables(), encoding="utf-8")

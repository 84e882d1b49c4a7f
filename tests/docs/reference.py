"""The tables of settings, presets and measures in docs/commands.md. Run this module to write them again."""

from pathlib import Path

from varimp_tui.core.results.importance import MEASURES
from varimp_tui.core.settings.all import GROUPS, Settings, fields_of, flag, make_settings
from varimp_tui.core.settings.shapes import choices_of, default_text, is_repeatable

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
MARK = "<!-- The rest of this page is written by: python -m tests.docs.reference -->\n"


def table(title, head, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    return f"\n{title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}\n" + "".join(f"| {line} |\n" for line in lines)


def setting_row(name, field):
    """Valid ranges are left to the message that refuses a value."""
    choices = f" One of {', '.join(choices_of(field))}." if choices_of(field) else ""
    default = f" Default: {default_text(field)}." if default_text(field) else ""
    return f"`{flag(name)}`{' …' * is_repeatable(field)}", field.description + choices + default


def preset_row(preset):
    standard = make_settings()
    values = {name: value for name, value in make_settings(preset=preset) if value != getattr(standard, name)}
    return f"`{preset}`", ", ".join(
        f"`{name} = {values[name]}`" for name in values if name != "preset"
    ) or "The defaults"


def page():
    text = PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK
    for group in GROUPS:
        rows = [setting_row(*each) for each in fields_of(group).items()]
        text += table(f"### {group.__doc__}", ["Flag", "Meaning"], rows)
    text += table("### Presets", ["Preset", "Sets"], map(preset_row, choices_of(Settings.model_fields["preset"])))
    return text + table("## Measures", ["Name", "Meaning"], [(f"`{name}`", m.meaning) for name, m in MEASURES.items()])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

"""A first look at a table: how it was read, each column, and what may mislead a ranking."""

from collections import Counter

from rich.text import Text

from varimp_tui.core.text import count, listing, visible
from varimp_tui.data.profile import ColumnProfile, Profile
from varimp_tui.views.columns import spark
from varimp_tui.views.figures import brief, fixed, percent
from varimp_tui.views.layout import Lines, View, stack, titled, warning_lines, wrap
from varimp_tui.views.look import Look
from varimp_tui.views.status import source_name
from varimp_tui.views.tables import Column, names, numbers, table, words

_USABLE = ("number", "category", "ordinal")
_MOST_GROUPS = 12


def profile_view(profile: Profile, look: Look) -> View:
    """Everything that `varimp describe` prints."""

    def draw(width: int, height: int | None) -> Lines:
        kinds = Counter(column.kind for column in profile.columns).most_common()
        facts = [count(profile.rows, "row"), count(len(profile.columns), "column")]
        if len(kinds) > 1:
            facts[-1] += f" ({', '.join(f'{members:,} {kind}' for kind, members in kinds)})"
        if profile.target:
            facts.append(f"target {profile.target}")
        title = wrap(titled(source_name(profile.source), " · ".join(facts), look), width)
        notes = [
            line for note in profile.notes for line in wrap(Text(visible(note)), width, Text("• ", look.palette.muted))
        ]
        return stack(title, notes, _column_table(profile, width, look), findings_view(profile, look).lines(width))

    return View(look, draw)


def findings_view(profile: Profile, look: Look) -> View:
    """Strongly correlated groups, duplicate rows, and inputs that are nearly the target itself."""
    warnings = [
        f"{near.name} is nearly {profile.target} itself (r = {fixed(near.correlation, 3)}). "
        "If it is derived from the target, leave it out."
        for near in profile.near_target[:_MOST_GROUPS]
    ]
    if len(profile.near_target) > _MOST_GROUPS:
        warnings.append(f"So are {listing([near.name for near in profile.near_target[_MOST_GROUPS:]])}.")
    if repeats := profile.duplicate_rows:
        verb = "repeats" if repeats == 1 else "repeat"
        warnings.append(f"{count(repeats, 'row')} {verb} an earlier one. Many repeats make held-out error too hopeful.")

    def draw(width: int, height: int | None) -> Lines:
        groups = [titled("Strongly correlated", "each with the first of its group", look)] if profile.correlated else []
        for group in profile.correlated[:_MOST_GROUPS]:
            lead = Text(f"|r| ≥ {fixed(int(group.correlation * 100) / 100, 2)}  ", look.palette.muted)
            groups += wrap(Text(visible(listing(group.columns, 12))), width, lead)
        if len(profile.correlated) > _MOST_GROUPS:
            groups.append(
                Text(f"and {count(len(profile.correlated) - _MOST_GROUPS, 'more group')}", look.palette.muted)
            )
        return stack(groups, warning_lines(warnings, width, look))

    return View(look, draw)


def missing_text(column: ColumnProfile, look: Look) -> Text:
    """Never 0% or 100% unless that is exact."""
    if not column.missing:
        return Text("·", look.palette.faint)
    share = 100 * column.missing_share
    said = "<1%" if share < 1 else ">99%" if 99 < share < 100 else percent(share, 0)
    return Text(said, look.palette.warning if share >= 25 else "")


def _column_table(profile: Profile, width: int, look: Look) -> Lines:
    rows, muted = profile.columns, look.palette.muted

    def figures(title: str, values: list[float | None], optional: bool = False) -> Column:
        return numbers(title, ["" if value is None else brief(value, 4) for value in values], optional)

    def shapes(room: int) -> list[Text]:
        return [_shape(column, room, look) for column in rows]

    labelled = max((len(", ".join(column.levels)) + len(column.levels) + 1 for column in rows), default=0)
    columns = [
        names("Column", [column.name for column in rows], least=20),
        words(
            "Kind",
            [Text(visible(column.kind), muted if column.kind in _USABLE else look.palette.warning) for column in rows],
        ),
        numbers("Missing", [missing_text(column, look) for column in rows]),
        figures("Min", [column.low for column in rows]),
        figures("Mean", [column.mean for column in rows], optional=True),
        figures("Max", [column.high for column in rows]),
        numbers("Distinct", [f"{column.distinct:,}" for column in rows], optional=True),
        Column("Values", shapes, 16 if width >= 96 else 8, min(60, max(16, labelled))),
    ]
    return table(columns, width, look)


def _shape(column: ColumnProfile, room: int, look: Look) -> Text:
    """The histogram, and then the labels that its bars stand for."""
    labels = (visible(", ".join(column.levels)), look.palette.muted)
    if column.kind not in _USABLE and column.levels:
        return Text.assemble(labels)
    counts = column.histogram[:room] if column.levels else column.histogram
    bars = spark(counts, room)
    return Text.assemble(
        (bars, look.palette.primary), *([" ", labels] if column.levels and len(bars) + 4 < room else [])
    )

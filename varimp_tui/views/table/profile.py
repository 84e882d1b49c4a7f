"""A first look at a table: how it was read, each column, and what may mislead a ranking."""

from collections import Counter
from dataclasses import replace

from rich.text import Text

from varimp_tui.core.text import count, listing, visible
from varimp_tui.data.profile import ColumnProfile, Profile
from varimp_tui.data.table import USABLE
from varimp_tui.views.layout.figures import brief, fixed, percent
from varimp_tui.views.layout.lines import Lines, View, flow, stack, titled, warning_lines, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, least_width, names, numbers, table, words
from varimp_tui.views.result.status import source_name
from varimp_tui.views.table.columns import spark

_MOST_GROUPS = 12


def profile_view(profile: Profile, look: Look) -> View:
    """Everything that `varimp describe` prints."""

    def draw(width: int, height: int | None) -> Lines:
        kinds = Counter(column.kind for column in profile.columns).most_common()
        facts = [count(profile.rows, "row"), count(len(profile.columns), "column")]

        if profile.target:
            facts.append(f"target {profile.target}")
        title = wrap(titled(source_name(profile.source), " · ".join(facts), look), width)
        notes = [
            line for note in profile.notes for line in wrap(Text(visible(note)), width, Text("• ", look.palette.muted))
        ]
        tally = flow((Text(f"{members:,} {visible(kind)}", look.palette.muted) for kind, members in kinds), width)
        return stack(
            title + tally * (len(kinds) > 1),
            notes,
            _column_table(profile, width, look),
            findings_view(profile, look).lines(width),
        )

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
        warnings.append(
            f"{count(repeats, 'row')} {verb} an earlier one. Many repeats make a model look better than it is."
        )

    def draw(width: int, height: int | None) -> Lines:
        groups = [titled("Columns that move together", "r is with the first one", look)] if profile.correlated else []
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
    rows, palette = profile.columns, look.palette
    kinds = [Text(visible(row.kind), palette.muted if row.kind in USABLE else palette.warning) for row in rows]

    def histograms(room: int) -> list[Text]:
        # Labels past the width are left out; a number's bins are merged.
        counts = (row.histogram[:room] if row.levels else row.histogram for row in rows)
        return [
            Text(spark(bins, room) * (row.kind in USABLE), palette.primary)
            for row, bins in zip(rows, counts, strict=True)
        ]

    columns = [
        names("Column", [row.name for row in rows], least=20),
        words("Kind", kinds),
        numbers("Missing", [missing_text(row, look) for row in rows]),
        numbers("Distinct", [f"{row.distinct:,}" for row in rows], optional=True),
        Column("Histogram", histograms, 16 if width >= 96 else 9, 16),
        _values(rows, look),
    ]
    return table(columns, width, look)


def _values(rows: list[ColumnProfile], look: Look) -> Column:
    """The range of a column of numbers and, in the same place, the labels of any other."""
    ranges = {"Min": [row.low for row in rows], "Mean": [row.mean for row in rows], "Max": [row.high for row in rows]}
    figures = [numbers(title, ["" if v is None else brief(v, 4) for v in values]) for title, values in ranges.items()]
    head, *lines = table(figures, least_width(figures), look)
    labels = (Text(visible(", ".join(row.levels)), look.palette.muted) for row in rows)
    column = words(head.plain, [text or line for text, line in zip(labels, lines, strict=True)], least=head.cell_len)
    return replace(column, most=min(column.most, 60))

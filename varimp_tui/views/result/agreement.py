"""Every method's ranking in one table, and how far the methods agree."""

from dataclasses import dataclass

import numpy as np
from rich.text import Text

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Findings
from varimp_tui.core.text import listing
from varimp_tui.views.layout.figures import percent
from varimp_tui.views.layout.lines import Lines, View, less, message, remainder, stack, window, wrap
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import GAP, Column, least_width, names, numbers, table, words
from varimp_tui.views.result.accuracy import method_color
from varimp_tui.views.result.importance import joint_ranking, share_of
from varimp_tui.views.result.roles import role_cells

OVERLAP = "Two rankings overlap by the share that both give to the same inputs: 100% if they are alike."
_SHORT_TITLES = {
    "forest.shuffle": "Forest",
    "symbolic.fitness": "Symb.",
    "linear.coefficient": "Linear",
    "lasso.coefficient": "Lasso",
    "elastic-net.coefficient": "E-net",
    "pca.loading": "PCA",
    "pls.vip": "PLS",
    "network.saliency": "Sal.",
    "network.mean": "Net",
    "forward.gain": "Fwd",
    "backward.loss": "Back",
}
_MOST_ROWS = 15


@dataclass(frozen=True)
class Agreement:
    """Rankings are compared by their shares: a rank correlation would be decided by the order of the noise."""

    measures: list[str]
    # Measures × measures, from 0 to 100.
    overlap: Array
    # The share that each measure gives to the verdict's drivers; None without any.
    on_drivers: list[float] | None

    @property
    def with_others(self) -> list[float]:
        return ((self.overlap.sum(axis=1) - self.overlap.diagonal()) / (len(self.measures) - 1)).tolist()

    @property
    def summary(self) -> str:
        mean = round(float(np.mean(self.with_others)))
        degree = "closely" if mean >= 80 else "in part" if mean >= 50 else "little"
        said = f"The {len(self.measures)} rankings agree {degree}: their shares overlap by {percent(mean, 0)}"
        if len(self.measures) == 2:
            return f"{said}."
        lowest = min(self.with_others)
        apart = [
            measure(name).title for name, mean in zip(self.measures, self.with_others, strict=True) if mean == lowest
        ]
        return f"{said} on average. Furthest from the rest: {listing(apart)}."


def compared_measures(findings: Findings) -> list[str]:
    """The main measure of the forest and of the search, and every measure of the other methods."""
    own = ("forest.", "symbolic.", "formula.")
    return [name for name in findings.importance if name in _SHORT_TITLES or not name.startswith(own)]


def short_title(name: str) -> str:
    return _SHORT_TITLES.get(name, measure(name).title)


def overlaps(shares: Array) -> Array:
    """For each pair of rows, the share that both give to the same inputs."""
    return np.array([np.minimum(row, shares).sum(axis=1) for row in shares])


def agreement(findings: Findings) -> Agreement | None:
    measures = compared_measures(findings)
    if len(measures) < 2:
        return None
    inputs, rankings = joint_ranking(findings, measures), [findings.importance[name] for name in measures]
    shares = np.array([[share_of(scores, name) for name in inputs] for scores in rankings])
    drivers = len(findings.drivers)
    return Agreement(measures, overlaps(shares), shares[:, :drivers].sum(axis=1).tolist() if drivers else None)


def methods_view(findings: Findings, look: Look, cursor: int | None = None) -> View:
    """Each input's share under every method. Where they are too many for the width, the table goes on below."""
    found = agreement(findings)
    if not found:
        return message('There is only one ranking to compare. Run with the methods "all" to see the others.', look)
    order = joint_ranking(findings, found.measures)
    totals = {"Overlap": found.with_others} | ({"On drivers": found.on_drivers} if found.on_drivers else {})

    def columns(rows: list[str]) -> tuple[list[Column], list[Column]]:
        labels = [names("Input", [*rows, *totals], least=10)]
        if findings.verdict:
            labels.append(words("", [*role_cells(findings, rows, look, ""), *[""] * len(totals)]))
        figures = []
        for index, name in enumerate(found.measures):
            shares = [share_of(findings.importance[name], row) for row in rows]
            cells = [_share_cell(share, max(shares), name, look) for share in shares]
            cells += [Text(percent(values[index], 0), "bold") for values in totals.values()]
            figures.append(numbers(short_title(name), cells))
        return labels, figures

    def draw(width: int, height: int | None) -> Lines:
        key = "Shares in %. Overlap: with the other rankings." + " On drivers: their sum." * bool(found.on_drivers)
        head = [*wrap(Text(found.summary, "bold"), width), *wrap(Text(key, look.palette.muted), width)]
        margin = 0 if cursor is None else GAP
        parts = len(_split(*columns(order[:_MOST_ROWS]), width - margin))
        room = less(height, head)
        shown = window(len(order), max(2, room // parts - 3 - len(totals)) if room else _MOST_ROWS, cursor)
        blocks = []
        for part in _split(*columns(order[shown.start : shown.stop]), width - margin):
            lines = table(part, width, look, None if cursor is None else cursor - shown.start)
            rule = Text("─" * lines[0].cell_len, look.palette.faint)
            blocks.append([*lines[: -len(totals)], *remainder(len(order), shown, look), rule, *lines[-len(totals) :]])
        return stack(head, *blocks)

    return View(look, draw)


def _share_cell(share: float, top: float, name: str, look: Look) -> Text:
    if not share >= 0.5:
        return Text("·", look.palette.faint)
    leading = f"bold {getattr(look.palette, method_color(name))}"
    return Text(f"{share:.0f}", leading if share >= top / 2 else "" if share >= 5 else look.palette.muted)


def _split(labels: list[Column], figures: list[Column], width: int) -> list[list[Column]]:
    """Tables of equally many methods, as few as fit the width."""
    for size in sorted({-(-len(figures) // parts) for parts in range(1, len(figures) + 1)}, reverse=True):
        tables = [[*labels, *figures[start : start + size]] for start in range(0, len(figures), size)]
        if all(least_width(columns) <= width for columns in tables):
            break
    return tables

"""Every method's ranking in one table, and how far the methods agree."""

from dataclasses import dataclass, replace

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Findings
from varimp_tui.core.text import listing
from varimp_tui.views.layout.figures import percent
from varimp_tui.views.page.blocks import Blocks, Cell, Column, Table, strong
from varimp_tui.views.result.accuracy import method_color
from varimp_tui.views.result.importance import joint_ranking, share_of
from varimp_tui.views.result.roles import role_column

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


def agreement_blocks(findings: Findings, cursor: int | None = None) -> Blocks:
    """Each input's share under every method; nothing if there is only one."""
    if not (found := agreement(findings)):
        return []
    rows = joint_ranking(findings, found.measures)
    totals = {"Overlap": found.with_others} | ({"On drivers": found.on_drivers} if found.on_drivers else {})
    labels = [Column("Input", "name", rows, totals=list(totals), least=10)]
    labels += [replace(role_column(findings, rows), totals=[""] * len(totals))] * bool(findings.verdict)
    figures = []
    for at, name in enumerate(found.measures):
        shares = [share_of(findings.importance[name], row) for row in rows]
        top, sums = max(shares, default=0.0), [percent(values[at], 0) for values in totals.values()]
        cells = [_share_cell(share, top, name) for share in shares]
        figures.append(Column(measure(name).title, "number", cells, shorter=_SHORT_TITLES.get(name, ""), totals=sums))
    key = "Shares in %. Overlap: the share that it has in common with the other rankings."
    table = Table([*labels, *figures], [key], cursor, _MOST_ROWS, labels=len(labels))
    return [strong(found.summary), table]


def _share_cell(share: float, top: float, name: str) -> Cell:
    if not share >= 0.5:
        return Cell("·", "faint")
    leads = share >= top / 2
    return Cell(f"{share:.0f}", method_color(name) if leads else "muted" * (share < 5), leads, share / top)

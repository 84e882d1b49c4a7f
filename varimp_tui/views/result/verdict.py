"""The pages of the verdict: each input's role and reason, and how few inputs are enough."""

from varimp_tui.core.results.report import Report
from varimp_tui.core.results.verdict import Judgement, Subset
from varimp_tui.core.text import count
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.layout.figures import aligned, number, p_value, percent
from varimp_tui.views.layout.lines import as_many_as_fit
from varimp_tui.views.page import blocks as page
from varimp_tui.views.page.blocks import Block, Blocks, Column, Names, Table
from varimp_tui.views.result.answer import lead, small_percent
from varimp_tui.views.result.effects import leading, sentence, slope_phrase
from varimp_tui.views.result.roles import by_role, role_column, role_tally
from varimp_tui.views.result.status import absence

_KEY = (
    "Stable: how often it is chosen with some rows left out. p: how often chance gives such evidence. "
    "Adds: the R² that it adds to the other drivers{}."
)
_MORE_KEY = (
    "Adds includes its interactions, so unlike Share it does not sum to R². A < marks an upper limit. "
    "p is corrected for the number of inputs."
)
_TWIN_KEY = " Stable counts a twin as the same input."


def verdict_order(report: Report) -> list[str]:
    """Each driver with its stand-ins under it, twins first; and then the other inputs."""
    verdict, ranked = report.verdict or {}, [name for members in by_role(report).values() for name in members]
    under: dict[str | None, list[str]] = {}
    for name in sorted(ranked, key=lambda name: not verdict[name].interchangeable):
        under.setdefault(verdict[name].follows, []).append(name)
    grouped = [name for driver in report.drivers for name in (driver, *under.get(driver, ()))]
    return list(dict.fromkeys([*grouped, *ranked]))


def verdict_blocks(report: Report, cursor: int | None = None) -> Blocks:
    """A row for each input. With a `cursor`, all that is known of its input stands under the table."""
    if not (verdict := report.verdict):
        return [lead(report) if report.conclusion else page.muted(absence(report, "verdict"))]
    order = verdict_order(report)
    judged = [verdict[name] for name in order]
    columns = [
        Column("Input", "name", [f"└ {name}" if verdict[name].follows else name for name in order], least=16),
        role_column(report, order, "Role"),
        Column("Stable", "number", ["" if each.stability is None else f"{each.stability:.0%}" for each in judged]),
        Column("p", "number", [p_value(each.p) for each in judged]),
        Column("Adds", "bar", page.bar_cells([*map(_adds, judged)], [each.effect for each in judged]), most=26),
        Column("Reason", "reason", [each.reason for each in judged]),
    ]
    key = _KEY.format(", on a log scale" * bool(report.conclusion and report.conclusion.logarithmic))
    if cursor is None:
        first = min(max(max(map(order.index, report.drivers), default=0) + 5, 8), 40)
        more = _MORE_KEY + _TWIN_KEY * any(each.interchangeable for each in judged)
        return [role_tally(report), Table(columns, [key, more], first=first, is_whole=True)]
    wordiest = [*report.drivers, max(verdict, key=lambda name: len(name + verdict[name].reason))]
    longest = max((_all_said(report, name) for name in [*wordiest, order[cursor]]), key=len)
    return [role_tally(report), Table(columns, [key], cursor), page.Selected(_all_said(report, order[cursor]), longest)]


def _adds(judgement: Judgement) -> str:
    """What a driver adds, or the most that another input could."""
    if judgement.bound is not None:
        return f"<{percent(max(100 * judgement.bound, 0.1), int(judgement.bound < 0.0995))}"
    return small_percent(judgement.effect) if judgement.role == "driver" else ""


def _all_said(report: Report, name: str) -> str:
    judgement = (report.verdict or {})[name]
    if effect := (report.effects or {}).get(name):
        aspect, shown = leading(effect)
        return f"{sentence(report, name, shown, aspect)} {judgement.reason}"
    slope = f" With the model's inputs held, {slope_phrase(report, judgement.slope)}." if judgement.slope else ""
    return f"{name}: {judgement.reason}{slope}"


def subset_changes(subsets: list[Subset]) -> list[str]:
    """How each subset differs from the one before it: `+ x4`, or `+ x4, x9; − x1`."""
    changes = []
    for before, subset in zip([[], *(subset.inputs for subset in subsets)], subsets, strict=False):
        gained = [name for name in subset.inputs if name not in before]
        lost = [name for name in before if name not in subset.inputs]
        parts = ((sign, group) for sign, group in (("+", gained), ("−", lost)) if group)
        changes.append("; ".join(f"{sign} {as_many_as_fit(group, 80)}" for sign, group in parts))
    return changes


def subset_blocks(report: Report) -> Blocks:
    """How few are enough: the error on unseen rows of the best subset of each size."""
    subsets, enough = report.subsets, report.enough
    if not subsets:
        nothing = "No set of the inputs was found to predict the target."
        return [page.muted(nothing if report.conclusion else absence(report, "verdict"))]
    sizes, errors = [len(subset.inputs) for subset in subsets], [subset.rmse for subset in subsets]
    series, said = [Series(sizes, errors, "linked")], list[Block]()
    if enough:
        size = len(enough.inputs)
        series.append(Series([size], [enough.rmse], "points", "success", "enough"))
        before = f"{count(size, 'input')} {'is' if size == 1 else 'are'} enough, at an RMSE of {number(enough.rmse)}: "
        said.append(Names(enough.inputs, before, lines=2))
    if relevant := set((report.conclusion and report.conclusion.relevant) or ()).difference(report.drivers):
        before = f"{'Also related' if report.drivers else 'Related'} to {report.data.target}: "
        said.append(Names([name for name in verdict_order(report) if name in relevant], before))
    # The fall comes in the first few inputs, which a long even axis would squeeze.
    plot = Plot(series, Axis("Inputs used", log=max(sizes) > 20, whole=True), Axis("RMSE on unseen rows"))
    columns = [
        Column("Inputs", "number", [*map(str, sizes)]),
        Column("RMSE", "number", aligned(errors)),
        Column("Change", "word", subset_changes(subsets), least=10),
    ]
    table = Table(columns, marked=subsets.index(enough) if enough else None)
    return [page.Group(said), page.Row([page.Figure("The best subset of each size", plot), table])]

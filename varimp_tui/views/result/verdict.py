"""The verdict: each input's role and reason, and how few inputs are enough."""

from rich.text import Text

from varimp_tui.core.results.report import Report
from varimp_tui.core.results.verdict import Judgement, Subset
from varimp_tui.core.text import count, visible
from varimp_tui.views.charts.plots import Axis, Plot, Series
from varimp_tui.views.charts.terminal import HEIGHT, chart, chart_with_table
from varimp_tui.views.layout.figures import aligned, number, p_value, percent
from varimp_tui.views.layout.lines import (
    Lines,
    View,
    as_many_as_fit,
    cut,
    flow,
    less,
    message,
    remainder,
    shorten,
    stack,
    window,
    wrap,
)
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import Column, bars, names, numbers, table, words
from varimp_tui.views.result.answer import lead, small_percent
from varimp_tui.views.result.effects import leading, sentence, slope_phrase
from varimp_tui.views.result.roles import by_role, role_cells, role_count, role_text
from varimp_tui.views.result.status import absence

# With this many cells the reasons fit beside the figures.
_WIDE = 130
_KEY = (
    "Stable: how often it is chosen with some rows left out. p: how often chance gives such evidence. "
    "Adds: how much less is explained without it."
)


def verdict_order(report: Report) -> list[str]:
    """Each driver with its stand-ins under it, twins first; and then the other inputs."""
    verdict, ranked = report.verdict or {}, [name for members in by_role(report).values() for name in members]
    under: dict[str | None, list[str]] = {}
    for name in sorted(ranked, key=lambda name: not verdict[name].interchangeable):
        under.setdefault(verdict[name].follows, []).append(name)
    grouped = [name for driver in report.drivers for name in (driver, *under.get(driver, ()))]
    return list(dict.fromkeys([*grouped, *ranked]))


def verdict_figures(judgement: Judgement) -> tuple[str, str]:
    """What a driver adds, or the most that another input could; and its stability."""
    adds = small_percent(judgement.effect) if judgement.role == "driver" else ""
    if judgement.bound is not None:
        adds = f"<{percent(max(100 * judgement.bound, 0.1), int(judgement.bound < 0.0995))}"
    return adds, "" if judgement.stability is None else f"{judgement.stability:.0%}"


def relevant_sentence(report: Report, room: int) -> str:
    """The all-relevant set, if it holds more than the drivers."""
    relevant = set((report.conclusion and report.conclusion.relevant) or ()).difference(report.drivers)
    if not relevant:
        return ""
    others = as_many_as_fit([name for name in verdict_order(report) if name in relevant], room)
    return f"{'Also related' if report.drivers else 'Related'} to {visible(report.data.target)}: {others}."


def verdict_view(report: Report, look: Look, cursor: int | None = None) -> View:
    """A row for each input. The reason is spelt out for the row at `cursor`, else for every row."""
    order = verdict_order(report)
    if not order and not report.conclusion:
        return message(absence(report, "verdict"), look)

    def draw(width: int, height: int | None) -> Lines:
        head = _headline(report, width, look)
        if not order:
            return head
        if cursor is None:
            return stack(
                head, _explained(report, order[:height], width, look), wrap(Text(_KEY, look.palette.muted), width)
            )
        reason = _reason(report, order[cursor], width)
        gap = [Text()] * (height is None or height >= 18)
        if height is not None:
            # The table keeps its size and place as the cursor moves between short and long reasons.
            kept = 3 if gap and width < _WIDE else 2
            reason = [*cut(reason, kept, width), Text(), Text()][:kept]
            head = cut(head, max(2, height // 3), width)
            if len(head) + len(order) + len(reason) + 3 <= height:
                gap = [Text()]
        key = cut(wrap(Text(_KEY, look.palette.muted), width), 1 + (width < _WIDE), width) if gap else []
        shown = window(len(order), less(height, head, reason, 2, gap, key), cursor)
        rows = order[shown.start : shown.stop]
        judged = [(report.verdict or {})[name] for name in rows]
        columns = _columns(report, rows, look)
        if width >= _WIDE:
            columns += [words("Reason", [Text(visible(each.reason), look.palette.muted) for each in judged], least=60)]
        body = table(columns, width, look, cursor - shown.start)
        return stack(head, [*body, *remainder(len(order), shown, look), *key, *gap, *reason])

    return View(look, draw)


def _columns(report: Report, rows: list[str], look: Look) -> list[Column]:
    verdict = report.verdict or {}
    top = max((judgement.effect for judgement in verdict.values() if judgement.effect > 0), default=0.0)
    figures = [verdict_figures(verdict[name]) for name in rows]
    effects, shares = [verdict[name].effect for name in rows], [adds for adds, _ in figures]
    return [
        names("Input", [f"└ {name}" if verdict[name].follows else name for name in rows], least=16),
        words("Role", role_cells(report, rows, look)),
        numbers("Stable", [stability for _, stability in figures]),
        numbers("p", [p_value(verdict[name].p) for name in rows]),
        bars("Adds", effects, shares, look.palette.primary, top, 26),
    ]


def _explained(report: Report, rows: list[str], width: int, look: Look) -> Lines:
    """The table with every reason in full: beside its row if there is room, else under it."""
    head, *lines = table(_columns(report, rows, look), width, look)
    beside = width - head.cell_len >= 40
    explained = [Text.assemble(head, ("  Reason" * beside, look.palette.muted))]
    for name, line in zip(rows, lines, strict=True):
        reason = Text(visible((report.verdict or {})[name].reason), look.palette.muted)
        explained += wrap(reason, width, line + "  ") if beside else [line, *wrap(reason, width, Text("    "))]
    return explained


def _headline(report: Report, width: int, look: Look) -> Lines:
    """How many inputs have each role."""
    tally = [role_text(name, look, role_count(name, len(members))) for name, members in by_role(report).items()]
    return flow(tally, width) if tally else wrap(Text(visible(lead(report))), width)


def _reason(report: Report, name: str, width: int) -> Lines:
    judgement = (report.verdict or {})[name]
    if effect := (report.effects or {}).get(name):
        aspect, shown = leading(effect)
        said = Text(visible(f"{sentence(report, name, shown, aspect)} {judgement.reason}"))
        said.stylize("bold", 0, len(visible(name)))
        return wrap(said, width)
    reason = judgement.reason + (
        f" With the model's inputs held, {slope_phrase(report, judgement.slope)}." if judgement.slope else ""
    )
    return wrap(Text.assemble((shorten(name, width // 2), "bold"), "  ", visible(reason)), width)


def subset_changes(subsets: list[Subset]) -> list[str]:
    """How each subset differs from the one before it: `+ x4`, or `+ x4, x9; − x1`."""
    changes = []
    for before, subset in zip([[], *(subset.inputs for subset in subsets)], subsets, strict=False):
        gained = [name for name in subset.inputs if name not in before]
        lost = [name for name in before if name not in subset.inputs]
        parts = ((sign, group) for sign, group in (("+", gained), ("−", lost)) if group)
        changes.append("; ".join(f"{sign} {as_many_as_fit(group, 80)}" for sign, group in parts))
    return changes


def subsets_plot(report: Report) -> Plot:
    subsets = report.subsets or []
    sizes = [len(subset.inputs) for subset in subsets]
    series = [Series(sizes, [subset.rmse for subset in subsets], "linked")]
    if enough := report.enough:
        series.append(Series([len(enough.inputs)], [enough.rmse], "points", "success", "enough"))
    # The fall comes in the first few inputs, which a long even axis would squeeze.
    stretched = max(sizes, default=0) > 20
    return Plot(series, Axis("Inputs used", log=stretched, whole=True), Axis("Held-out RMSE"))


def subsets_view(report: Report, look: Look) -> View:
    """How few are enough: held-out error against the best subset of each size."""
    subsets, enough = report.subsets, report.enough
    if not subsets:
        nothing = "The verdict found no subset of the inputs that predicts the target."
        return message(nothing if report.conclusion else absence(report, "verdict"), look)
    at = subsets.index(enough) if enough else None
    errors, changes = aligned([subset.rmse for subset in subsets]), subset_changes(subsets)

    def draw(width: int, height: int | None) -> Lines:
        head = []
        if enough:
            size = len(enough.inputs)
            said = (
                f"{count(size, 'input')} {'is' if size == 1 else 'are'} enough, at an RMSE of {number(enough.rmse)}: "
            )
            head = wrap(Text.assemble((said, "bold"), as_many_as_fit(enough.inputs, 2 * width - 60)), width)
        if relevant := relevant_sentence(report, max(width - 45, 20)):
            head += wrap(Text(relevant, look.palette.muted), width)

        def listed(width: int, height: int | None) -> Lines:
            shown = window(len(subsets), less(height or HEIGHT, 1), at)
            columns = [
                numbers("Inputs", [str(len(subsets[index].inputs)) for index in shown]),
                numbers("RMSE", [errors[index] for index in shown]),
                words("Change", [changes[index] for index in shown], least=10),
            ]
            rows = table(columns, width, look, None if at is None else at - shown.start)
            return rows + remainder(len(subsets), shown, look)

        both = chart_with_table(chart(subsets_plot(report), look), View(look, listed), look)
        return stack(head, both.lines(width, less(height, head, bool(head))))

    return View(look, draw)

"""A study of several targets: a line for each run, and a table of inputs against targets."""

from pathlib import PurePath

from rich.text import Text

from varimp_tui.core.results.study import Standing, StudyReport
from varimp_tui.core.results.verdict import ROLES
from varimp_tui.views.layout.figures import percent, r_squared_column
from varimp_tui.views.layout.lines import Lines, flow, remainder, shorten_all
from varimp_tui.views.layout.look import Look
from varimp_tui.views.layout.tables import GAP, names, numbers, table, words
from varimp_tui.views.page.terminal_table import cell_text
from varimp_tui.views.result.roles import role_cell

_MOST_INPUTS = 30
_NAME_WIDTH, _CELL_WIDTH = 20, 14


def targets_blocks(report: StudyReport, width: int, look: Look) -> list[Lines]:
    cells, standings = [cell for cell in report.cells if cell.run], report.inputs or {}
    targets = [cell.target or "" for cell in cells]
    models = list(dict.fromkeys(model for cell in cells for model in cell.r2))[:2]
    fits = [
        numbers(f"{model} R²", r_squared_column([cell.r2.get(model, float("nan")) for cell in cells]), optional=at > 0)
        for at, model in enumerate(models)
    ]
    found = [", ".join(cell.drivers or []) or cell.outcome or "" for cell in cells]
    ids = words("run", [PurePath(cell.run or "").name for cell in cells])
    runs = table([names("Target", targets), ids, *fits, *[words("drivers", found, least=12)] * any(found)], width, look)

    order = sorted(standings, key=lambda name: max(map(_weight, standings[name].values())), reverse=True)
    shown, across, grids = order[:_MOST_INPUTS], max(1, (width - _NAME_WIDTH) // (_CELL_WIDTH + GAP)), []
    titles = shorten_all(targets, _CELL_WIDTH)
    for first in range(0, len(targets), across):
        columns = [
            words(title, [_cell(standings[name].get(target), look) for name in shown])
            for target, title in list(zip(targets, titles, strict=True))[first : first + across]
        ]
        grids.append(
            table([names("Input", shown), *columns], width, look) + remainder(len(order), range(len(shown)), look)
        )

    roles = {standing.role for by_target in standings.values() for standing in by_target.values()}
    meaning = (
        "A figure is the R² that it adds to the other drivers."
        if any(roles)
        else "Each input's share of the importance."
    )
    key = flow(
        [*(cell_text(role_cell(role), look) for role in ROLES if role in roles), Text(meaning, look.palette.muted)],
        width,
    )
    return [runs, *grids, key, [Text("See one run with: varimp show RUN", look.palette.muted)]]


def _weight(standing: Standing) -> tuple[float, float]:
    return (standing.effect or 0.0) if standing.role == "driver" else -1.0, standing.share


def _cell(standing: Standing | None, look: Look) -> Text:
    if standing is None:
        return Text()
    if standing.role is None:
        return Text(percent(standing.share).rjust(6))
    adds = percent(100 * (standing.effect or 0.0)) if standing.role == "driver" else ""
    return cell_text(role_cell(standing.role, adds), look)

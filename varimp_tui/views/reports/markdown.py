"""The report in Markdown: everything but its charts."""

import re

from varimp_tui.core.results.report import Report
from varimp_tui.core.text import visible
from varimp_tui.views.layout.figures import sparkline
from varimp_tui.views.page import blocks as page
from varimp_tui.views.reports.wording import in_report
from varimp_tui.views.result.answer_page import answer_blocks
from varimp_tui.views.result.details import sections
from varimp_tui.views.result.status import report_facts

# An underscore inside a word marks nothing, and is left alone so that the source stays readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|:(?=//)|(?<=www)\.")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def to_markdown(report: Report) -> str:
    parts = [f"# What drives {escaped(report.data.target)}", escaped(" · ".join(report_facts(report)))]
    parts += [*_all(answer_blocks(report, in_report, explains=True)), "# Appendix", *_all(sections(report))]
    return "\n\n".join(parts) + "\n"


def escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", visible(text).strip()))


def _all(blocks: page.Blocks) -> list[str]:
    return [part for block in blocks for part in _parts(block) if part]


def _parts(block: page.Block) -> list[str]:
    match block:
        case str():
            return [escaped(block)]
        case page.Paragraph(text, tone):
            return [{"strong": "**{}**", "warning": "> {}"}.get(tone, "{}").format(escaped(text)) * bool(text)]
        case page.Heading(text, aside):
            return [f"### {escaped(text)}", escaped(aside)]
        case page.Names():
            return [escaped(block.text)]
        case page.Bullets(items):
            return ["\n".join(f"- {escaped(item.text)}" for item in items)]
        case page.Code(text):
            return [_fenced(text)]
        case page.Key(cells):
            return [escaped(" · ".join(cell.text for cell in cells))]
        case page.Formula(equations, constants, remarks):
            shown = (page.Group([page.Code(f"{one.target} = {one.formula}"), *one.notes]) for one in equations)
            return _all([*shown, constants, " ".join(remarks or ())])
        case page.Table():
            first, rest = block.folded()
            return [_table(first), *_all([*block.notes, rest])] if block.size else []
        case page.Figure():
            return [escaped(block.finding)]
        case page.Row() | page.Group():
            return _all(block.blocks)
        case page.Labelled(label, blocks):
            if (inside := _all(blocks)) and label:
                between = "\n\n" if isinstance(blocks[0], page.Bullets | page.Formula) else " "
                inside[0] = f"**{label}.**{between}{inside[0]}"
            return inside
        case page.Folded(title, blocks) | page.Section(title, blocks):
            inside = _all(blocks)
            return inside and [f"{'##' if isinstance(block, page.Section) else '###'} {escaped(title)}", *inside]
        case page.Selected():
            return _parts(block.block)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{visible(text)}\n{fence}"


def _table(table: page.Table) -> str:
    rows = [[escaped(column.title) for column in table.columns]]
    right = [column.kind in ("number", "bar") for column in table.columns]
    for index, row in enumerate(table.rows()):
        texts = (f"{sparkline(cell.curve)} {cell.text}".strip() for cell in row)
        cells = [text if is_figure else escaped(text) for text, is_figure in zip(texts, right, strict=True)]
        rows.append([f"**{cell}**" if cell and index == table.marked else cell for cell in cells])
    widths = [min(40, max(3, *map(len, column))) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * (width - 1) + "-:"[flush] for width, flush in zip(widths, right, strict=True)])
    padded = (
        (
            cell.rjust(width) if flush else cell.ljust(width)
            for cell, width, flush in zip(row, widths, right, strict=True)
        )
        for row in rows
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)

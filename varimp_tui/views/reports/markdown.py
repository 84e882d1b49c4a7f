"""The report in Markdown: everything but its charts."""

import re

from varimp_tui.core.results.report import Report
from varimp_tui.core.text import visible
from varimp_tui.views.reports.answer import answer_blocks
from varimp_tui.views.reports.blocks import Block, Bullets, Code, Equation, Folded, Labelled, Row, Sheet
from varimp_tui.views.reports.contents import sections
from varimp_tui.views.reports.wording import in_report
from varimp_tui.views.result.answer import lead
from varimp_tui.views.result.status import report_facts, unfinished

# An underscore inside a word marks nothing, and is left alone so that the source stays readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|:(?=//)|(?<=www)\.")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def to_markdown(report: Report) -> str:
    parts = [f"# What drives {escaped(report.data.target)}", escaped(" · ".join(report_facts(report)))]
    parts += [f"**{escaped(lead(report))}**"] * bool(lead(report))
    parts += [f"> {escaped(in_report(sentence))}" for sentence in unfinished(report)]
    parts += [*_parts(Row(answer_blocks(report, in_report))), "# Appendix"]
    for section in sections(report):
        parts += [f"## {section.title}", *_parts(Row(section.blocks))]
    return "\n\n".join(parts) + "\n"


def escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", visible(text).strip()))


def _parts(block: Block) -> list[str]:
    match block:
        case str():
            return [escaped(block)]
        case Sheet() if block.rows:
            return [_table(block), *filter(None, [escaped(block.note)])]
        case Equation():
            return [_fenced(f"{block.target} = {block.formula}")]
        case Code():
            return [_fenced(block.text)]
        case Bullets():
            return ["\n".join(f"- {escaped(item)}" for item in block.items)]
        case Row():
            return [part for inner in block.blocks for part in _parts(inner)]
        case Labelled() if isinstance(block.blocks[0], str):
            first, *rest = _parts(Row(block.blocks))
            return [f"**{block.label}.** {first}", *rest]
        case Labelled():
            return [f"**{block.label}.**", *_parts(Row(block.blocks))]
        case Folded() if inside := _parts(Row(block.blocks)):
            return [f"### {escaped(block.title)}", *inside]
    return []


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{visible(text)}\n{fence}"


def _table(sheet: Sheet) -> str:
    rows = [[escaped(head) for head in sheet.heads]]
    for index, row in enumerate(sheet.rows):
        cells = [cell.text if cell.kind == "number" else escaped(cell.text) for cell in row]
        rows.append([f"**{cell}**" if cell and index == sheet.marked else cell for cell in cells])
    right = [cell.kind == "number" for cell in sheet.rows[0]]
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

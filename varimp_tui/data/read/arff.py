"""Weka's ARFF: a list of attributes, then comma-separated rows."""

import re

from varimp_tui.core.errors import DataError
from varimp_tui.core.settings.data import ReadingSettings
from varimp_tui.data.read.cells import Cells, unique_names
from varimp_tui.data.read.csv import read_rows
from varimp_tui.data.read.dialect import Dialect
from varimp_tui.data.read.header import Layout
from varimp_tui.data.read.text import TextFile

_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:'((?:\\.|[^'])*)'|"([^"]*)"|([^\s{]+))\s*(.*)""")


def is_arff(text: TextFile) -> bool:
    return re.match(r"(?i)(?:\s|%.*\n)*+@relation\b", text.head) is not None


def read_arff(text: TextFile, settings: ReadingSettings) -> Cells:
    attributes = _attributes(text)
    if re.match(r"(?:\s|%.*\n)*+\{", text.head):
        raise DataError("sparse ARFF cannot be read. Save it from Weka in the dense form, or as CSV.")
    notes: list[str] = []
    names = unique_names([name for name, _ in attributes], notes)
    quote = '"' if re.search(r'(?m)(^|,)\s*"', text.head) else "'"
    separator = "," if "," in text.head or len(names) == 1 else " "
    dialect = Dialect(separator, quote, escape="\\", comment="%")
    layout = Layout(names, text.line - 1, names, notes)
    cells = read_rows(text, dialect, layout, settings.model_copy(update={"skip_footer": settings.skip_footer or 0}))
    cells.declared = {name: () for name, (_, kind) in zip(names, attributes, strict=True) if kind.startswith("{")}
    return cells


def _attributes(text: TextFile) -> list[tuple[str, str]]:
    """Each attribute's name and type. Leaves `text` at the first row."""
    attributes = []
    while text.head:
        lines = text.head.split("\n")[:-1]
        for passed, line in enumerate(lines, 1):
            if match := _ATTRIBUTE.match(line):
                attributes.append(((match[1] or match[2] or match[3] or "").replace("\\'", "'"), match[4]))
            elif attributes and line.strip().lower().startswith("@data"):
                text.skip(passed)
                return attributes
        text.skip(len(lines))
    raise DataError("this ARFF file has no @data line below its attributes. It may be cut short.")

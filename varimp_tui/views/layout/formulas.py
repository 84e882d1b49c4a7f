"""The text of a formula, with its variables in colour and its lines broken between terms."""

import re
from itertools import pairwise

from rich.text import Text

from varimp_tui.views.layout.lines import Lines, flow, wrap
from varimp_tui.views.layout.look import Look

_QUOTED = r'`(?:[^`]|``)*`|"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf"{_QUOTED}|\d[\d.]*(?:e[-+]?\d+)?|\w+\(?")
_STRUCTURE = re.compile(rf"{_QUOTED}|[()]| (?=[-+] )")
_OPERATOR = re.compile(rf"{_QUOTED}|\*\*|([*/]|(?<= )[-+] )")


def terms_of(formula: str) -> list[str]:
    """The text cut before each + or − that is in no brackets."""
    depth, cuts = 0, [-1]
    for sign in _STRUCTURE.finditer(formula):
        depth += (sign[0] == "(") - (sign[0] == ")")
        if sign[0] == " " and not depth:
            cuts.append(sign.start())
    return [formula[start + 1 : stop] for start, stop in pairwise([*cuts, len(formula)])]


def formula_text(formula: str, look: Look) -> Text:
    text = Text(formula)
    for token in _TOKEN.finditer(formula):
        if not token[0][0].isdigit() and token[0][0] != '"' and token[0][-1] != "(":
            text.stylize(look.palette.secondary, *token.span())
    return text


def broken(lead: str, formula: str, width: int, look: Look) -> Lines:
    """Before a + or − where it can be."""
    first_term, *others = (formula_text(term, look) for term in terms_of(formula))
    terms = [Text.assemble(lead, first_term), *others]
    first, *rest = (line for joined in flow(terms, width - 2, " ") for line in _by_factors(joined, width - 2))
    return [first, *(Text.assemble("  ", line) for line in rest)]


def _by_factors(term: Text, width: int) -> Lines:
    """A term that is longer than a line breaks before an operator, and never within `**`."""
    cuts = [sign.start() for sign in _OPERATOR.finditer(term.plain) if sign[1]]
    lines = [line for joined in flow(term.divide(cuts), width, "") for line in wrap(joined, width)]
    for line in lines:
        line.rstrip()
    return lines


def between_values(sentence: str, width: int, indent: str = "") -> Lines:
    """Broken after a number's comma, so that each value stays with its name and its error."""
    room = width - len(indent)
    joined = flow(map(Text, re.split(r"(?<=\d,) ", sentence)), room, " ") if sentence else []
    return [Text.assemble(indent, line) for each in joined for line in wrap(each, room)]

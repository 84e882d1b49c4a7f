"""A formula as LaTeX mathematics."""

import re
import unicodedata
from collections.abc import Mapping
from functools import reduce

from varimp_tui.core.text import visible
from varimp_tui.syntax.operators import OPERATORS, Binding
from varimp_tui.syntax.printing import Piece, bracketed, lag_text, number_text, signed
from varimp_tui.syntax.tree import Apply, Constant, Expression, Leaf, Level, fold

_ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "#$%&_{}"},
        **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    }
)
# Each Greek letter, and the Latin capital that stands for its own where LaTeX has no command for that.
_GREEK = {
    "alpha": "A", "beta": "B", "gamma": "", "delta": "", "epsilon": "E", "zeta": "Z", "eta": "H", "theta": "",
    "iota": "I", "kappa": "K", "lambda": "", "mu": "M", "nu": "N", "xi": "", "omicron": "O", "pi": "", "rho": "P",
    "sigma": "", "tau": "T", "upsilon": "", "phi": "", "chi": "X", "psi": "", "omega": "",
}  # fmt: skip
_SYMBOLS = {
    "°": r"{}^\circ", "±": r"\pm", "×": r"\times", "·": r"\cdot", "−": "-", "≤": r"\leq", "≥": r"\geq",
    "≈": r"\approx", "∞": r"\infty", "∆": r"\Delta", "∂": r"\partial", "→": r"\rightarrow", "ς": r"\varsigma",
    "′": "'", "⁄": "/", "–": r"\textrm{--}", "—": r"\textrm{---}", "’": r"\textrm{'}", "€": r"\textrm{EUR}",
    "£": r"\mathsterling",
}  # fmt: skip
_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_in_brackets = r"\left({}\right)".format


def to_latex(tree: Expression) -> str:
    return fold(tree, _leaf, _branch).text


def odds_to_latex(trees: Mapping[str, Expression]) -> str:
    """A line for each class's log-odds."""
    lines = [rf"\operatorname{{logit}} P({_words(label)}) &= {to_latex(tree)}" for label, tree in trees.items()]
    return "\n".join([r"\begin{aligned}", " \\\\\n".join(lines), r"\end{aligned}"])


def _words(text: str) -> str:
    return rf"\textrm{{{''.join(map(_character, unicodedata.normalize('NFC', visible(text))))}}}"


def _character(character: str) -> str:
    """In ASCII that pdfLaTeX takes with no package. What it has no glyph for is spelt as its code point."""
    if character.isascii():
        return character.translate(_ESCAPES)
    if character in _LETTERS:
        return rf"\{_LETTERS[character]}{{}}"
    if symbol := _SYMBOLS.get(character) or _greek(unicodedata.normalize("NFKC", character)):
        return rf"\ensuremath{{{symbol}}}"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and base.isascii() and all(mark in _ACCENTS for mark in marks):
        return reduce(lambda inner, mark: rf"\{_ACCENTS[mark]}{{{inner}}}", marks, base)
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        spelt = "".join(map(_character, plain))
        height = {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).partition(" ")[0])
        return rf"\ensuremath{{{{}}{height}{{\textrm{{{spelt}}}}}}}" if height else spelt
    return f"[U+{ord(character):04X}]"


def _greek(character: str) -> str:
    found = len(character) == 1 and re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    if not found or (name := found[2].lower().replace("lamda", "lambda")) not in _GREEK:
        return ""
    if found[1] == "SMALL":
        return "o" if name == "omicron" else f"\\{name}"
    return rf"\mathrm{{{_GREEK[name]}}}" if _GREEK[name] else f"\\{name.capitalize()}"


def _name(name: str) -> str:
    if short := re.fullmatch("([A-Za-z])([0-9]*)", name):
        return f"{short[1]}_{{{short[2]}}}" if short[2] else name
    return _words(name)


def _leaf(leaf: Leaf) -> Piece:
    if isinstance(leaf, Constant):
        mantissa, _, exponent = number_text(leaf.value).partition("e")
        return Piece(rf"{mantissa} \times 10^{{{exponent}}}", Binding.PRODUCT) if exponent else signed(mantissa)
    if isinstance(leaf, Level):
        return Piece(rf"\left[{_name(leaf.name)} = {_words(leaf.level)}\right]")
    return Piece(lag_text(_name(leaf.name), leaf.delay, r"\operatorname{lag}"))


def _branch(node: Apply, operands: list[Piece]) -> Piece:
    operator = OPERATORS[node.operator]
    texts = [operand.text for operand in operands]
    if operator.name == "div":
        # The bar groups both sides, and the fraction needs brackets only as the base of a power.
        return Piece(operator.latex % tuple(texts), Binding.POWER)
    if operator.symbol:
        wrapped = bracketed(operator, operands, _in_brackets)
        texts = [wrapped[0], texts[1]] if operator.name == "pow" else wrapped
    return Piece(operator.latex % tuple(texts), operator.binding)

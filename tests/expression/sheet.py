"""Enough of a spreadsheet to work out an exported formula. An error is NaN, and an empty cell None."""

import ast
import datetime
import math
import operator
import re

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Gt: operator.gt,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def _text(value):
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


_FUNCTIONS = {
    "AND": lambda *tests: all(tests),
    "OR": lambda *tests: any(tests),
    "NA": lambda: math.nan,
    "EXP": math.exp,
    "MIN": min,
    "INT": math.floor,
    "MOD": operator.mod,
    "ROUND": round,
    "CHAR": chr,
    "DATE": lambda *parts: (datetime.date(*map(int, parts)) - datetime.date(1899, 12, 30)).days,
    "ISNUMBER": lambda value: type(value) in (int, float),
    "ISLOGICAL": lambda value: isinstance(value, bool),
    "EXACT": lambda a, b: _text(a) == _text(b),
}


def worked_out(formula, cells):
    def value(node):
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return cells[ord(node.id[0]) - ord("A")]
            case ast.UnaryOp():
                return -value(node.operand)
            case ast.BinOp(op=ast.BitAnd()):
                return _text(value(node.left)) + _text(value(node.right))
            case ast.BinOp():
                return _OPERATORS[type(node.op)](value(node.left) or 0, value(node.right) or 0)
            case ast.Compare():
                return _OPERATORS[type(node.ops[0])](value(node.left), value(node.comparators[0]))
            case ast.Call(func=ast.Name(id="IF")):
                return value(node.args[1 if value(node.args[0]) else 2])
        return _FUNCTIONS[node.func.id](*map(value, node.args))

    def in_python(token):
        return {"=": "==", "<>": "!="}.get(token[0]) or repr(token[0][1:-1].replace('""', '"'))

    return value(ast.parse(re.sub('"(?:[^"]|"")*"|=|<>', in_python, formula[1:]), mode="eval").body)

"""Random formulas, and tables to try them on."""

import numpy as np
from hypothesis import strategies as st

from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.expression.evaluation import columns_of
from varimp_tui.syntax.operators import OPERATORS
from varimp_tui.syntax.tree import Constant, Level, Variable, apply

AWKWARD_NAMES = [
    *["N", "E", "I", "pi", "lambda", "exec", "np", "sin", "result", "level", "NAN", "1e5", "ﬁ", "x²", "温度"],
    *[
        "flow rate",
        "flow_rate",
        "yield_%",
        "T [°C]",
        "=1+1",
        "a`b",
        '"""',
        "*/",
        "??/",
        "a\\",
        "a\nb",
        "\x1b[2J",
        "{x}",
    ],
]
names = st.sampled_from(AWKWARD_NAMES) | st.text(min_size=1, max_size=6)
plain_constants = st.sampled_from([0, 1, -1, 2, -2, 3, 0.5, -0.5, 0.1, 1.5, 10, 0.7310585786300049]).map(float)
plain_leaves = st.sampled_from("xxyz").map(Variable) | plain_constants.map(Constant)
any_leaves = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False).map(Constant),
    plain_constants.map(Constant),
    names.map(Variable),
    st.builds(Level, names, names),
)


def trees(leaves=plain_leaves, most=10, without=()):
    def branches(children):
        unary, binary = (
            [name for name, op in OPERATORS.items() if op.arity == arity and name not in without] for arity in (1, 2)
        )
        pair = st.builds(apply, st.sampled_from(binary), children, children)
        return st.one_of(pair, st.builds(apply, st.sampled_from(unary), children))

    return st.recursive(leaves, branches, max_leaves=most)


def random_tree(random, nodes):
    """Mostly arithmetic on few leaves, so that like terms and powers meet often."""
    if nodes <= 1:
        constant = Constant(float(random.choice([0, 1, -1, 2, -2, 3, 0.5, -0.5, 0.1, 4, 0.7310585786300049])))
        return Variable(random.choice("xxyz")) if random.random() < 0.65 else constant
    name = random.choice([*OPERATORS, *["add", "sub", "mul", "mul", "div"] * 4, *["neg", "sqrt", "exp", "abs", "pow"]])
    if OPERATORS[name].arity == 1:
        return apply(name, random_tree(random, nodes - 1))
    if name == "pow" and random.random() < 0.8:
        return apply(name, random_tree(random, nodes - 2), Constant(random.choice([2.0, 3.0, -1.0, -2.0, 0.5, 1.5])))
    left = random.randint(1, max(1, nodes - 2))
    return apply(name, random_tree(random, left), random_tree(random, nodes - 1 - left))


def points(rows=40):
    """x, y and z; on every other row all three are positive."""
    x = np.random.default_rng(1).uniform(-2, 2, (rows, 3))
    x[::2] = np.abs(x[::2])
    return Dataset.of(x, np.zeros(rows), ["x", "y", "z"])


def columns(tree, data):
    return columns_of(tree, data.x, data.inputs)


def mixed_table():
    """y = 2*dose + 5*(sex == "M") + grade."""
    random = np.random.default_rng(2)
    x = np.asfortranarray(np.c_[random.random(60), random.integers(0, 2, 60), random.integers(0, 3, 60)])
    inputs = (Input("dose"), Input("sex", "category", ("F", "M")), Input("grade", "ordinal", ("low", "mid", "high")))
    return Dataset(x, x @ [2, 5, 1], inputs)

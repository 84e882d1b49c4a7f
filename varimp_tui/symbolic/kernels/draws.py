"""Random numbers, random nodes and random new material."""

import math

import numpy as np

from varimp_tui.core.jit import compact_step
from varimp_tui.symbolic.kernels.edits import add, graft, mixed
from varimp_tui.symbolic.kernels.layout import (
    ABS,
    ARCCOS,
    ARCSIN,
    COS,
    EXP,
    FITTED,
    FIXED,
    GROUP,
    LOG,
    SIN,
    SIZED,
    SPREAD,
    TERM,
    URN,
    Genome,
    Rules,
)

# The kinds of node that `pick` finds. A call is a function or a group; a sum is a call or the root.
TERMS, FACTORS, COLUMNS, CALLS, SUMS, INNER_TERMS = range(6)
_EXPONENTS = np.array([1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0, -1.0, 2.0, 2.0, -2.0, 0.5])
_GROUP_EXPONENTS = np.array([1.0, 1.0, -1.0, -1.0, -1.0, 2.0, 2.0, -2.0, 0.5, -0.5])


@compact_step
def uniform(rules: Rules) -> float:
    rules.stream += np.uint64(0x9E3779B97F4A7C15)
    return np.int64(mixed(rules.stream) >> np.uint64(11)) * 2.0**-53


@compact_step
def below(rules: Rules, limit: int) -> int:
    return int(uniform(rules) * limit)


@compact_step
def sign(rules: Rules) -> float:
    return 1.0 if uniform(rules) < 0.5 else -1.0


@compact_step
def pick(genome: Genome, kind: int, rules: Rules) -> int:
    """A random node of this kind, or 0, which is the root, if there is none. Nodes just added are passed over."""
    start = int(kind != SUMS)
    for _ in range(24):
        node = start + below(rules, genome.span[0] - start)
        code = genome.code[node]
        if node >= genome.span[0]:
            break
        if code == TERM:
            fits = kind == TERMS or (kind == INNER_TERMS and genome.parent[node] != 0)
        else:
            fits = kind == FACTORS or (kind == COLUMNS if code >= 0 else kind in (CALLS, SUMS))
        if fits:
            return node
    return 0


@compact_step
def draw_column(rules: Rules) -> int:
    return rules.urn[below(rules, URN)]


@compact_step
def draw_function(rules: Rules) -> int:
    """GROUP is among them, so there is always one."""
    return rules.functions[below(rules, rules.function_count)]


@compact_step
def draw_exponent(code: int, rules: Rules) -> float:
    """For a factor with this code."""
    if code >= 0:
        return _EXPONENTS[below(rules, len(_EXPONENTS))]
    if code == GROUP or uniform(rules) < 0.25:
        return _GROUP_EXPONENTS[below(rules, len(_GROUP_EXPONENTS))]
    return 1.0


@compact_step
def add_monomial(genome: Genome, term: int, rules: Rules) -> None:
    """Multiply a term by powers of a few columns, most often one."""
    for _ in range(5):
        column = draw_column(rules)
        add(genome, term, column, draw_exponent(column, rules), FIXED)
        if uniform(rules) < 0.55:
            break


@compact_step
def add_call(genome: Genome, term: int, code: int, rules: Rules) -> int:
    """Multiply a term by a function of a new, empty term, and return that.

    The new term comes bare, as in a law, or scaled and shifted to where the function bends.
    """
    call = add(genome, term, code, draw_exponent(code, rules), FIXED)
    inner = add(genome, call, TERM, 1.0, FIXED)
    draw = uniform(rules)
    if code not in (GROUP, ABS) and draw < 0.35:
        genome.value[inner] = sign(rules) if code == EXP else 1.0
        genome.state[inner] = FIXED if draw < 0.25 else FITTED
        return inner
    reach = 8.0 if code in (SIN, COS) else 0.6 if code in (ARCSIN, ARCCOS) else 2.5
    genome.value[inner] = sign(rules) * reach * math.exp(-2.5 * uniform(rules))
    genome.state[inner] = SIZED
    if code in (GROUP, LOG) and draw < 0.85:
        add(genome, call, TERM, 1.0, FITTED)
        genome.value[inner] *= 0.2 if genome.value[inner] < 0.0 else 1.0
    elif code == ABS or draw > 0.7:
        genome.state[inner] = SPREAD
        genome.value[inner] *= 0.5
        add(genome, call, TERM, 2.0 * uniform(rules) - 1.0 + 4.0 * (code == LOG), FITTED)
    return inner


@compact_step
def add_difference(genome: Genome, term: int, exponent: float, rules: Rules) -> None:
    """Multiply a term by a power of the difference, or less often the sum, of two columns or their squares."""
    group = add(genome, term, GROUP, exponent, FIXED)
    power = 2.0 if uniform(rules) < 0.15 else 1.0
    for weight in (1.0, -1.0 if uniform(rules) < 0.7 else 1.0):
        add(genome, add(genome, group, TERM, weight, FIXED), draw_column(rules), power, FIXED)


@compact_step
def add_factor(genome: Genome, term: int, donor: Genome, rules: Rules) -> None:
    """Multiply a term by something new, or by a factor of the donor."""
    draw = uniform(rules)
    if draw < 0.4:
        add_monomial(genome, term, rules)
    elif draw < 0.5:
        add_difference(genome, term, draw_exponent(GROUP, rules), rules)
    elif draw < 0.85:
        inner = add_call(genome, term, draw_function(rules), rules)
        if draw < 0.55:
            add_difference(genome, inner, 1.0, rules)
        if draw < 0.52 or 0.55 <= draw < 0.7:
            add_monomial(genome, inner, rules)
        elif draw >= 0.7:
            add(genome, inner, draw_column(rules), 1.0, FIXED)
    else:
        factor = pick(donor, CALLS if draw < 0.95 else FACTORS, rules)
        if factor:
            graft(genome, term, donor, factor)

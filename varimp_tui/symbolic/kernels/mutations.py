"""Crossover and mutation. Each takes an arranged genome and leaves it to be arranged again."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import compact_step
from varimp_tui.symbolic.kernels.draws import (
    CALLS,
    COLUMNS,
    FACTORS,
    INNER_TERMS,
    SUMS,
    TERMS,
    add_call,
    add_factor,
    add_monomial,
    below,
    draw_column,
    draw_exponent,
    draw_function,
    pick,
    sign,
    uniform,
)
from varimp_tui.symbolic.kernels.edits import add, graft, move_children, rescale
from varimp_tui.symbolic.kernels.evaluation import set_exponent
from varimp_tui.symbolic.kernels.layout import (
    CAPACITY,
    EXP,
    FITTED,
    FIXED,
    GROUP,
    LOG,
    NOWHERE,
    SIZED,
    TERM,
    TRIAL,
    Genome,
    Rules,
)

(
    OFFER, OFFER_VARIANTS, CROSS, MULTIPLY, DROP, REPLACE, CHANGE_COLUMN, SUBSTITUTE, CHANGE_EXPONENT,
    CHANGE_FUNCTION, CHANGE_WEIGHT, WRAP, UNWRAP, GATHER, SHARE, EXPAND, RAISE, RELAX,
) = range(18)  # fmt: skip
_SHARES = {
    OFFER: 16, OFFER_VARIANTS: 8, CROSS: 8, MULTIPLY: 10, DROP: 10, REPLACE: 5, CHANGE_COLUMN: 4, SUBSTITUTE: 2,
    CHANGE_EXPONENT: 7, CHANGE_FUNCTION: 3, CHANGE_WEIGHT: 4, WRAP: 9, UNWRAP: 2, GATHER: 7, EXPAND: 2, RELAX: 4,
    SHARE: 2, RAISE: 2,
}  # fmt: skip
_MOVES = np.repeat(list(_SHARES), list(_SHARES.values()))
_TRIALS = 14


@compact_step
def _bracket(genome: Genome, parent: int) -> int:
    """Put all terms of a sum in brackets, as the one factor of a new term, and return that."""
    outer = add(genome, NOWHERE, TERM, 1.0, FIXED)
    move_children(genome, parent, add(genome, outer, GROUP, 1.0, FIXED), 1.0)
    genome.parent[outer] = parent
    return outer


@compact_step
def _open_sum(genome: Genome, rules: Rules) -> int:
    """A sum to which a term could be added: one that exists, or a new one that changes no value as yet."""
    draw, factor = uniform(rules), pick(genome, FACTORS, rules)
    if draw < 0.55 or factor == 0:
        return 0 if draw < 0.2 else pick(genome, SUMS, rules)
    term = genome.parent[factor]
    if draw < 0.8:
        if uniform(rules) < 0.3:
            term = _bracket(genome, genome.parent[term])
        if draw < 0.62 and draw_function(rules) == EXP:
            return add(genome, term, EXP, 1.0, FIXED)
        group = add(genome, term, GROUP, sign(rules), FIXED)
        add(genome, group, TERM, 1.0, FIXED)
        return group
    # x**p becomes (x + ...)**p or (x**p + ...).
    outer = genome.value[factor] if draw < 0.92 and genome.value[factor] != 0.0 else 1.0
    group = add(genome, term, GROUP, outer, FIXED)
    genome.parent[factor] = add(genome, group, TERM, 1.0, FIXED)
    genome.value[factor] /= outer
    return group


@compact_step
def _offer(genome: Genome, donor: Genome, rules: Rules) -> None:
    """Add trial terms to one sum, for `audition` to choose from."""
    model = pick(genome, TERMS, rules)
    # Copied first, since opening a sum moves nodes.
    pattern = graft(genome, NOWHERE, genome, model) if model else 0
    genome.span[pattern] = genome.span[model]
    target, style = _open_sum(genome, rules), uniform(rules)
    if target:
        add(genome, target, TERM, 0.0, TRIAL)
    for _ in range(_TRIALS):
        if genome.length > CAPACITY // 2:
            break
        borrowed = pick(donor, TERMS, rules) if style > 0.9 else 0
        if borrowed:
            trial = graft(genome, target, donor, borrowed)
        elif style < 0.2 and model and genome.span[model] < 8:
            trial = graft(genome, target, genome, pattern)
            add_monomial(genome, trial, rules)
        else:
            trial = add(genome, target, TERM, 0.0, TRIAL)
            if style < 0.5:
                add(genome, trial, draw_column(rules), 1.0, FIXED)
            elif style < 0.75:
                add_monomial(genome, trial, rules)
            else:
                add_factor(genome, trial, donor, rules)
                if style < 0.8:
                    add_monomial(genome, trial, rules)
        genome.value[trial], genome.state[trial] = 0.0, TRIAL


@compact_step
def _offer_variants(genome: Genome, rules: Rules) -> None:
    """Add trials that each differ a little from one term, to take its place or to stand beside it."""
    term, style = pick(genome, TERMS, rules), uniform(rules)
    if term == 0:
        return
    parent, span = genome.parent[term], genome.span[term]
    for _ in range(min(_TRIALS, 1 + 60 // span)):
        if genome.length + span > CAPACITY // 2:
            break
        trial = graft(genome, parent, genome, term)
        genome.value[trial], genome.state[trial] = 0.0, TRIAL
        changed, draw = trial + below(rules, span), uniform(rules)
        for node in range(trial + 1, trial + span):
            if genome.code[node] >= 0 and (style < 0.15 or (node == changed and draw < 0.6)):
                genome.code[node] = draw_column(rules)
        if style >= 0.15 and (draw > 0.5 or genome.code[changed] < 0):
            column = draw_column(rules)
            add(genome, trial, column, sign(rules) * abs(draw_exponent(column, rules)), FIXED)
    if style > 0.3 and (parent == 0 or span < genome.span[parent] - 1):
        genome.parent[term] = NOWHERE


@compact_step
def _substitute(genome: Genome, rules: Rules, columns: Array) -> None:
    """Wherever a column stands, put its product, ratio or difference with another."""
    factor, other, draw = pick(genome, COLUMNS, rules), draw_column(rules), uniform(rules)
    old, direction = genome.code[factor], sign(rules)
    for node in range(1, genome.length):
        if factor == 0 or genome.code[node] != old:
            continue
        if draw < 0.6:
            added = add(genome, genome.parent[node], other, 0.0, FIXED)
            set_exponent(genome, added, direction * genome.value[node], columns)
        else:
            genome.code[node] = GROUP
            add(genome, add(genome, node, TERM, 1.0, FIXED), old, 1.0, FIXED)
            add(genome, add(genome, node, TERM, -1.0 if draw < 0.9 else 1.0, FIXED), other, 1.0, FIXED)


@compact_step
def _cross(genome: Genome, donor: Genome, rules: Rules) -> None:
    """Subtree crossover: a term or factor of the donor replaces one of its kind, or joins it."""
    kind = TERMS if uniform(rules) < 0.6 else FACTORS
    own, other = pick(genome, kind, rules), pick(donor, kind, rules)
    if own == 0 or other == 0:
        return
    parent = genome.parent[own]
    grafted = graft(genome, parent, donor, other)
    if kind == TERMS and parent and donor.parent[other] == 0:
        genome.value[grafted], genome.state[grafted] = 0.3 * sign(rules), SIZED
    if uniform(rules) < 0.6:
        genome.parent[own] = NOWHERE


@compact_step
def _change_column(genome: Genome, rules: Rules, columns: Array) -> None:
    """In one place or in all."""
    factor, column, everywhere = pick(genome, COLUMNS, rules), draw_column(rules), uniform(rules) < 0.25
    old = genome.code[factor]
    for node in range(1, genome.length):
        if factor and genome.code[node] == old and (everywhere or node == factor):
            exponent = genome.value[node]
            set_exponent(genome, node, 0.0, columns)
            genome.code[node] = column
            set_exponent(genome, node, exponent, columns)


@compact_step
def _change_exponent(genome: Genome, rules: Rules, columns: Array) -> None:
    factor, draw = pick(genome, FACTORS, rules), uniform(rules)
    if factor == 0:
        return
    exponent = genome.value[factor]
    genome.state[factor] = FITTED if draw < 0.35 else FIXED
    if draw > 0.75:
        set_exponent(genome, factor, draw_exponent(GROUP, rules), columns)
    elif draw > 0.35:
        set_exponent(genome, factor, np.rint(exponent) + below(rules, 3) - 1, columns)


@compact_step
def _change_weight(genome: Genome, rules: Rules) -> None:
    """Free an inner weight, make it ±1, or move it to another basin; or add a constant beside it."""
    term, draw = pick(genome, INNER_TERMS, rules), uniform(rules)
    if term == 0:
        return
    if draw < 0.2:
        add(genome, genome.parent[term], TERM, 1e-3 * sign(rules), FITTED)
    elif genome.state[term] == FIXED:
        genome.state[term] = FITTED
    elif draw < 0.5:
        genome.value[term], genome.state[term] = np.sign(genome.value[term]), FIXED
    else:
        genome.value[term] *= sign(rules) * 4.0 ** (2.0 * uniform(rules) - 1.0)


@compact_step
def _wrap(genome: Genome, rules: Rules) -> None:
    """Move or copy some factors of a term into a function."""
    factor = pick(genome, FACTORS, rules)
    if factor == 0:
        return
    term = genome.parent[factor]
    inner = add_call(genome, term, draw_function(rules), rules)
    share, copies, inverts = 1.3 * uniform(rules) - 0.4, uniform(rules) < 0.25, uniform(rules) < 0.25
    for other in range(term + 1, term + genome.span[term]):
        if genome.parent[other] == term and (other == factor or uniform(rules) < share):
            moved = graft(genome, inner, genome, other)
            if share < 0.0:
                genome.value[moved], genome.state[moved] = 1.0, FIXED
            elif inverts:
                genome.value[moved] *= -1.0
            if not copies:
                genome.parent[other] = NOWHERE
    if genome.parent[term] and genome.state[term] == FIXED and uniform(rules) < 0.5:
        genome.state[term] = FITTED


@compact_step
def _exponent_in(genome: Genome, term: int, factor: int) -> float:
    """The exponent with which the term holds the likeness of this factor."""
    for other in range(term + 1, term + genome.span[term]):
        if genome.parent[other] == term and genome.key[other] == genome.key[factor]:
            return genome.value[other]
    return 0.0


@compact_step
def _factor_out(genome: Genome, group: int, leader: int, wholly: bool) -> None:
    """Take out of the group the factors of its term `leader`: all of them, or what its terms have in common."""
    end = genome.span[0]
    for factor in range(leader + 1, leader + genome.span[leader]):
        if genome.parent[factor] != leader:
            continue
        common = genome.value[factor]
        for term in range(1, end):
            if genome.parent[term] == group and not wholly:
                exponent = _exponent_in(genome, term, factor)
                common = 0.0 if exponent * common <= 0.0 else exponent if abs(exponent) < abs(common) else common
        if common == 0.0:
            continue
        genome.value[graft(genome, genome.parent[group], genome, factor)] = common
        for term in range(1, genome.length):
            if genome.parent[term] == group:
                genome.value[graft(genome, term, genome, factor)] = -common


@compact_step
def _gather(genome: Genome, donor: Genome, rules: Rules) -> None:
    """Put some terms of a sum in brackets; then factor them, or give them a power, a function or a factor."""
    factor, draw = pick(genome, FACTORS, rules), uniform(rules)
    if factor == 0:
        return
    leader = genome.parent[factor]
    parent, share, factors = genome.parent[leader], 0.3 + 1.4 * uniform(rules), draw < 0.5
    outer = add(genome, parent, TERM, 1.0, FIXED)
    group = add(genome, outer, GROUP, 1.0, FIXED)
    for term in range(parent + 1, parent + genome.span[parent]):
        if genome.parent[term] == parent:
            joins = _exponent_in(genome, term, factor) != 0.0 if draw < 0.35 else uniform(rules) < share
            if joins or term == leader:
                genome.parent[term] = group
    if parent == 0 and not factors and genome.value[0] != 0.0 and uniform(rules) < 0.7:
        add(genome, group, TERM, genome.value[0], FITTED)
    if factors:
        _factor_out(genome, group, leader, draw > 0.3)
    elif draw < 0.65:
        genome.state[group] = FITTED
    elif draw < 0.8:
        add_factor(genome, outer, donor, rules)
    else:
        genome.code[group] = draw_function(rules)
        genome.value[group] = draw_exponent(genome.code[group], rules)
        # The outermost sum is in the target's units, which seldom suit a function.
        if parent == 0 and uniform(rules) < 0.7:
            scaled = _bracket(genome, group)
            genome.value[scaled], genome.state[scaled] = 0.2 + uniform(rules), SIZED


@compact_step
def _share(genome: Genome, rules: Rules) -> None:
    """Let a function or group of one term multiply its whole sum, in place of any others of its kind there."""
    call = pick(genome, CALLS, rules)
    if call == 0:
        return
    parent = genome.parent[genome.parent[call]]
    for other in range(parent + 1, parent + genome.span[parent]):
        if other != call and genome.code[other] == genome.code[call] and genome.parent[genome.parent[other]] == parent:
            genome.parent[other] = NOWHERE
    genome.parent[call] = _bracket(genome, parent)


@compact_step
def _expand(genome: Genome, rules: Rules) -> None:
    """Multiply out a pair of brackets, or, if they have a power, move another factor into them."""
    group = pick(genome, CALLS, rules)
    if group == 0 or genome.code[group] != GROUP or genome.value[group] == 0.0:
        return
    outer, exponent = genome.parent[group], genome.value[group]
    for factor in range(outer + 1, outer + genome.span[outer]):
        if genome.parent[factor] != outer or factor == group or uniform(rules) < (0.2 if exponent == 1.0 else 0.5):
            continue
        for term in range(group + 1, group + genome.span[group]):
            if genome.parent[term] == group:
                genome.value[graft(genome, term, genome, factor)] /= exponent
        genome.parent[factor] = NOWHERE


@compact_step
def _raise(genome: Genome, rules: Rules) -> None:
    """Let a column be the exponent of a factor, or part of it: x**n is exp(n*log(x))."""
    factor, draw = pick(genome, FACTORS, rules), uniform(rules)
    if factor == 0 or not rules.variable_powers:
        return
    exponent = add(genome, add(genome, genome.parent[factor], EXP, 1.0, FIXED), TERM, sign(rules), FIXED)
    add(genome, exponent, draw_column(rules), 1.0 if uniform(rules) < 0.8 else -1.0, FIXED)
    logarithm = add(genome, exponent, LOG, 1.0, FIXED)
    base = graft(genome, add(genome, logarithm, TERM, 1.0, FIXED), genome, factor)
    genome.value[base], genome.state[base] = 1.0, FIXED
    if uniform(rules) < 0.25:
        add(genome, logarithm, TERM, 1.0, FIXED)
    if draw < 0.5:
        genome.value[exponent], genome.state[exponent] = 0.1 * sign(rules), SIZED
    if draw > 0.25:
        genome.parent[factor] = NOWHERE


@compact_step
def _relax(genome: Genome, rules: Rules, columns: Array) -> None:
    """Let a term, and the terms around it, have any powers of a handful of positive columns.

    The fit then finds a whole monomial at once, which single edits reach only through worse formulas.
    """
    term = pick(genome, INNER_TERMS, rules) or pick(genome, TERMS, rules)
    everywhere, frees_groups, end = uniform(rules) < 0.3, uniform(rules) < 0.3, genome.length
    stream = rules.stream
    for other in range(1, end):
        around = other <= term < other + genome.span[other]
        if genome.code[other] != TERM or not (around or (everywhere and genome.span[other] > 1)):
            continue
        genome.state[other] = FITTED
        group = genome.parent[other]
        if group and genome.code[group] == GROUP and frees_groups:
            genome.state[group] = FITTED
        for factor in range(other + 1, other + genome.span[other]):
            code = genome.code[factor]
            if genome.parent[factor] == other and code >= 0 and columns[code].low > 0.0:
                genome.state[factor] = FITTED
        # Every term is offered the same columns.
        rules.stream, added = stream, 0
        for _ in range(16):
            column = draw_column(rules)
            absent = columns[column].low > 0.0 and added < 6 and genome.length < CAPACITY // 2
            for factor in range(other + 1, genome.length):
                absent &= genome.parent[factor] != other or genome.code[factor] != column
            if absent:
                add(genome, other, column, 0.0, FITTED)
                added += 1


@compact_step
def draw_move(rules: Rules) -> int:
    return _MOVES[below(rules, len(_MOVES))]


@compact_step
def vary(genome: Genome, move: int, donor: Genome, rules: Rules, columns: Array) -> None:
    if move == OFFER:
        _offer(genome, donor, rules)
    elif move == OFFER_VARIANTS:
        _offer_variants(genome, rules)
    elif move == SUBSTITUTE:
        _substitute(genome, rules, columns)
    elif move == CROSS:
        _cross(genome, donor, rules)
    elif move == MULTIPLY:
        term = pick(genome, TERMS, rules) or add(genome, 0, TERM, 1.0, FITTED)
        add_factor(genome, term, donor, rules)
    elif move in (DROP, REPLACE):
        node = pick(genome, TERMS if move == DROP and uniform(rules) < 0.5 else FACTORS, rules)
        if node and genome.code[node] >= 0:
            set_exponent(genome, node, 0.0, columns)
        if node and move == REPLACE:
            add_factor(genome, genome.parent[node], donor, rules)
        genome.parent[node] = NOWHERE
    elif move == CHANGE_COLUMN:
        _change_column(genome, rules, columns)
    elif move == CHANGE_EXPONENT:
        _change_exponent(genome, rules, columns)
    elif move in (CHANGE_FUNCTION, UNWRAP):
        call = pick(genome, CALLS, rules)
        if call:
            genome.code[call] = GROUP if move == UNWRAP else draw_function(rules)
            rescale(genome, call + 1, 1.0 if uniform(rules) < 0.6 else 2.0 ** sign(rules))
    elif move == CHANGE_WEIGHT:
        _change_weight(genome, rules)
    elif move == WRAP:
        _wrap(genome, rules)
    elif move == GATHER:
        _gather(genome, donor, rules)
    elif move == SHARE:
        _share(genome, rules)
    elif move == RAISE:
        _raise(genome, rules)
    elif move == EXPAND:
        _expand(genome, rules)
    else:
        _relax(genome, rules, columns)

"""Rewrites that keep a genome's values and make it shorter."""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import compact_step
from varimp_tui.symbolic.kernels.edits import arrange, move_children, rescale
from varimp_tui.symbolic.kernels.evaluation import set_exponent
from varimp_tui.symbolic.kernels.layout import COS, EXP, FITTED, FIXED, GROUP, LOG, NOWHERE, SIN, TERM, Bench, Genome


@compact_step
def _merge_with_twin(genome: Genome, node: int) -> bool:
    """a*x + b*x is (a + b)*x, x**a * x**b is x**(a + b), and exp(a) * exp(b) is exp(a + b)."""
    parent, twin = genome.parent[node], node + genome.span[node]
    while twin < parent + genome.span[parent]:
        if genome.key[twin] == genome.key[node]:
            genome.value[node] += genome.value[twin]
            genome.state[node] = FITTED if genome.code[node] == TERM else max(genome.state[node], genome.state[twin])
        elif genome.code[twin] == EXP and genome.code[node] == EXP:
            move_children(genome, twin, node, genome.value[twin] / genome.value[node])
        else:
            twin += genome.span[twin]
            continue
        genome.parent[twin] = NOWHERE
        return True
    return False


@compact_step
def _tidy_term(genome: Genome, term: int) -> bool:
    parent, weight, span = genome.parent[term], genome.value[term], genome.span[term]
    if (weight == 0.0 and parent != 0) or (span == 1 and parent == 0):
        genome.parent[term] = NOWHERE
        return True
    if span == 1 and genome.code[parent] == EXP and genome.state[genome.parent[parent]] == FITTED:
        rescale(genome, genome.parent[parent], math.exp(weight * genome.value[parent]))
        genome.parent[term] = NOWHERE
        return True
    group = term + 1
    if span == 1 or genome.span[group] != span - 1 or genome.value[group] != 1.0 or genome.state[group] != FIXED:
        return False
    if genome.code[group] == LOG and genome.code[parent] == EXP:
        # exp(a*log(x)) is x**a.
        genome.code[group], genome.parent[group] = GROUP, genome.parent[parent]
        genome.value[group], genome.state[group] = weight * genome.value[parent], genome.state[term]
        genome.parent[term] = NOWHERE
        return True
    if genome.code[group] != GROUP:
        return False
    # Brackets around a whole term go, unless they let several terms share one weight.
    sharing = 0
    for inner in range(group + 1, term + span):
        sharing += genome.parent[inner] == group and genome.state[inner] == FIXED and genome.span[inner] > 1
    if sharing > 1 and genome.state[term] == FITTED:
        return False
    for inner in range(group + 1, term + span):
        if genome.parent[inner] == group:
            genome.parent[inner] = parent
            rescale(genome, inner, weight)
    genome.parent[term] = NOWHERE
    return True


@compact_step
def _tidy_factor(genome: Genome, factor: int, columns: Array) -> bool:
    code, exponent, term = genome.code[factor], genome.value[factor], genome.parent[factor]
    if exponent == 0.0 and genome.state[factor] == FIXED:
        genome.parent[factor] = NOWHERE
        return True
    if code >= 0:
        if columns[code].is_level:
            genome.value[factor], genome.state[factor] = 1.0, FIXED
        return False
    if genome.span[factor] <= 2:
        # Nothing but a constant is left inside; the term's weight can stand for it.
        genome.parent[factor] = NOWHERE
        genome.state[term] = FITTED
        return True
    only = factor + 1
    if code == EXP and (exponent != 1.0 or genome.state[factor] != FIXED):
        for inner in range(only, factor + genome.span[factor]):
            if genome.parent[inner] == factor:
                rescale(genome, inner, exponent)
        genome.value[factor], genome.state[factor] = 1.0, FIXED
        return True
    if code != GROUP or genome.span[only] != genome.span[factor] - 1:
        return False
    # A power of a product is a product of powers, if it is whole or no factor can be negative on its own.
    if exponent != np.rint(exponent) or genome.state[factor] == FITTED:
        signed = 2 * (genome.value[only] < 0.0)
        for inner in range(only + 1, only + genome.span[only]):
            code = genome.code[inner]
            if genome.parent[inner] == only and code != EXP and (code < 0 or columns[code].low < 0.0):
                signed += 2 if genome.value[inner] % 2.0 == 0.0 else 1
        if signed > 1:
            return False
    for inner in range(only + 1, only + genome.span[only]):
        if genome.parent[inner] == only:
            genome.state[inner] = max(genome.state[inner], genome.state[factor])
    rescale(genome, term, genome.value[only] ** exponent)
    move_children(genome, only, term, exponent)
    genome.parent[factor] = NOWHERE
    return True


@compact_step
def tidy(genome: Genome, columns: Array, bench: Bench) -> None:
    """Arrange, and rewrite until no rule applies."""
    changed = True
    while changed:
        arrange(genome, bench)
        changed, node = False, 1
        while node < genome.length:
            rewritten = _tidy_term(genome, node) if genome.code[node] == TERM else _tidy_factor(genome, node, columns)
            if rewritten or _merge_with_twin(genome, node):
                # Spans and keys are stale now.
                changed = True
                break
            node += 1


@compact_step
def normalise_groups(genome: Genome) -> None:
    """Move a weight out of each pair of brackets: a*(b*x + c) has one number more than it needs."""
    for group in range(genome.length - 1, 0, -1):
        if genome.code[group] != GROUP or genome.state[genome.parent[group]] != FITTED:
            continue
        scale = 0.0
        for term in range(group + genome.span[group] - 1, group, -1):
            if genome.parent[term] == group and genome.span[term] > 1:
                if genome.state[term] == FIXED:
                    scale = 0.0
                    break
                scale = abs(genome.value[term])
        if scale == 0.0:
            continue
        genome.value[genome.parent[group]] *= scale ** genome.value[group]
        for term in range(group + 1, group + genome.span[group]):
            if genome.parent[term] == group:
                genome.value[term] /= scale
                genome.state[term] = FIXED if abs(genome.value[term]) == 1.0 and genome.span[term] > 1 else FITTED


@compact_step
def _snap_phase(genome: Genome, constant: int, reach: float) -> bool:
    """Take whole quarter turns out of a sine or cosine, and with them a phase that is within reach of one."""
    wave = genome.parent[constant]
    turns = np.rint(genome.value[constant] / (0.5 * math.pi))
    rest = genome.value[constant] - turns * 0.5 * math.pi
    if genome.value[wave] != np.rint(genome.value[wave]) or genome.state[wave] != FIXED:
        return False
    quarter = (turns + (genome.code[wave] == COS)) % 4.0
    if abs(rest) > 0.5 * reach:
        genome.value[constant] -= 2.0 * math.pi * np.rint(0.25 * turns)
        return False
    genome.code[wave] = COS if quarter % 2.0 else SIN
    genome.value[genome.parent[wave]] *= -1.0 if quarter >= 2.0 and genome.value[wave] % 2.0 else 1.0
    genome.value[constant] = 0.0
    return True


@compact_step
def snap(genome: Genome, reach: float, columns: Array) -> bool:
    """Fix the exponents within `reach` of a whole or a half, and the weights that are nearly ±1 and simple phases."""
    snapped = False
    for node in range(1, genome.length):
        value = genome.value[node]
        if genome.state[node] != FITTED or genome.parent[node] == 0:
            continue
        if genome.code[node] == TERM and genome.span[node] == 1 and genome.code[genome.parent[node]] in (SIN, COS):
            if not _snap_phase(genome, node, reach):
                continue
        elif genome.code[node] == TERM:
            if abs(abs(value) - 1.0) > 0.2 * reach:
                continue
            genome.value[node] = math.copysign(1.0, value)
        else:
            whole, half = np.rint(value), 0.5 * np.rint(2.0 * value)
            simple = half if abs(value - half) < 0.25 * abs(value - whole) else whole
            if abs(value - simple) > reach:
                continue
            set_exponent(genome, node, simple + 0.0, columns)
        genome.state[node] = FIXED
        snapped = True
    return snapped

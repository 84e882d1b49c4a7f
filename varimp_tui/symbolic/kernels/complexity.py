"""The size and complexity of a genome's formula, and whether the rules allow it."""

import numpy as np

from varimp_tui.core.jit import compact_step
from varimp_tui.symbolic.kernels.edits import child_count
from varimp_tui.symbolic.kernels.layout import FITTED, GROUP, TERM, Bench, Genome, Rules

_LARGEST_EXPONENT = 12.0
# A fitted weight this near to ±1 will be rounded to it.
_NEARLY = 1e-11


@compact_step
def _join(size: int, complexity: int, other_size: int, other_complexity: int) -> tuple[int, int]:
    """Of two trees under an operator; the first may be empty."""
    if size == 0:
        return other_size, other_complexity
    return size + other_size + 1, complexity + other_complexity + size + other_size + 1


@compact_step
def _measure_term(genome: Genome, term: int, powers: bool, bench: Bench) -> tuple[int, int]:
    """Factors with the same power share it, as in sqrt(x*y/z)."""
    size = complexity = 0
    has_numerator, end = False, term + genome.span[term]
    for factor in range(term + 1, end):
        if genome.parent[factor] != term:
            continue
        power = abs(genome.value[factor])
        has_numerator |= genome.value[factor] > 0.0
        own_size, own_complexity = bench.counts[0, factor], bench.counts[1, factor]
        shared = False
        for earlier in range(term + 1, factor):
            shared |= genome.parent[earlier] == term and abs(genome.value[earlier]) == power
        if power == 0.5 and not shared:
            own_size, own_complexity = own_size + 1, own_complexity + own_size + 1
        elif power != 1.0 and powers and not shared:
            own_size, own_complexity = _join(own_size, own_complexity, 1, 1)
        for _ in range(1 if powers else max(1, int(min(power, _LARGEST_EXPONENT)))):
            size, complexity = _join(size, complexity, own_size, own_complexity)
    if not has_numerator or abs(abs(genome.value[term]) - 1.0) > _NEARLY:
        size, complexity = _join(size, complexity, 1, 1)
    return size, complexity


@compact_step
def measure(genome: Genome, powers: bool, bench: Bench) -> None:
    """Set `size` and `complexity`. Without `powers`, a square is written as a product."""
    sizes, complexities = bench.counts[0], bench.counts[1]
    for node in range(genome.length - 1, -1, -1):
        code = genome.code[node]
        size = complexity = 1
        if code == TERM:
            size, complexity = _measure_term(genome, node, powers, bench)
        elif code < 0:
            size = complexity = int(node == 0 and (genome.value[0] != 0.0 or genome.length == 1))
            needs_sign, term = size == 0, node + 1
            while term < node + genome.span[node]:
                size, complexity = _join(size, complexity, sizes[term], complexities[term])
                needs_sign &= abs(genome.value[term] + 1.0) <= _NEARLY and genome.span[term] > 1
                term += genome.span[term]
            for _ in range(int(needs_sign) + int(code != GROUP)):
                size, complexity = size + 1, complexity + size + 1
        sizes[node], complexities[node] = size, complexity
    genome.size, genome.complexity = sizes[0], complexities[0]
    bench.spent += 15 * genome.length


@compact_step
def is_allowed(genome: Genome, rules: Rules, bench: Bench) -> bool:
    """Whether the genome keeps to the chosen arithmetic, and to sensible exponents and nesting."""
    depth = bench.counts[0]
    depth[0] = 0
    for node in range(genome.length):
        code, value = genome.code[node], genome.value[node]
        if code < 0 and not (rules.products if code == TERM else rules.sums) and child_count(genome, node) > 1:
            return False
        if node == 0:
            continue
        depth[node] = depth[genome.parent[node]] + (code < GROUP)
        if depth[node] > rules.max_nesting or not abs(value) < (np.inf if code == TERM else _LARGEST_EXPONENT):
            return False
        if code == TERM or rules.powers:
            continue
        plain = (value == np.rint(value) and rules.products) or abs(value) == 1.0 or (abs(value) == 0.5 and rules.roots)
        if not plain or genome.state[node] == FITTED or (value < 0.0 and not rules.quotients):
            return False
    return True

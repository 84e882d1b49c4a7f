"""The elementary edits of a genome."""

import numpy as np

from varimp_tui.core.jit import compact_step
from varimp_tui.symbolic.kernels.layout import CAPACITY, FITTED, FIXED, GROUP, NOWHERE, TERM, Bench, Genome


@compact_step
def add(genome: Genome, parent: int, code: int, value: float, state: int) -> int:
    """Append a node. A genome that fills up is spoilt, and `arrange` empties it."""
    node = min(genome.length, CAPACITY - 1)
    genome.length = node + 1
    genome.parent[node] = parent
    genome.code[node] = code
    genome.value[node] = value
    genome.state[node] = state
    genome.span[node] = 1
    return node


@compact_step
def clear(genome: Genome) -> None:
    genome.length = 0
    add(genome, NOWHERE, GROUP, 0.0, FIXED)


@compact_step
def graft(genome: Genome, parent: int, donor: Genome, top: int) -> int:
    """Append a copy of the donor's subtree, and return where it starts."""
    start = add(genome, parent, donor.code[top], donor.value[top], donor.state[top])
    for node in range(top + 1, top + donor.span[top]):
        add(genome, donor.parent[node] - top + start, donor.code[node], donor.value[node], donor.state[node])
    return start


@compact_step
def copy(source: Genome, target: Genome) -> None:
    target.length, target.born = source.length, source.born
    target.error, target.cost, target.loss = source.error, source.cost, source.loss
    target.size, target.complexity = source.size, source.complexity
    for node in range(source.length):
        target.value[node] = source.value[node]
        target.key[node] = source.key[node]
        target.code[node] = source.code[node]
        target.parent[node] = source.parent[node]
        target.span[node] = source.span[node]
        target.state[node] = source.state[node]


@compact_step
def child_count(genome: Genome, node: int) -> int:
    count, child = 0, node + 1
    while child < node + genome.span[node]:
        count += 1
        child += genome.span[child]
    return count


@compact_step
def move_children(genome: Genome, source: int, target: int, times: float) -> None:
    """Give the children of `source` to `target`, multiplying their numbers."""
    for child in range(1, genome.length):
        if genome.parent[child] == source:
            genome.parent[child] = target
            genome.value[child] *= times


@compact_step
def rescale(genome: Genome, term: int, times: float) -> None:
    """Multiply a weight. Any weight but ±1 is printed anyway, so it may as well be fitted."""
    genome.value[term] *= times
    if genome.state[term] == FIXED and abs(genome.value[term]) != 1.0:
        genome.state[term] = FITTED


@compact_step
def mixed(key: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@compact_step
def hash_subtrees(genome: Genome, with_fitted: bool) -> None:
    """Fill `key`. Keys of children are added up, so their order does not matter."""
    for node in range(genome.length):
        genome.key[node] = mixed(np.uint64(genome.code[node] + 64))
    for node in range(genome.length - 1, 0, -1):
        number = genome.value[node] if with_fitted or genome.state[node] == FIXED else np.inf
        genome.key[genome.parent[node]] += mixed(genome.key[node] ^ mixed(np.float64(number).view(np.uint64)))


@compact_step
def arrange(genome: Genome, bench: Bench) -> None:
    """Put the nodes in prefix order, without those that were cut off, and fill `span` and `key`."""
    if genome.length == CAPACITY:
        clear(genome)
    first, following, place = bench.counts[0], bench.counts[1], bench.counts[2]
    code, parent, state, value = bench.counts[3], bench.counts[4], bench.counts[5], bench.numbers[0]
    for node in range(genome.length):
        first[node] = following[node] = NOWHERE
        code[node], parent[node] = genome.code[node], genome.parent[node]
        state[node], value[node] = genome.state[node], genome.value[node]
    for node in range(genome.length - 1, 0, -1):
        if parent[node] != NOWHERE:
            following[node] = first[parent[node]]
            first[parent[node]] = node

    bench.spent += 25 * genome.length
    genome.length, genome.span[0], place[0] = 1, 1, 0
    node = first[0]
    while node > 0:
        outermost = code[node] == TERM and parent[node] == 0 and state[node] == FIXED
        place[node] = add(genome, place[parent[node]], code[node], value[node], FITTED if outermost else state[node])
        if first[node] != NOWHERE:
            node = first[node]
            continue
        while node > 0 and following[node] == NOWHERE:
            node = parent[node]
        node = following[node]
    for node in range(genome.length - 1, 0, -1):
        genome.span[genome.parent[node]] += genome.span[node]
    hash_subtrees(genome, True)

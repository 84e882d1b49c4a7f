"""The life of one population, from random trees on (§4.2.3 and §4.2.4)."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import fused_kernel, fused_step
from varimp_tui.symbolic.kernels.draws import below, uniform
from varimp_tui.symbolic.pareto_gp.fitness import score
from varimp_tui.symbolic.pareto_gp.layout import Rules, Table, Tree, new_trees
from varimp_tui.symbolic.pareto_gp.variation import copy, cross, mutate, randomise

# The thesis gives none of these either.
ARCHIVE, TOURNAMENT = 100, 8
_CROSSOVER = 0.7


class Flock(NamedTuple):
    # Each has the archive in its first ARCHIVE places, and then a population. A place with no tree has length 0.
    current: Array
    spare: Array
    # Room to sort `current`: the order, each tree's Pareto layer, and each layer's size and least error so far.
    order: Array
    layers: Array
    sizes: Array
    records: Array


def new_flock(archive: Array, population: int) -> Flock:
    places = ARCHIVE + population
    order, layers, sizes = np.empty((3, places + 1), np.int64)
    flock = Flock(new_trees(places), new_trees(places), order, layers, sizes, np.empty(places + 1))
    flock.current[: len(archive)] = archive
    return flock


@fused_step
def dominates(one: Tree, other: Tree) -> bool:
    """In error and complexity. Between equals, the younger does."""
    if one.error == other.error and one.complexity == other.complexity:
        return one.age < other.age
    return one.error <= other.error and one.complexity <= other.complexity


@fused_step
def _select(population: Array, rules: Rules) -> Tree:
    """Any entrant of a tournament that no other dominates."""
    entrants = rules.stack
    for place in range(TOURNAMENT):
        entrants[place] = below(rules, len(population))
    for place in range(TOURNAMENT):
        entrant, is_beaten = population[entrants[place]], False
        for rival in entrants[:TOURNAMENT]:
            is_beaten |= dominates(population[rival], entrant)
        if entrant.error < np.inf and not is_beaten:
            return entrant
    return population[entrants[0]]


@fused_step
def _sort(flock: Flock) -> int:
    """The defined trees, by complexity and then by error. Returns their number."""
    trees, order, keys, count = flock.current, flock.order, flock.records, 0
    for index in range(len(trees)):
        if trees[index].length and trees[index].error < np.inf:
            complexity, error, place = trees[index].complexity, trees[index].error, count
            while place and (flock.sizes[place - 1], keys[place - 1]) > (complexity, error):
                order[place], flock.sizes[place], keys[place] = (
                    order[place - 1],
                    flock.sizes[place - 1],
                    keys[place - 1],
                )
                place -= 1
            order[place], flock.sizes[place], keys[place] = index, complexity, error
            count += 1
    return count


@fused_kernel
def update_archive(flock: Flock) -> int:
    """Fill the archive with the first Pareto layers of all trees, and return how many it then holds.

    A tree with the error of a simpler one is taken for the same formula, and left out.
    """
    trees, count, layer_count = flock.current, _sort(flock), 0
    for place in range(count):
        error, layer = trees[flock.order[place]].error, 0
        while layer < layer_count and flock.records[layer] < error:
            layer += 1
        if layer == layer_count:
            flock.sizes[layer], flock.records[layer], layer_count = 0, np.inf, layer_count + 1
        flock.layers[place] = layer if error < flock.records[layer] else count
        flock.sizes[layer] += error < flock.records[layer]
        flock.records[layer] = error
    room, last = ARCHIVE, 0
    while last < layer_count and flock.sizes[last] <= room:
        room, last = room - flock.sizes[last], last + 1
    # The layer that does not fit is thinned evenly, from its most accurate end.
    kept = owed = 0
    for place in range(count - 1, -1, -1):
        is_kept = flock.layers[place] < last
        if flock.layers[place] == last < layer_count:
            owed += room
            is_kept = owed > 0
            owed -= flock.sizes[last] * is_kept
        if is_kept:
            copy(trees[flock.order[place]], flock.spare[kept])
            kept += 1
    for place in range(ARCHIVE):
        copy(flock.spare[place], trees[place])
        trees[place].length *= place < kept
        trees[place].age += 1
    return kept


@fused_kernel
def live(flock: Flock, table: Table, subsets: Array, rules: Rules) -> None:
    """A generation for each of the `subsets`, which are a first row and a count. The archive is not scored again."""
    archive, population, children, kept = flock.current, flock.current[ARCHIVE:], flock.spare[ARCHIVE:], 0
    for generation in range(len(subsets)):
        for place in range(len(children)):
            child = children[place]
            if generation == 0 or kept == 0:
                randomise(child, rules)
            else:
                parent, other = archive[below(rules, kept)], _select(population, rules)
                if uniform(rules) < 0.5:
                    parent, other = other, parent
                if uniform(rules) < _CROSSOVER:
                    cross(child, parent, other, rules)
                else:
                    mutate(child, parent, rules)
            score(child, table, subsets[generation, 0], subsets[generation, 1], rules)
        for place in range(len(children)):
            copy(children[place], population[place])
        kept = update_archive(flock)

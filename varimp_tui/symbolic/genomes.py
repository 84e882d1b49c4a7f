"""Genomes as Python sees them: built from nodes, evaluated, and packed for storage."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.symbolic.kernels.evaluation import predict
from varimp_tui.symbolic.kernels.layout import (
    CAPACITY,
    EXACT,
    FITTED,
    FIXED,
    GROUP,
    NOWHERE,
    TERM,
    URN,
    Bench,
    Genome,
    Sample,
    new_genomes,
)
from varimp_tui.symbolic.presence import Probed


class Fields(NamedTuple):
    """What is stored of a kind of record, and what makes empty ones."""

    whole: tuple[str, ...]
    by_node: tuple[str, ...]
    new: Callable[[int], Array]


_BY_NODE = ("value", "code", "parent", "span", "state")
_FIELDS = Fields(("length", "error", "cost", "loss", "size", "complexity"), _BY_NODE, new_genomes)


class Node(NamedTuple):
    code: int
    value: float
    state: int = FIXED
    children: Sequence["Node"] = ()


def term(*factors: Node, weight: float = 1.0, state: int = FITTED) -> Node:
    return Node(TERM, weight, state, factors)


def sum_of(*terms: Node, intercept: float = 0.0) -> Node:
    return Node(GROUP, intercept, FIXED, terms)


def node_count(node: Node) -> int:
    return 1 + sum(node_count(child) for child in node.children)


def genomes_of(roots: Iterable[Node]) -> Array:
    """Unfitted genomes of those formulas for which there is room."""
    fitting = [root for root in roots if node_count(root) < CAPACITY]
    genomes = new_genomes(len(fitting))
    for genome, root in zip(genomes, fitting, strict=True):
        nodes: list[list[float]] = []
        _list_nodes(root, NOWHERE, nodes)
        genome["length"] = len(nodes)
        for field, values in zip(_BY_NODE, zip(*nodes, strict=True), strict=True):
            genome[field][: len(nodes)] = values
    return genomes


def _list_nodes(node: Node, parent: int, nodes: list[list[float]]) -> None:
    place = len(nodes)
    nodes.append([node.value, node.code, parent, 0, node.state])
    for child in node.children:
        _list_nodes(child, place, nodes)
    nodes[place][3] = len(nodes) - place


def root_of(genome: Genome) -> Node:
    values, codes, parents, _, states = (genome[field][: genome["length"]].tolist() for field in _BY_NODE)
    children: list[list[Node]] = [[] for _ in values]
    nodes = [Node(*parts) for parts in zip(codes, values, states, children, strict=True)]
    for node, parent in zip(nodes[1:], parents[1:], strict=True):
        children[parent].append(node)
    return nodes[0]


def form_of(node: Node) -> str:
    """The same for formulas that differ only in their fitted numbers, and in the order of terms and factors."""
    number = "c" if node.state == FITTED or node.value % 0.5 else f"{node.value:g}"
    return f"{node.code}:{number}({' '.join(sorted(map(form_of, node.children)))})"


def columns_in(genome: Genome) -> list[int]:
    return sorted({code for code in genome["code"][: genome["length"]].tolist() if code >= 0})


def constant_count(genome: Genome) -> int:
    return int(np.count_nonzero(genome["state"][1 : genome["length"]] == FITTED)) + int(genome["value"][0] != 0)


def values_of(genome: Genome, sample: Sample, bench: Bench) -> Array:
    values = np.empty(len(sample.y))
    predict(genome, sample, bench, values)
    return values


def front_of(archive: Array) -> Array:
    """The genomes of an archive that beat every smaller one, up to the first that is exact."""
    loss = np.where(archive["error"] <= EXACT, 0.0, archive["loss"])
    return archive[loss < np.minimum.accumulate(np.concatenate([[np.inf], loss[:-1]]))]


def urn_of(chances: Array, random: np.random.Generator) -> Array:
    """Each column, as often as its chance asks."""
    marks = (np.arange(URN) + random.random()) * (chances.sum() / URN)
    return np.minimum(np.searchsorted(np.cumsum(chances), marks), len(chances) - 1)


def probed(genomes: Array, bench: Bench) -> list[Probed]:
    return [
        Probed(genome["error"], genome["complexity"], columns_in(genome), partial(values_of, genome, bench=bench))
        for genome in genomes
    ]


def packed(genomes: Array, name: str, fields: Fields = _FIELDS) -> Arrays:
    """Without the unused room, as plain arrays whose keys start with `name`."""
    whole = {f"{name}_{field}": genomes[field].copy() for field in fields.whole}
    return whole | {f"{name}_{field}": genomes[field][_used(genomes)] for field in fields.by_node}


def unpacked(arrays: Arrays, name: str, fields: Fields = _FIELDS) -> Array:
    genomes = fields.new(len(arrays.get(f"{name}_length", ())))
    if len(genomes):
        for field in fields.whole:
            genomes[field] = arrays[f"{name}_{field}"]
        used = _used(genomes)
        for field in fields.by_node:
            genomes[field][used] = arrays[f"{name}_{field}"]
    return genomes


def _used(genomes: Array) -> Array:
    return np.arange(genomes["code"].shape[1]) < genomes["length"][:, None]


def joined(*groups: Array, fields: Fields = _FIELDS) -> Array:
    """np.concatenate would drop the alignment of the records, and the kernels would be compiled again."""
    genomes, start = fields.new(sum(map(len, groups))), 0
    for group in groups:
        genomes[start : start + len(group)] = group
        start += len(group)
    return genomes

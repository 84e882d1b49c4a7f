"""Random numbers inside kernels: SplitMix64, whose whole state is one number. Each tree has its own."""

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import step

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


def tree_seeds(key: tuple[int, ...], trees: range) -> Array:
    """A seed for each tree, which depends only on `key` and the tree's number."""
    return np.random.PCG64(key).advance(trees.start).random_raw(len(trees))


@step
def below(stream: Array, limit: int) -> np.uint32:
    """A random number from 0 to `limit` - 1."""
    stream[0] += _STRIDE
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return np.uint32(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@step
def draw_to_front(items: Array, count: int, stream: Array) -> None:
    """Move a random `count` of the items to the front, in random order."""
    for place in range(count):
        other = np.uint32(place + below(stream, len(items) - place))
        items[place], items[other] = items[other], items[place]

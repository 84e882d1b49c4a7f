"""A bitonic sorting network that sorts eight columns of keys at once, one in each vector lane.

A network compares the same places whatever the keys are, so it has no branch to mispredict and suits vectors.
"""

from typing import Any

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import step
from varimp_tui.forest.lanes import larger, load, smaller, spread, store

# Keys are sorted in blocks of this many, which stay in registers.
BLOCK = 8
_LAST_KEY = 0xFFFFFFFF


@step
def sort_lanes(keys: Array, count: int) -> None:
    """Sort each column of `keys[:count]`. The array must have `BLOCK` rows to spare."""
    for place in range(count, count + BLOCK):
        store(keys, place, spread(_LAST_KEY))
    for start in range(0, count, BLOCK):
        _sort_block(keys, start)
    run = BLOCK
    while run < count:
        _merge_runs(keys, count, run)
        run *= 2


@step
def _merge_runs(keys: Array, count: int, run: int) -> None:
    """Merge sorted runs in pairs. Places past `count` stand for infinite keys, which no exchange would move."""
    start = 0
    while start + run < count:
        middle, end = start + run, min(start + 2 * run, count)
        for offset in range(end - middle):
            _exchange(keys, middle - 1 - offset, middle + offset)
        gap = run // 2
        while gap >= BLOCK:
            first = start
            while first + gap < end:
                for place in range(first, min(first + gap, end - gap)):
                    _exchange(keys, place, place + gap)
                first += 2 * gap
            gap //= 2
        for block in range(start, end, BLOCK):
            _finish_block(keys, block)
        start = end


@step
def _ordered(first: Any, second: Any) -> tuple[Any, Any]:
    return smaller(first, second), larger(first, second)


@step
def _exchange(keys: Array, low: int, high: int) -> None:
    first, second = load(keys, low), load(keys, high)
    store(keys, low, smaller(first, second))
    store(keys, high, larger(first, second))


@step
def _sort_block(keys: Array, start: int) -> None:
    """Batcher's 19 exchanges for eight keys."""
    a, b = _ordered(load(keys, start), load(keys, start + 1))
    c, d = _ordered(load(keys, start + 2), load(keys, start + 3))
    e, f = _ordered(load(keys, start + 4), load(keys, start + 5))
    g, h = _ordered(load(keys, start + 6), load(keys, start + 7))
    (a, c), (b, d), (e, g), (f, h) = _ordered(a, c), _ordered(b, d), _ordered(e, g), _ordered(f, h)
    (b, c), (f, g) = _ordered(b, c), _ordered(f, g)
    (a, e), (b, f), (c, g), (d, h) = _ordered(a, e), _ordered(b, f), _ordered(c, g), _ordered(d, h)
    (c, e), (d, f) = _ordered(c, e), _ordered(d, f)
    (b, c), (d, e), (f, g) = _ordered(b, c), _ordered(d, e), _ordered(f, g)
    _store_block(keys, start, (a, b, c, d, e, f, g, h))


@step
def _finish_block(keys: Array, start: int) -> None:
    """The last three rounds of a merge: gaps of 4, 2 and 1."""
    a, e = _ordered(load(keys, start), load(keys, start + 4))
    b, f = _ordered(load(keys, start + 1), load(keys, start + 5))
    c, g = _ordered(load(keys, start + 2), load(keys, start + 6))
    d, h = _ordered(load(keys, start + 3), load(keys, start + 7))
    (a, c), (b, d), (e, g), (f, h) = _ordered(a, c), _ordered(b, d), _ordered(e, g), _ordered(f, h)
    (a, b), (c, d), (e, f), (g, h) = _ordered(a, b), _ordered(c, d), _ordered(e, f), _ordered(g, h)
    _store_block(keys, start, (a, b, c, d, e, f, g, h))


@step
def _store_block(keys: Array, start: int, block: Any) -> None:
    for offset in range(BLOCK):
        store(keys, start + offset, block[offset])

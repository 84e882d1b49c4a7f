"""The life of one population: steady-state Pareto GP with an archive (thesis §4.2.3)."""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import compact_step, fused_kernel
from varimp_tui.symbolic.kernels.complexity import is_allowed, measure
from varimp_tui.symbolic.kernels.draws import add_monomial, below, uniform
from varimp_tui.symbolic.kernels.edits import add, arrange, clear, copy, hash_subtrees
from varimp_tui.symbolic.kernels.layout import EXACT, FITTED, FIXED, SHAPES, TERM, Bench, Genome, Rules, Sample
from varimp_tui.symbolic.kernels.least_squares import audition, calibrate, cross_validate, fit
from varimp_tui.symbolic.kernels.mutations import DROP, MULTIPLY, OFFER, OFFER_VARIANTS, RELAX, WRAP, draw_move, vary
from varimp_tui.symbolic.kernels.poles import has_pole
from varimp_tui.symbolic.kernels.rewrites import normalise_groups, snap, tidy

_NEWCOMERS = 0.04
_FROM_ARCHIVE = 0.4
_TOURNAMENT = 3
_NO_MOVE = -1
# How far from a simple number `snap` reaches in each round.
_REACHES = np.array([0.08, 0.25, 0.5])
# A pole in a corner of the inputs' box where no row lies may be the law's. It must be worth this much of the error.
_CORNER_POLE = 1.1
# Work left for shortening a formula once it is exact.
_SHORTENING = 1.5e7


@compact_step
def _score(genome: Genome, rules: Rules) -> float:
    return math.log(genome.loss) + rules.parsimony * genome.size


@compact_step
def _select(population: Array, archive: Array, rules: Rules) -> Genome:
    """The winner of a tournament in the population or in the archive."""
    pool = archive if uniform(rules) < _FROM_ARCHIVE else population
    winner, entrants = population[0], 0
    for _ in range(8 * _TOURNAMENT):
        entrant = pool[below(rules, len(pool))]
        if entrant.length == 0:
            continue
        if entrants == 0 or _score(entrant, rules) < _score(winner, rules):
            winner = entrant
        entrants += 1
        if entrants == _TOURNAMENT:
            break
    return winner


@compact_step
def _place_for(child: Genome, population: Array, rules: Rules) -> int:
    """The member that the child may replace, or -1.

    Among a few rivals, that is one that it dominates in loss, complexity and age, else the worst of those that it
    outscores. Age shields young lines: a rival that is younger must be clearly worse, and a newcomer always enters.
    """
    for index in range(len(population)):
        member = population[index]
        if member.length == 0:
            return index
        if abs(member.error - child.error) <= 1e-5 * child.error and child.error > EXACT:
            return index if child.size < member.size else -1
    place, worst = -1, -np.inf if child.born < 0 else _score(child, rules)
    for _ in range(_TOURNAMENT):
        index = below(rules, len(population))
        rival = population[index]
        if child.loss <= rival.loss and child.complexity <= rival.complexity and abs(child.born) >= rival.born:
            return index
        score = _score(rival, rules) - 4.0 * rules.parsimony * (rival.born > abs(child.born))
        if score > worst:
            place, worst = index, score
    return place


@compact_step
def _record_at(archive: Array, size: int) -> float:
    """The least loss in the archive at this size or below."""
    least = np.inf
    for smaller in range(min(size + 1, len(archive))):
        least = min(least, archive[smaller].loss)
    return least


@compact_step
def _add_required(genome: Genome, rules: Rules, columns: Array) -> bool:
    """Add a term for each required input that the genome lacks, and say whether it lacked any."""
    length = genome.length
    for column in rules.required[: rules.required_count]:
        used = False
        for node in range(1, length):
            used |= genome.code[node] >= 0 and columns[genome.code[node]].input == columns[column].input
        if not used:
            add(genome, add(genome, 0, TERM, 1.0, FITTED), column, 1.0, FIXED)
    return genome.length > length


@compact_step
def _is_worn(genome: Genome, bench: Bench) -> bool:
    """Whether this shape has been fitted often enough. One without inner numbers always fits the same."""
    inner = 0
    for node in range(1, genome.length):
        inner += genome.state[node] == FITTED and genome.parent[node] != 0
    hash_subtrees(genome, False)
    shape = genome.key[0] % np.uint64(SHAPES)
    hash_subtrees(genome, True)
    if bench.visits[shape] >= (3 if inner else 1):
        return True
    bench.visits[shape] += 1
    return False


@compact_step
def _conceive(child: Genome, births: int, population: Array, archive: Array, rules: Rules) -> int:
    """Make the child a copy of a parent, or now and then a newcomer. Returns how many moves it is to undergo."""
    if population[len(population) // 4].length > 0 and uniform(rules) > _NEWCOMERS:
        copy(_select(population, archive, rules), child)
        return 1 + (uniform(rules) < 0.3)
    clear(child)
    # A negative time of birth marks a newcomer until it has its place.
    child.born, child.loss, child.size = -births, 0.0, 0
    add_monomial(child, add(child, 0, TERM, 1.0, FITTED), rules)
    return below(rules, 4)


@compact_step
def _next_move(child: Genome, left: int, last: int, rules: Rules) -> int:
    """With `left` moves to go, after the move `last`."""
    if left == 0:
        # New structure often fits only once the monomials in and around it are found as well.
        return RELAX if last in (OFFER, MULTIPLY, WRAP) and rules.powers and uniform(rules) < 0.12 else _NO_MOVE
    return DROP if left == 2 and child.size > rules.max_size - 4 else draw_move(rules)


@compact_step
def _is_record(child: Genome, archive: Array) -> bool:
    return child.loss < archive[child.size].loss * (1.0 - 1e-9)


@fused_kernel
def breed(
    starts: Array, population: Array, archive: Array, sample: Sample, witnesses: Sample, rules: Rules, work: float,
    bench: Bench,
) -> None:  # fmt: skip
    """Fit the starts, then breed until `work` is spent.

    `archive[size]` keeps the best genome of each size. The last place of `population` is the cradle.
    With no population, the first start is only fitted, in place: a kernel for that would be a second compile of `fit`.
    """
    if len(population) == 0:
        fit(starts[0], sample, rules.sums, 7, np.inf, rules.price, bench)
        return
    child, population, columns = population[-1], population[:-1], sample.columns
    limit, births = bench.spent + work, 0
    for shape in range(SHAPES):
        bench.visits[shape] = 0
    while births < len(starts) or bench.spent < limit:
        given, moves, last_move = births < len(starts), 0, _NO_MOVE
        if given:
            copy(starts[births], child)
            child.born = 0
        else:
            moves = _conceive(child, births + 1, population, archive, rules)
        births, parent_loss = births + 1, child.loss
        bench.spent += 500
        if given or child.born < 0:
            tidy(child, columns, bench)

        for left in range(moves, -1, -1):
            move = _next_move(child, left, last_move, rules)
            if move == _NO_MOVE:
                break
            vary(child, move, _select(population, archive, rules), rules, columns)
            arrange(child, bench)
            calibrate(child, sample, bench)
            if move in (OFFER, OFFER_VARIANTS):
                audition(child, sample, rules.sums, bench)
            tidy(child, columns, bench)
            last_move = move

        # Each round fits the child and lets it compete. If it does well, the next tries it with simpler numbers.
        for attempt in range(len(_REACHES) + 1):
            if _add_required(child, rules, columns):
                arrange(child, bench)
            measure(child, rules.powers, bench)
            relaxed = last_move == RELAX and attempt < len(_REACHES)
            oversized = child.size > rules.max_size + 2 and not relaxed
            if not given and (oversized or not is_allowed(child, rules, bench) or _is_worn(child, bench)):
                break
            record = _record_at(archive, child.size)
            bar = np.inf if relaxed and attempt == 0 else 2.0 * record if given else max(record, parent_loss)
            fit(child, sample, rules.sums, 14 if relaxed or given else 7, bar, rules.price, bench)
            if not child.loss < np.inf:
                break
            normalise_groups(child)
            measure(child, rules.powers, bench)

            fits = child.size <= rules.max_size and is_allowed(child, rules, bench)
            place = _place_for(child, population, rules) if fits and work > 0.0 else -1
            if place >= 0 or (fits and _is_record(child, archive)):
                # An exact formula is right whatever it does between the rows, as sin(x)/x is.
                if child.error > EXACT and rules.rejects_poles:
                    if has_pole(child, sample, bench):
                        break
                    if _is_record(child, archive) and has_pole(child, witnesses, bench):
                        child.loss *= _CORNER_POLE
                if child.error > EXACT and rules.cross_validates:
                    cross_validate(child, sample, bench)
                hash_subtrees(child, True)
                child.born = abs(child.born)
                if child.error <= EXACT and child.loss < record and work > 0.0:
                    limit = bench.spent + min(work, _SHORTENING)
                if _is_record(child, archive):
                    copy(child, archive[child.size])
                if place >= 0 and child.loss < np.inf:
                    copy(child, population[place])

            if attempt == len(_REACHES) or child.loss > (max(record, 0.9 * parent_loss) if relaxed else record):
                break
            snapped = False
            for reach in _REACHES[attempt:]:
                snapped = snapped or snap(child, reach, columns)
            if not snapped:
                break
            tidy(child, columns, bench)

"""The search for the likeliest set of terms: offer some, take those that pay, tidy, and look again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, compress

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.model.evidence import Pool
from varimp_tui.model.fit import Fit
from varimp_tui.model.prior import MOST_INPUTS, USUAL_VARIANCE
from varimp_tui.model.proposals import Screen
from varimp_tui.model.terms import Term, is_block, product, shape

MOST_ROUNDS = 12
# On so many rows a scan is dear, and is repeated only if it has found much.
_MANY_ROWS = 1000
# A round that gains less than so many nats, and so many for each row, is the last.
_LEAST_GAIN, _LEAST_FOR_ROW = 0.3, 0.002


def likeliest(fits: Iterable[Fit]) -> Fit:
    """Of equal ones, the first."""
    return max(fits, key=lambda fit: round(fit.score, 4))


def improved(fit: Fit, offered: Sequence[Term] = (), anew: bool = False) -> Fit:
    """With those of the `offered` terms that pay, and without those of its own that then do not.

    Chosen `anew`, its own terms are only offered as well: one that came early may stand in the way of two better ones.
    """
    pool = Pool(fit, offered)
    now, every = pool.subset(fit.variances), np.arange(len(pool.terms))
    room = _room(fit)
    ends = now.grown(every[len(fit.variances) :], room)
    if anew:
        ends += pool.subset({}).grown(every, room)
    best = max((end.tidied() for end in ends), key=lambda subset: round(subset.score, 4))
    return fit if best.score <= now.score + 0.01 else likeliest([fit, best.fitted()])


def climbed(fit: Fit, allowed: Array, rounds: int = MOST_ROUNDS, scans: bool = False) -> Fit:
    """`allowed` masks the inputs that may join. With `scans`, it ends only when no hidden pair or triple helps."""
    least, resting = max(_LEAST_GAIN, _LEAST_FOR_ROW * fit.problem.basis.rows), set[Term]()
    for _ in range(rounds):
        if is_full(fit):
            break
        before, offered = fit, Screen(fit, allowed).terms()
        # A block that was just turned down is dear to score, and will hardly pay one round later.
        fresh = [term for term in offered if term not in resting]
        fit, resting = improved(fit, fresh), {term for term in fresh if is_block(term)}
        if scans and fit.score < before.score + 5 * least and not is_full(fit):
            ordinary = fit
            anew = not fit.problem.prior.kept and len(fit.design) < _room(fit) / 2
            fit = improved(fit, [*offered, *Screen(fit, allowed).scan()], anew)
            scans = fit.score > ordinary.score + 2 * least or fit.problem.basis.rows < _MANY_ROWS
        if fit.score < before.score + least:
            break
    return fit


def _room(fit: Fit) -> int:
    """Lines and levels take none of it."""
    kept, plain = fit.problem.prior.kept, fit.problem.basis.plain
    is_free = (term in kept or term == (plain(term[0].inputs[0]),) for term in fit.variances)
    return fit.problem.prior.most_columns + sum(compress(fit.widths, is_free))


def is_full(fit: Fit) -> bool:
    return len(fit.design) >= _room(fit)


def moved(fit: Fit, **changes: object) -> Fit:
    """The same terms in a problem with these changes."""
    return Fit(replace(fit.problem, **changes), fit.variances)  # type: ignore[arg-type]


def unmasked(fit: Fit, allowed: Array) -> Fit:
    """Or else what is left of all lines, or of all lines and products, where they are few.

    In a small design several large effects hide one another from a forward search: each looks like noise to the rest.
    """
    basis = fit.problem.basis
    lines: list[Term] = [(basis.plain(column),) for column in np.flatnonzero(allowed).tolist()]
    if len(lines) > MOST_INPUTS or basis.rows > 20 * len(lines) + 100:
        return fit
    pairs = [product(*one, *other) for one, other in combinations(lines, 2)]
    bending = [one for one in np.flatnonzero(allowed & ~basis.is_category).tolist() if basis.axis(one).distinct > 2]
    squares: list[Term] = [(shape(column, "square"),) for column in bending]
    starts = [lines, *[lines + pairs + squares] * (len(pairs) <= 2 * basis.rows < 100)]
    found = [Pool(fit, terms).subset(dict.fromkeys(terms, USUAL_VARIANCE)).tidied().fitted() for terms in starts]
    close = [one for one in found if one.variances.keys() != fit.variances.keys() and one.score > fit.score - 10]
    return likeliest([fit, *(climbed(one, allowed, 2) for one in close)])

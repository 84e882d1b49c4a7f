"""§5.1: the forest's shuffle importance against the fitness-weighted importance of symbolic regression."""

from collections.abc import Iterator

from varimp_tui.core.results.importance import Importance, ranking
from varimp_tui.core.results.study import Section
from varimp_tui.core.text import listing
from varimp_tui.data.examples.catalog import BUILTINS
from varimp_tui.studies.thesis.evidence import (
    Check,
    Evidence,
    agree,
    alike,
    below,
    both,
    finding,
    lower,
    negligible,
    numbered,
    opposite,
    roles_of,
    stand_out,
)
from varimp_tui.studies.thesis.formula_measures import measured_on_law, title_of

Rankings = dict[str, Importance]
_FINDS_THE_DRIVERS = "Symbolic regression puts the drivers above all other inputs."


def sections(evidence: Evidence) -> Iterator[Section]:
    results = {name: evidence.result(name) for name in evidence.datasets}
    forest = {name: result.report.importance["forest.shuffle"] for name, result in results.items()}
    symbolic = {name: result.report.importance["symbolic.fitness"] for name, result in results.items()}
    # For a linear law these are the normalised coefficients of Fig. 5.1.
    truth = {name: measured_on_law(name, result)["formula.derive"] for name, result in results.items()}
    claims = _linear_claims(forest, symbolic, truth) | _newton_claims(forest, symbolic) | _ball_claims(forest, symbolic)
    for name, result in results.items():
        named, true = sorted(result.report.drivers), sorted(BUILTINS[name].drivers)
        missed, false = [each for each in true if each not in named], [each for each in named if each not in true]
        faults = [f"{verb} {listing(names)}" for verb, names in (("misses", missed), ("adds", false)) if names]
        yield Section(
            title=title_of(name),
            rankings={"Truth": truth[name], "Forest": forest[name], "Symbolic": symbolic[name]},
            roles=roles_of(result.report),
            findings=[finding(claim, check) for claim, check in claims[name].items()],
            note=f"The verdict {' and '.join(faults) or 'names exactly the true drivers'}.",
        )


def _found(rankings: Rankings, name: str) -> Check:
    return stand_out(rankings[name], BUILTINS[name].drivers)


def _linear_claims(forest: Rankings, symbolic: Rankings, truth: Rankings) -> dict[str, dict[str, Check]]:
    noisy = symbolic["linear-noisy"]
    idle = max(numbered(*range(5, 11)), key=lambda name: noisy[name].share)
    return {
        "linear": {
            "The forest underrates x4.": lower(forest["linear"], truth["linear"], "x4", "truth", 0.5),
            "Symbolic regression overrates x3 and x4.": both(
                opposite(lower(symbolic["linear"], truth["linear"], "x3", "truth")),
                opposite(lower(symbolic["linear"], truth["linear"], "x4", "truth")),
            ),
            _FINDS_THE_DRIVERS: _found(symbolic, "linear"),
        },
        "linear-imbalanced": {
            "The forest underrates x1 by far.": below(forest["linear-imbalanced"], "x1", "x2", 0.6),
            _FINDS_THE_DRIVERS: _found(symbolic, "linear-imbalanced"),
        },
        "linear-weak": {
            "The forest gives x9 next to nothing.": negligible(forest["linear-weak"], "x9"),
            "The forest's shares of the eight equal drivers differ widely.": opposite(
                alike(forest["linear-weak"], numbered(*range(1, 9)), 1.5)
            ),
            "Symbolic regression tells x9 from the idle x10.": below(symbolic["linear-weak"], "x10", "x9", 0.5),
        },
        "linear-proxies": {
            "In the forest, x1 loses its share to its followers.": below(forest["linear-proxies"], "x1", "x2", 0.6),
            _FINDS_THE_DRIVERS: _found(symbolic, "linear-proxies"),
        },
        "linear-correlated": {
            "The forest overrates x3 by far.": below(forest["linear-correlated"], "x1", "x3", 0.5),
            "The forest misses x7.": negligible(forest["linear-correlated"], "x7"),
            "Symbolic regression rates x1 to x6 about alike.": alike(
                symbolic["linear-correlated"], numbered(*range(1, 7)), 2.0
            ),
        },
        "linear-noisy": {
            "The forest ranks much as it does without noise.": agree(forest["linear-noisy"], forest["linear"], 10),
            "Symbolic regression still finds x1, x2 and x3.": stand_out(noisy, numbered(1, 2, 3)),
            "Symbolic regression cannot tell x4 from noise.": below(noisy, "x4", idle, 2.0),
        },
    }


def _newton_claims(forest: Rankings, symbolic: Rankings) -> dict[str, dict[str, Check]]:
    return {
        "newton": {
            "The forest gives r much less than symbolic regression does.": lower(
                forest["newton"], symbolic["newton"], "r", "symbolic", 0.75
            ),
        },
        "newton-spurious": {
            "The forest puts an idle input above a driver.": opposite(_found(forest, "newton-spurious")),
            _FINDS_THE_DRIVERS: _found(symbolic, "newton-spurious"),
        },
        "newton-spurious-500": {
            "With 500 rows the forest finds the drivers.": _found(forest, "newton-spurious-500"),
        },
        "newton-imbalanced": {
            "The forest underrates m1 by far.": below(forest["newton-imbalanced"], "m1", "m2", 0.6),
            "Symbolic regression leaves m1 more than the forest does.": lower(
                forest["newton-imbalanced"], symbolic["newton-imbalanced"], "m1", "symbolic"
            ),
        },
        "newton-noisy": {
            "The forest finds the drivers despite the noise.": _found(forest, "newton-noisy"),
            _FINDS_THE_DRIVERS: _found(symbolic, "newton-noisy"),
        },
        "newton-proxies": {
            "The forest puts a follower above a driver.": opposite(_found(forest, "newton-proxies")),
            _FINDS_THE_DRIVERS: _found(symbolic, "newton-proxies"),
        },
    }


def _ball_claims(forest: Rankings, symbolic: Rankings) -> dict[str, dict[str, Check]]:
    first, second = ranking(forest["ball"]), ranking(symbolic["ball"])
    return {
        "ball": {
            "The forest does not rate the five inputs equally.": opposite(alike(forest["ball"], first, 1.02)),
            "The two methods agree on the order.": (
                f"forest {' '.join(first)}; symbolic {' '.join(second)}",
                first == second,
            ),
        }
    }

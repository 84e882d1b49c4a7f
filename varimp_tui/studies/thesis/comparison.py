"""§5.1: the forest's shuffle importance against the fitness-weighted importance of symbolic regression."""

from collections.abc import Iterator

from varimp_tui.core.results.importance import Importance, ranking
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.study import Section
from varimp_tui.core.text import listing
from varimp_tui.data.examples.catalog import BUILTINS
from varimp_tui.studies.thesis.evidence import (
    NEGLIGIBLE,
    Check,
    Evidence,
    agree,
    alike,
    below,
    beside,
    both,
    findings,
    lower,
    negligible,
    numbered,
    opposite,
    quoted,
    roles_of,
    stand_out,
)
from varimp_tui.studies.thesis.formula_measures import measured_on_law, title_of

Rankings = dict[str, Importance]
# For each table, its claims.
Claims = dict[str, dict[str, Check]]
_FINDS_THE_DRIVERS = "Symbolic regression puts the drivers above all other inputs."
_FOLLOWERS, _BODIES = numbered(*range(11, 21)), ("m1", "m2", "r")


def sections(evidence: Evidence) -> Iterator[Section]:
    results = {name: evidence.result(name, "default") for name in evidence.datasets}
    default = {name: result.report for name, result in results.items()}
    thesis = {name: evidence.result(name, "thesis").report for name in results}
    forest = {name: report.importance["forest.shuffle"] for name, report in default.items()}
    # For a linear law these are the normalised coefficients of Fig. 5.1.
    truth = {name: measured_on_law(name, result)["formula.derive"] for name, result in results.items()}
    on_forest = _forest_claims(forest, truth)
    on_thesis, on_default = (_search_claims(reports, forest, truth) for reports in (thesis, default))
    for name, report in default.items():
        named, true = sorted(report.drivers), sorted(BUILTINS[name].drivers)
        missed, false = [each for each in true if each not in named], [each for each in named if each not in true]
        faults = [f"{verb} {listing(names)}" for verb, names in (("misses", missed), ("adds", false)) if names]
        searches = {"Thesis GP": thesis[name], "Default": report}
        yield Section(
            title=title_of(name),
            rankings={"Truth": truth[name], "Forest": forest[name]}
            | {label: each.importance["symbolic.fitness"] for label, each in searches.items()},
            roles=roles_of(report),
            findings=[*findings(on_forest.get(name, {})), *beside(on_thesis.get(name, {}), on_default.get(name, {}))],
            note=f"The verdict {' and '.join(faults) or 'names exactly the true drivers'}.",
        )


def _found(rankings: Rankings, name: str) -> Check:
    return stand_out(rankings[name], BUILTINS[name].drivers)


def _each_has_some(scores: Importance, names: list[str]) -> Check:
    least = min(names, key=lambda name: scores[name].share)
    return f"the least is {quoted(scores, least)}", scores[least].share >= NEGLIGIBLE


def _forest_claims(forest: Rankings, truth: Rankings) -> Claims:
    noisy, clean = (
        {name: forest[table][name] for name in _BODIES} for table in ("newton-noisy", "newton-spurious-500")
    )
    return {
        "linear": {"The forest underrates x4.": lower(forest["linear"], truth["linear"], "x4", "truth", 0.5)},
        "linear-imbalanced": {"The forest underrates x1 by far.": below(forest["linear-imbalanced"], "x1", "x2", 0.6)},
        "linear-weak": {
            "The forest gives x9 next to nothing.": negligible(forest["linear-weak"], "x9"),
            "The forest's shares of the eight equal drivers differ widely.": opposite(
                alike(forest["linear-weak"], numbered(*range(1, 9)), 1.5)
            ),
        },
        "linear-proxies": {
            "In the forest, x1 loses its share to its followers.": below(forest["linear-proxies"], "x1", "x2", 0.6),
            "The forest gives every follower a share.": _each_has_some(forest["linear-proxies"], _FOLLOWERS),
        },
        "linear-correlated": {
            "The forest overrates x3 by far.": below(forest["linear-correlated"], "x1", "x3", 0.5),
            "The forest misses x7.": negligible(forest["linear-correlated"], "x7"),
        },
        "linear-noisy": {
            "The forest ranks much as it does without noise.": agree(forest["linear-noisy"], forest["linear"], 10)
        },
        "newton-spurious": {
            "The forest puts an idle input above a driver.": opposite(_found(forest, "newton-spurious"))
        },
        "newton-spurious-500": {"With 500 rows the forest finds the drivers.": _found(forest, "newton-spurious-500")},
        "newton-imbalanced": {"The forest underrates m1 by far.": below(forest["newton-imbalanced"], "m1", "m2", 0.6)},
        "newton-noisy": {
            "The forest finds the drivers despite the noise.": _found(forest, "newton-noisy"),
            "The forest rates them much as it does without noise.": agree(noisy, clean, 10),
        },
        "newton-proxies": {"The forest puts a follower above a driver.": opposite(_found(forest, "newton-proxies"))},
        "ball": {
            "The forest does not rate the five inputs equally.": opposite(alike(forest["ball"], forest["ball"], 1.02))
        },
    }


def _search_claims(reports: dict[str, Report], forest: Rankings, truth: Rankings) -> Claims:
    symbolic = {name: report.importance["symbolic.fitness"] for name, report in reports.items()}
    search = reports["linear-proxies"].symbolic
    best = min(search.front, key=lambda model: model.error).variables if search else []
    return _on_lines(symbolic, truth, best) | _on_curves(symbolic, forest)


def _on_lines(symbolic: Rankings, truth: Rankings, best_among_proxies: list[str]) -> Claims:
    linear, noisy, correlated = symbolic["linear"], symbolic["linear-noisy"], symbolic["linear-correlated"]
    idle = max(numbered(*range(5, 11)), key=lambda name: noisy[name].share)
    weaker = min(numbered(1, 2), key=lambda name: linear[name].share)
    followers = [name for name in best_among_proxies if name in _FOLLOWERS]
    return {
        "linear": {
            "Symbolic regression overrates x3 and x4.": both(
                *(opposite(lower(linear, truth["linear"], name, "truth")) for name in numbered(3, 4))
            ),
            "Presence is graded: x1 and x2, then x3, then x4.": both(
                below(linear, "x3", weaker, 0.9), below(linear, "x4", "x3", 0.9)
            ),
            _FINDS_THE_DRIVERS: _found(symbolic, "linear"),
        },
        "linear-imbalanced": {_FINDS_THE_DRIVERS: _found(symbolic, "linear-imbalanced")},
        "linear-weak": {
            "Symbolic regression tells x9 from the idle x10.": below(symbolic["linear-weak"], "x10", "x9", 0.5)
        },
        "linear-proxies": {
            _FINDS_THE_DRIVERS: _found(symbolic, "linear-proxies"),
            "Its best formula has no follower.": (f"it has {listing(followers) or 'none'}", not followers),
            "It still gives every follower a share.": _each_has_some(symbolic["linear-proxies"], _FOLLOWERS),
        },
        "linear-correlated": {
            "Symbolic regression rates x1 to x6 about alike.": alike(correlated, numbered(*range(1, 7)), 2.0),
            "Symbolic regression overrates x7.": opposite(lower(correlated, truth["linear-correlated"], "x7", "truth")),
        },
        "linear-noisy": {
            "Symbolic regression still finds x1, x2 and x3.": stand_out(noisy, numbered(1, 2, 3)),
            "Symbolic regression cannot tell x4 from noise.": below(noisy, "x4", idle, 2.0),
        },
    }


def _on_curves(symbolic: Rankings, forest: Rankings) -> Claims:
    # Both tables have ten idle inputs.
    noisy, clean = (
        100 - sum(symbolic[table][name].share for name in _BODIES) for table in ("newton-noisy", "newton-imbalanced")
    )
    first, second = ranking(forest["ball"]), ranking(symbolic["ball"])
    return {
        "newton": {
            "The forest gives r much less than symbolic regression does.": lower(
                forest["newton"], symbolic["newton"], "r", "symbolic", 0.75
            ),
        },
        "newton-spurious": {_FINDS_THE_DRIVERS: _found(symbolic, "newton-spurious")},
        "newton-imbalanced": {
            "Symbolic regression leaves m1 more than the forest does.": lower(
                forest["newton-imbalanced"], symbolic["newton-imbalanced"], "m1", "symbolic"
            ),
        },
        "newton-noisy": {
            _FINDS_THE_DRIVERS: _found(symbolic, "newton-noisy"),
            "Under noise it gives the idle inputs more.": (f"{noisy:.1f}% in all, {clean:.1f}% without", noisy > clean),
        },
        "newton-proxies": {_FINDS_THE_DRIVERS: _found(symbolic, "newton-proxies")},
        "ball": {
            "The two methods agree on the order.": (
                f"forest {' '.join(first)}; symbolic {' '.join(second)}",
                first == second,
            ),
        },
    }

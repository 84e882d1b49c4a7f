"""The finished runs of a plan, and the plain tests that findings are made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from varimp_tui.core.results.importance import Importance, ranking
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.study import Finding, Measured
from varimp_tui.core.text import listing
from varimp_tui.pipeline.store import Analysis
from varimp_tui.runs.data import StoredRun
from varimp_tui.studies.folder import StudyFolder
from varimp_tui.studies.plan import StudyPlan

# What was measured, in words, and whether it bears out the claim.
Check = tuple[str, bool]
# A share below this, in percent, counts as none.
NEGLIGIBLE = 0.5


class Certain(NamedTuple):
    """A check of a claim that holds by construction."""

    ours: str
    held: bool


@dataclass(frozen=True)
class Evidence:
    folder: StudyFolder
    plan: StudyPlan

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(cell.dataset for cell in self.plan.cells))

    def results(self, dataset: str | None = None, variant: str | None = None) -> list[Analysis]:
        cells = [
            cell for cell in self.plan.cells if dataset in (None, cell.dataset) and variant in (None, cell.variant)
        ]
        return [Analysis(run.report(), StoredRun(run)) for run in map(self.folder.run_of, cells)]

    def result(self, dataset: str | None = None, variant: str | None = None) -> Analysis:
        return self.results(dataset, variant)[0]


def finding(thesis: str, check: Check) -> Finding:
    return Finding(thesis=thesis, ours=check[0], held=check[1], by_construction=isinstance(check, Certain))


def findings(claims: Mapping[str, Check]) -> list[Finding]:
    return [finding(claim, check) for claim, check in claims.items()]


def beside(thesis: Mapping[str, Check], default: Mapping[str, Check]) -> list[Finding]:
    """The claims as the thesis's search bears them out, each with what the default search gives."""
    return [
        each.model_copy(update={"default": Measured(ours=ours, held=held)})
        for each, (ours, held) in zip(findings(thesis), default.values(), strict=True)
    ]


def roles_of(report: Report) -> dict[str, str]:
    return {name: judgement.role for name, judgement in (report.verdict or {}).items()}


def opposite(check: Check) -> Check:
    return check[0], not check[1]


def both(first: Check, second: Check) -> Check:
    return f"{first[0]}; {second[0]}", first[1] and second[1]


def quoted(scores: Importance, name: str) -> str:
    return f"{name} {scores[name].share:.1f}%"


def stand_out(scores: Importance, names: Sequence[str]) -> Check:
    """Whether each of `names` has a share, and a larger one than any other input."""
    order = ranking(scores)
    weakest, rival = [name for name in order if name in names][-1], next(name for name in order if name not in names)
    text = f"weakest of them {quoted(scores, weakest)}, strongest other {quoted(scores, rival)}"
    return text, scores[weakest].share > scores[rival].share


def below(scores: Importance, name: str, other: str, ratio: float = 1.0) -> Check:
    """Whether `name` has less than `ratio` times the share of `other`."""
    return f"{quoted(scores, name)}, {quoted(scores, other)}", scores[name].share < ratio * scores[other].share


def lower(scores: Importance, reference: Importance, name: str, label: str, ratio: float = 1.0) -> Check:
    """Whether `name` has less than `ratio` times the share that it has in `reference`, which `label` names."""
    text = f"{quoted(scores, name)}, {label} {reference[name].share:.1f}%"
    return text, scores[name].share < ratio * reference[name].share


def negligible(scores: Importance, name: str) -> Check:
    return quoted(scores, name), scores[name].share < NEGLIGIBLE


def alike(scores: Importance, names: Iterable[str], ratio: float) -> Check:
    """Whether the largest share among `names` is at most `ratio` times the smallest."""
    found = [scores[name].share for name in names]
    return f"from {min(found):.1f}% to {max(found):.1f}%", max(found) <= ratio * min(found)


def agree(first: Importance, second: Importance, points: float) -> Check:
    """Whether no input's two shares are more than `points` apart."""
    gap = max(abs(first[name].share - second[name].share) for name in first)
    return f"shares differ by at most {gap:.1f} points", gap <= points


def overlap(first: Importance, second: Importance, top: int, least: int) -> Check:
    """Whether two rankings share at least `least` of their first `top` inputs."""
    common = [name for name in ranking(first)[:top] if name in ranking(second)[:top] and second[name].share > 0]
    return f"in both top {top}: {listing(common) or 'none'}", len(common) >= least


def numbered(*numbers: int) -> list[str]:
    return [f"x{number}" for number in numbers]

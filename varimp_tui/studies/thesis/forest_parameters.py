"""§3.2.4: forests that have learnt a picture, drawn under each parameter, and how a tree divides a surface."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.study import Section
from varimp_tui.forest.model import Forest
from varimp_tui.pipeline.store import Analysis
from varimp_tui.studies.thesis.evidence import Certain, Evidence, finding
from varimp_tui.studies.thesis.partitions import on_few_points

PIXELS = 60
_BASE = "100 trees"


class _Surface:
    """A run's forest over its two inputs."""

    def __init__(self, result: Analysis) -> None:
        self.data = result.stored.data
        self.forest = Forest.from_arrays(result.stored.arrays("forest"))
        self.predicted = self.forest.predict(self.data.x)
        self.rmse = float(np.sqrt(np.mean((self.predicted - self.data.y) ** 2)))
        self.side = len(np.unique(self.data.x[:, 0]))

    def grid(self, side: int, margin: float = 0.0) -> Array:
        """Points row by row from the top left, reaching `margin` times the range beyond it on each side."""
        steps = np.linspace(-margin, 1 + margin, side)
        across, up = np.meshgrid(steps, steps[::-1])
        low, high = self.forest.low, self.forest.high
        return low + (high - low) * np.column_stack([across.ravel(), up.ravel()])

    def square(self, values: Array) -> Array:
        """A value for each row of the data, laid out as `grid` lays out its points."""
        return values[np.lexsort((self.data.x[:, 0], -self.data.x[:, 1]))].reshape(self.side, self.side)

    def picture(self, values: Array | None = None) -> list[list[float]]:
        """Black is 1 in the data, and 0 on a screen."""
        square = self.square(self.predicted) if values is None else values
        picked = np.linspace(0, len(square) - 1, PIXELS).round().astype(int)
        return (1 - square[np.ix_(picked, picked)]).round(2).tolist()

    def steps(self) -> float:
        """The share of neighbouring pixels whose predictions differ."""
        return float(np.mean(np.diff(self.square(self.predicted)) != 0))


def sections(evidence: Evidence) -> Iterator[Section]:
    variants = [cell.variant for cell in evidence.plan.cells if cell.dataset == "picture"]
    pictures = {variant: _Surface(evidence.result("picture", variant)) for variant in variants}
    fine = _Surface(evidence.result("salustowicz", "one tree on all rows"))
    yield _partition(fine)
    yield on_few_points(fine.data, fine.rmse, PIXELS)
    yield from _parameters(pictures)
    yield _beyond_the_pixels(pictures[_BASE])


def _parameters(pictures: dict[str, _Surface]) -> Iterator[Section]:
    def compared(title: str, *variants: str) -> tuple[Section, list[float], str]:
        errors = [pictures[variant].rmse for variant in variants]
        section = Section(title=title, pictures={variant: pictures[variant].picture() for variant in variants})
        return section, errors, "RMSE " + ", ".join(f"{error:.4f}" for error in errors)

    section, (one, _, twenty, many), text = compared("§3.2.4.4.1 Trees", "1 tree", "5 trees", "20 trees", _BASE)
    section.findings = [
        finding("A forest predicts far better than one tree.", (text, many < 0.75 * one)),
        finding(
            "After 20 trees, more add little.", (f"RMSE {twenty:.4f}, {many:.4f}", twenty - many < (one - many) / 5)
        ),
    ]
    yield section

    leaves = ("1 tree", "leaves of 50", "leaves of 500")
    section, _, _ = compared("§3.2.4.4.2 Leaf size of one tree", *leaves)
    edges = [pictures[variant].steps() for variant in leaves]
    text = "neighbours differ at " + ", ".join(f"{100 * share:.0f}%" for share in edges)
    section.findings = [finding("Larger leaves give larger patches of one value.", Certain(text, _falling(edges)))]
    yield section

    section, errors, text = compared(
        "Leaf size of a forest (Fig. 3.12)", _BASE, *(f"a forest, {each}" for each in leaves[1:])
    )
    alone = [pictures[variant].rmse for variant in leaves]
    section.findings = [
        finding("Larger leaves blur the forest's picture.", (text, _falling(errors[::-1]))),
        finding(
            "At every leaf size the forest smooths out the patches of one tree.",
            ("one tree's RMSE " + ", ".join(f"{error:.4f}" for error in alone), all(map(float.__lt__, errors, alone))),
        ),
    ]
    yield section

    section, errors, text = compared(
        "§3.2.4.4.3 Bagging, 5 trees", "5% in bag", "25% in bag", "100% in bag", "no repeats"
    )
    section.findings = [
        finding("More rows in the bag give a sharper picture.", (text, _falling(errors[:3]))),
        finding(
            "With or without replacement makes no noticeable difference.",
            (f"RMSE {errors[2]:.4f} with, {errors[3]:.4f} without", abs(errors[2] / errors[3] - 1) < 0.25),
        ),
    ]
    yield section

    section, errors, text = compared("§3.2.4.4.4 Candidates, 20 trees", "20 trees", "2 candidates")
    section.findings = [finding("Two candidates give a crisper picture than one.", (text, _falling(errors)))]
    yield section


def _beyond_the_pixels(surface: _Surface) -> Section:
    forest, side = surface.forest, 2 * surface.side - 1
    fine, known = forest.predict(surface.grid(side)).reshape(side, side), surface.square(surface.predicted)
    between = fine[::2, 1::2]
    stray = np.abs(between - np.clip(between, *np.sort([known[:, :-1], known[:, 1:]], axis=0))).max()
    wide = surface.grid(PIXELS, margin=0.5)
    outside = forest.predict(wide)
    gap = np.abs(outside - forest.predict(np.clip(wide, forest.low, forest.high))).max()
    eye = fine[side // 4 : side // 2, side // 4 : side // 2]
    return Section(
        title="§3.2.4.5 and §3.2.4.6 Interpolation and extrapolation",
        pictures={
            "original": surface.picture(surface.square(surface.data.y)),
            "a detail, enlarged": surface.picture(eye),
            "beyond the frame": surface.picture(outside.reshape(PIXELS, PIXELS)),
        },
        findings=[
            finding(
                "Interpolation adds no artefacts.",
                (f"a new pixel lies at most {stray:.3f} outside its neighbours' range", bool(stray < 0.1)),
            ),
            finding(
                "Outside the data, the prediction is that of the nearest point inside.",
                Certain(f"largest difference {gap:.1g}", bool(gap == 0)),
            ),
        ],
    )


def _partition(surface: _Surface) -> Section:
    height, leaf = surface.square(surface.data.y), surface.square(surface.predicted)
    change, divided = (np.abs([np.diff(values), np.diff(values.T)]) for values in (height, leaf))
    steep = change > np.median(change)
    cut_steep, cut_flat = float(np.mean(divided[steep] > 0)), float(np.mean(divided[~steep] > 0))
    leaves, region = np.unique(leaf, return_inverse=True)
    shade = np.random.default_rng(0).uniform(size=len(leaves))[region]
    return Section(
        title="§3.2.4.3 How one tree divides the Salustowicz surface",
        pictures={
            "surface": surface.picture(1 - (height - height.min()) / np.ptp(height)),
            "a shade for each leaf": surface.picture(shade),
        },
        findings=[
            finding(
                "The division follows the surface's rate of change.",
                (
                    f"{cut_steep:.0%} of neighbours are divided where it is steep, {cut_flat:.0%} where it is flat",
                    cut_steep > 1.2 * cut_flat,
                ),
            )
        ],
    )


def _falling(values: list[float]) -> bool:
    return all(later < earlier for earlier, later in pairwise(values))

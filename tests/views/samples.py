"""Reports to draw, and a way to see what was drawn."""

import io

import numpy as np
from rich.console import Console

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.forest import ForestReport
from varimp_tui.core.results.importance import MEASURES
from varimp_tui.core.results.report import DataReport, Report
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.core.results.verdict import Conclusion, Judgement, Subset
from varimp_tui.core.scoring import importance_of
from varimp_tui.syntax.printing import name_text
from varimp_tui.views.layout.look import Look
from varimp_tui.views.page.terminal import page_view

AWKWARD = [
    "[bold]T [°C]",
    "温度センサーの平均値_十分に長い名前です",
    "=1+1",
    "<script>alert(1)</script>",
    "bell\x07\x1b[31m\nred",
    "a|b *c* `d`",
    "gni_per_capita_of_the_female_population_2013",
    "gni_per_capita_of_the_male_population_2013",
]
ENGINES = ("forest.", "symbolic.", "formula.")


def drawn(view, width=80, height=None, screen=24):
    """The lines of text that a view gives in this space."""
    console = Console(file=io.StringIO(), width=width, height=screen, color_system=None)
    segments = console.render(view, console.options.update(height=height))
    return "".join(segment.text for segment in segments).splitlines()


def page(blocks, width=80, height=None):
    return drawn(page_view(blocks, Look()), width, height)


def made_up(inputs=25, all_methods=False, seed=0):
    """A full report. `inputs` are names, or how many; the first six drive the target and the first leads."""
    names = [f"x{index + 1}" for index in range(inputs)] if isinstance(inputs, int) else list(inputs)
    rng, drivers = np.random.default_rng(seed), names[:6]
    falling = 1 / np.arange(1, len(names) + 1) ** 1.3
    importance = {
        name: importance_of(names, falling * rng.uniform(0.7, 1.3, (5, len(names))))
        for name in MEASURES
        if all_methods or name.startswith(ENGINES)
    }
    terms = [f"{rng.normal() * 10!r}*{name_text(a)}/({name_text(drivers[0])} + {rng.random()!r})" for a in drivers]
    front = [
        Model(
            formula=" + ".join(terms[:used]),
            complexity=30 * used**2 // 3,
            size=8 * used - 1,
            error=0.6 / used,
            variables=drivers[:used],
        )
        for used in range(1, len(drivers) + 1)
    ]
    roles = ["driver"] * 6 + ["stand-in"] * 9 + ["undecided"] + ["noise"] * len(names)
    verdict = {
        name: Judgement(
            role=role,
            p=0.0002 if role == "driver" else 0.6,
            effect=share / 5 if role == "driver" else 0.0,
            reason=f"The held-out prediction tells that {name} is {role}, given the other drivers.",
            follows=names[0] if role == "stand-in" else None,
        )
        for name, role, share in zip(names, roles, falling, strict=False)
    }
    return Report(
        id="20260101-120000-ab12",
        data=DataReport(
            source="/data/plant.csv", target="yield", rows=4999, inputs=names, notes=["3 cells were empty."]
        ),
        outcome="drivers",
        conclusion=Conclusion(
            summary=f"{len(drivers)} of {len(names)} inputs drive yield. "
            "Together they explain 97% of its variance on held-out rows.",
            recommended=min(4, len(drivers)),
            rmse=13.1,
            r2=0.977,
        ),
        verdict=verdict,
        subsets=[Subset(inputs=drivers[:size], rmse=13 + 40 / size**2) for size in range(1, len(drivers) + 1)],
        importance=importance,
        forest=ForestReport(rmse=13.94, r2=0.9748, trees=500, curve=[(n, 13.8 + 9 / n) for n in (1, 5, 20, 100, 500)]),
        symbolic=SymbolicReport(rmse=27.2, r2=0.904, chosen=front[-1], front=front),
        baselines={"linear": Accuracy(rmse=29.7, r2=0.886), "pls": Accuracy(rmse=31.0, r2=0.87)}
        if all_methods
        else None,
        seconds={"forest": 2.0, "symbolic": 5.5, "verdict": 1.8},
        command="varimp run /data/plant.csv --target yield",
    )

"""`varimp.analyze`: the plan of a run on threads of the caller's process, with nothing written to disk."""

import sys
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import StageOutput
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.preparing import load
from varimp_tui.data.recipe import Recipe
from varimp_tui.runs import plan
from varimp_tui.runs.cpus import one_thread
from varimp_tui.runs.dispatching import Dispatcher
from varimp_tui.runs.executors import Job, make_executor
from varimp_tui.runs.result import Result
from varimp_tui.runs.warming import ready_kernels


@dataclass
class _InMemory:
    data: Dataset
    recipe: Recipe
    omitted: Arrays
    outputs: dict[str, StageOutput]

    def arrays(self, stage: str) -> Arrays:
        return self.outputs[stage].arrays if stage in self.outputs else {}


def analyze(table: Any, target: str | None = None, **settings: Any) -> Result:
    """Find which columns of `table` drive `target`, how few are enough, and by what formula.

    `table` is a path, the name of a built-in dataset, a Polars or pandas frame, or a dict of arrays. `settings`
    are the flags of `varimp run` with underscores, such as `methods=["forest"]` or `leaf_size=10`, and give the
    same numbers. Bad input raises `VarimpError`.
    """
    chosen = make_settings(settings, target=target)
    prepared = load(table, chosen)
    plan.check(prepared.data, chosen)
    job = Job(prepared.data, chosen, plan.stages_of(chosen, prepared.missing))
    report = plan.blank_report(prepared.source, prepared.data, list(prepared.notes), chosen)
    outputs: dict[str, StageOutput] = {}
    with closing(make_executor(chosen, processes=False)) as executor:
        executor.connect()
        executor.expect(job)
        ready_kernels(job.stages, chosen, _say_compiling)
        executor.prepare(job)
        with one_thread():
            for stage in job.stages:
                work = Dispatcher(executor, job)
                outputs[stage] = plan.run_stage(stage, job.data, prepared.missing, chosen, work, outputs)
                report.seconds[stage] = work.elapsed()
                report = report.merged(outputs[stage].findings)
                if stage == plan.IMPUTATION:
                    job = Job(plan.imputed(job.data, prepared.missing, outputs[stage].arrays), chosen, job.stages)
            report = report.merged(plan.score_holdout(prepared.holdout, outputs))
    report.status = "finished"
    return Result(report, _InMemory(job.data, prepared.recipe, prepared.omitted, outputs))


def _say_compiling() -> None:
    print("varimp: compiling the engines, which takes about a minute the first time only.", file=sys.stderr)

"""`kstat run` and `kstat demo`."""

from typing import Annotated

import typer

import kstat
from kstat.cli.options import Where, option
from kstat.report.result import Result

Jobs = Annotated[int, option("Processes that fit folds. Default: one for each core.", "N")]


def run(
    where: Where,
    study: Annotated[
        str, typer.Argument(metavar="STUDY.toml", help="Datasets, models and a design.")
    ],
    jobs: Jobs = -1,
    scheduler: Annotated[
        str | None, option("Fit on the Dask cluster of this scheduler.", "ADDRESS")
    ] = None,
) -> Result:
    """Train and compare a study's models. Run it again to resume.

    Example: kstat run study.toml --jobs 4
    """
    return kstat.run(study, jobs=jobs, scheduler=scheduler, **where)


def demo(where: Where, jobs: Jobs = -1) -> Result:
    """Train and compare four SVM kernels on three datasets, in experiment kstat-demo.

    Example: kstat demo
    """
    return kstat.demo(jobs=jobs, **where)

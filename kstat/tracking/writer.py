"""Writing runs through MLflow's public client, which works for every kind of tracking URI."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from mlflow import MlflowClient, entities
from mlflow.exceptions import MlflowException

from kstat.tracking.runs import KEY, REMOVED, FoundRun, Run

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class ClientWriter:
    """The runs of one experiment."""

    batch_size = 100  # runs that take about two seconds, for which other publishers wait

    def __init__(self, client: MlflowClient, experiment: entities.Experiment, threads: int = 1):
        self.client = client
        self.experiment = experiment
        self._threads = threads

    def create(self, runs: Sequence[Run]) -> list[str]:
        return self._each(self._create, runs)

    def update(self, runs: Sequence[tuple[str, Run]]) -> None:
        """Write over runs that exist, whole or in part. Any that someone deleted stay so."""
        self._each(lambda pair: self._update(*pair), runs)

    def remove(self, run_ids: Sequence[str]) -> None:
        self._each(self._remove, run_ids)

    def find(self, family: str = "") -> Iterator[FoundRun]:
        """kstat's runs, deleted ones too: all, or those of one evaluation or report."""
        token = None
        while True:
            page = self.client.search_runs(
                [self.experiment.experiment_id],
                f"tags.`{KEY}` LIKE '{family}%'",
                entities.ViewType.ALL,
                page_token=token,
            )
            for run in page:
                info = run.info
                yield FoundRun.of(info.run_id, info.status, info.lifecycle_stage, run.data.tags)
            if not (token := page.token):
                return

    def read(self, run_id: str) -> entities.Run | None:
        try:
            return self.client.get_run(run_id)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise

    def _is_active(self, run_id: str) -> bool:
        run = self.read(run_id)
        return run is not None and run.info.lifecycle_stage == "active"

    def _create(self, run: Run) -> str:
        created = self.client.create_run(
            self.experiment.experiment_id, run.started, dict(run.tags), run.name
        )
        run_id: str = created.info.run_id
        self._fill(run_id, run, tags={})
        return run_id

    def _update(self, run_id: str, run: Run) -> None:
        if self._is_active(run_id):
            self.client.update_run(run_id, "RUNNING")
            self._fill(run_id, run, run.tags)

    def _fill(self, run_id: str, run: Run, tags: Mapping[str, str]) -> None:
        """Every step can be repeated. FINISHED comes last, so that it stands for a whole run."""
        self.client.log_batch(
            run_id,
            [entities.Metric(*metric, run.started, run.step) for metric in run.metrics.items()],
            [entities.Param(*param) for param in run.params.items()],
            [entities.RunTag(*tag) for tag in tags.items()],
        )
        if run.dataset:
            self.client.log_inputs(run_id, [entities.DatasetInput(entities.Dataset(*run.dataset))])
        if run.files:
            with tempfile.TemporaryDirectory() as folder:
                for name, content in run.files.items():
                    Path(folder, name).write_bytes(content)
                self.client.log_artifacts(run_id, local_dir=folder)
        if run.ended is not None:
            self.client.set_terminated(run_id, run.status, run.ended)

    def _remove(self, run_id: str) -> None:
        if self._is_active(run_id):
            self.client.set_tag(run_id, REMOVED, "true")
            self.client.delete_run(run_id)

    def _each(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(work, items))

"""Completing the MLflow mirror."""

from typing import Unpack

from kstat.api.mirror import forget_outage, progress_of_publishing
from kstat.api.workspace import Where, Workspace
from kstat.core.errors import InputError, TrackingError, unknown
from kstat.report.result import Result
from kstat.tracking import helper, jobs
from kstat.tracking.address import runs_link
from kstat.tracking.backlog import read_backlogs

# Nothing else is waiting for it, so a slow MLflow gets longer than it does after logging.
_PATIENCE = 20
_FIELDS = ("experiment", "runs_written", "runs_deleted", "note")


def sync(**where: Unpack[Where]) -> Result:
    """Bring MLflow up to date with the whole store, or with the experiment that is named."""
    workspace = Workspace.resolve(**where)
    if not workspace.publish:
        raise InputError("sync does nothing but publish; leave out --no-publish.")
    address = workspace.address
    synced = _synchronise(workspace, workspace.experiment if workspace.experiment_named else None)
    rows = [
        dict(zip(_FIELDS, (s.experiment, s.written, s.deleted, s.note), strict=True))
        for s in synced
    ]
    links = [f"{s.experiment}: {runs_link(address.name, s.mlflow_id)}" for s in synced]
    title = f"MLflow at {address.name} is up to date"
    return Result.of(_FIELDS, rows, title, links if address.is_server else ())


def _synchronise(workspace: Workspace, experiment: str | None) -> list[jobs.Synced]:
    address = workspace.address
    known = [backlog.experiment for backlog in read_backlogs(workspace.store, address, None)]
    if experiment is not None and experiment not in known:
        raise unknown("experiment", experiment, known)
    try:
        with progress_of_publishing() as show:
            synced = helper.call(
                jobs.sync, workspace.store, address, experiment, patience=_PATIENCE, listener=show
            )
    except TrackingError as error:
        raise TrackingError(
            f"Cannot bring MLflow at {address.name} up to date: {error}. The store is intact. "
            "Check that MLflow is running and that --tracking-uri names it, then run `kstat sync`."
        ) from None
    forget_outage(workspace)
    return synced

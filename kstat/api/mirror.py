"""Keeping MLflow up to date after a commit. Nothing here fails or hangs for MLflow's sake."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Self

from kstat.api.workspace import Workspace
from kstat.core.errors import KstatError
from kstat.report.progress import progress
from kstat.store.publications import read_heads
from kstat.tracking import helper, jobs
from kstat.tracking.address import leaderboard_link
from kstat.tracking.backlog import read_backlogs

_log = logging.getLogger("kstat")

_TICK_SECONDS = 1.0
_RETRY_SECONDS = 15.0
# For so long after a failure, a loop is not warned again, nor kept waiting again by silence.
_RESPITE_SECONDS = 60.0

_silences: dict[object, tuple[float, helper.SilenceError]] = {}
_warnings: dict[object, float] = {}


def prepare(workspace: Workspace) -> None:
    """Have MLflow's slow start happen while the caller reads and stores; returns at once."""
    if workspace.publish:
        threading.Thread(target=_warm_up, args=(workspace,), daemon=True).start()


def publish(workspace: Workspace, evaluation_ids: Iterable[int]) -> None:
    """Bring the evaluations' runs up to date, and delete the runs of whatever is gone."""
    _publish_now(workspace, set(evaluation_ids))


def publish_report(workspace: Workspace, report_id: int) -> str | None:
    """Publish a leaderboard once, and say where it is. Returns its run's id."""
    if not _publish_now(workspace, {report_id}):
        return None
    address = workspace.address
    for backlog in read_backlogs(workspace.store, address, [report_id]):
        if backlog.subjects and (to := backlog.destination):
            with workspace.store.reading() as db:
                run_id = str(read_heads(db, to.id, [report_id])[report_id].run_id)
            link = leaderboard_link(address.name, to.mlflow_id, run_id)
            _log.info("Leaderboard: %s", link if address.is_server else "kstat ui")
            return run_id
    return None


def unpublished(workspace: Workspace) -> dict[int, int]:
    """For each evaluation or report that MLflow is behind on, the number of runs that it lacks."""
    backlogs = read_backlogs(workspace.store, workspace.address, None)
    return {subject: count for backlog in backlogs for subject, count in backlog.due.items()}


@contextmanager
def progress_of_publishing() -> Iterator[Callable[[jobs.Progress], None]]:
    with ExitStack() as bars:
        advance: Callable[[int], None] | None = None

        def show(news: jobs.Progress) -> None:
            nonlocal advance
            if news.total:
                bars.close()
                advance = bars.enter_context(progress("Publishing to MLflow", news.total))
            elif advance:
                advance(news.done)

        yield show


class BackgroundMirror:
    """Publishes evaluations while a block logs them, and the rest when the block is left.

    Its thread only waits for the helper process, so training loses no time to it. An unfinished
    evaluation is looked at every second, which also finds the folds that workers stored.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._pid = workspace, os.getpid()
        self._ids: set[int] = set()
        self._changed: set[int] = set()
        self._leaving, self._abandoned = threading.Event(), False
        self._news: queue.SimpleQueue[jobs.Progress | None] = queue.SimpleQueue()
        self._error: Exception | None = None

    def notify(self, evaluation_id: int) -> None:
        """Say that the evaluation has changed; returns at once."""
        self._ids.add(evaluation_id)
        self._changed.add(evaluation_id)

    def __enter__(self) -> Self:
        if self._workspace.publish:
            threading.Thread(target=self._follow, name="kstat mirror", daemon=True).start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if not self._workspace.publish or os.getpid() != self._pid:
            return
        try:
            if size := _backlog_size(self._workspace, self._ids) if self._ids else 0:
                self._error = InterruptedError("interrupted")
                if kind is not KeyboardInterrupt:
                    self._wait(size)
        except KstatError as error:
            self._error = error
        finally:
            self._abandoned = True
            self._leaving.set()
            if self._error:
                _warn(self._workspace, self._error)

    def _wait(self, size: int) -> None:
        self._leaving.set()
        with progress_of_publishing() as show:
            show(jobs.Progress(total=size))
            for news in iter(self._news.get, None):
                show(news)

    def _follow(self) -> None:
        _warm_up(self._workspace)
        watched: set[int] = set()
        pause = 0.0
        while not self._leaving.wait(pause):
            while self._changed:
                watched.add(self._changed.pop())
            try:
                watched = _publish(self._workspace, watched, self._tell) if watched else watched
                pause = _TICK_SECONDS
            except Exception:  # the last try decides what the user is told
                pause = _RETRY_SECONDS
        try:
            if not self._abandoned:
                _publish(self._workspace, set(self._ids), self._tell)
                self._error = None
        except Exception as error:
            self._error = error
        self._news.put(None)

    def _tell(self, news: jobs.Progress) -> None:
        if self._abandoned:
            raise InterruptedError  # which stops the helper
        if self._leaving.is_set():
            self._news.put(news)


def _warm_up(workspace: Workspace) -> None:
    with suppress(Exception):  # whatever is wrong, publishing will report it
        helper.call(jobs.warm_up, workspace.address)


def _publish_now(workspace: Workspace, ids: set[int]) -> bool:
    if not workspace.publish:
        return False
    try:
        if _backlog_size(workspace, ids):
            with progress_of_publishing() as show:
                _publish(workspace, ids, show)
    except (KstatError, OSError) as error:
        _warn(workspace, error)
        return False
    return True


def _backlog_size(workspace: Workspace, ids: Collection[int]) -> int:
    return sum(b.size for b in read_backlogs(workspace.store, workspace.address, ids))


def _publish(workspace: Workspace, ids: set[int], listener: helper.Listener) -> set[int]:
    route = _route(workspace)
    with helper.turn():  # so that threads in the queue learn of a silence
        since, silence = _silences.get(route, (0.0, None))
        if silence and time.monotonic() < since + _RESPITE_SECONDS:
            raise silence
        try:
            growing = helper.call(
                jobs.publish, workspace.store, workspace.address, ids, listener=listener
            )
        except helper.SilenceError as error:
            _silences[route] = time.monotonic(), error
            raise
    _warnings.pop(route, None)
    return growing


def forget_outage(workspace: Workspace) -> None:
    _silences.pop(_route(workspace), None)
    _warnings.pop(_route(workspace), None)


def _warn(workspace: Workspace, error: Exception) -> None:
    route, now = _route(workspace), time.monotonic()
    if route not in _warnings or now > _warnings[route] + _RESPITE_SECONDS:
        _warnings[route] = now
        _log.warning(
            "The results are stored, but MLflow at %s is not up to date: %s. "
            "`kstat sync` will complete it.",
            workspace.address.name,
            str(error).rstrip(". "),
        )


def _route(workspace: Workspace) -> object:
    return workspace.store.location, workspace.address.uri

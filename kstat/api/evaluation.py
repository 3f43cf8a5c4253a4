"""Logging folds one by one from a training loop."""

import logging
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kstat.api.classes import folds_of
from kstat.api.consistency import check_as_a_whole
from kstat.api.measuring import save
from kstat.api.mirror import BackgroundMirror
from kstat.api.recording import apply, checked, plan_for, recording
from kstat.api.workspace import Workspace
from kstat.core.errors import InputError, StoreError
from kstat.core.evaluations import Evaluation, State
from kstat.core.folds import Batch, FoldKey
from kstat.core.rows import PredictionRows, named_columns
from kstat.core.versions import after_block, candidate, check_resumable, while_writing
from kstat.store.datasets import ensure_dataset
from kstat.store.evaluations import open_evaluation, read_evaluations_by_id, read_versions
from kstat.store.fold_reads import read_folds
from kstat.store.session import Session

_log = logging.getLogger("kstat")


class OpenEvaluation:
    """A version that is taking folds. It is unfinished until `finish` is called.

    `header` names it and holds no folds. With a `recipe`, the model's newest version is resumed if
    it has the same one.
    """

    def __init__(
        self,
        workspace: Workspace,
        header: Batch,
        mirror: BackgroundMirror | None = None,
        recipe: str | None = None,
    ) -> None:
        self._workspace, self._mirror = workspace, mirror
        self._knows_all_folds = recipe is not None
        self._closed = self._bare_scores = self._fitted_by_kstat = False
        self._token, self._was_finished = uuid.uuid4().hex[:12], False
        header = checked(header)
        with workspace.store.writing() as db:
            dataset = ensure_dataset(db, workspace.experiment, header.dataset)
            versions = read_versions(db, dataset, header.model)
            found = None
            if header.version is not None:
                found = candidate(versions, header)
            elif recipe is not None and versions and versions[-1].recipe == recipe:
                found = versions[-1]
            if found is None:
                found = open_evaluation(db, dataset, header, workspace.git_commit, recipe)
            else:
                check_resumable(found, header)
                self._was_finished = found.state is State.FINISHED
            self.stored = self._save_running(db, found)
        self._opened_at = self.stored.revision
        self._header = replace(header, version=found.version)

    def __getstate__(self) -> dict[str, Any]:
        # A worker process only stores; the block's own process mirrors what it stored.
        return {**vars(self), "_mirror": None}

    @property
    def version(self) -> str:
        """Pass it as `version=` to resume this evaluation."""
        return self.stored.version

    def held(self) -> set[FoldKey]:
        """The (repeat, fold) pairs that are stored, which a resumed loop can skip.

        None are with `replace=True`, which is there to log them again.
        """
        if self._header.replace:
            return set()
        with self._workspace.store.reading() as db:
            return {fold.key for fold in read_folds(db, [self.stored.id])[self.stored.id]}

    def log_fold(
        self,
        fold: int | None = None,
        y_true: ArrayLike | None = None,
        y_pred: ArrayLike | None = None,
        *,
        ids: ArrayLike | None = None,
        n_train: int | None = None,
        repeat: int | None = None,
        y_score: ArrayLike | None = None,
        classes: Sequence[Any] | None = None,
        threshold: float | None = None,
        groups: ArrayLike | None = None,
        segments: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Store one fold. When this returns, it survives a crash."""
        if y_true is None or np.asarray(fold).ndim:
            raise InputError("log_fold takes the fold's number, then y_true and y_pred.")
        self.log_rows(
            PredictionRows(
                y_true,
                y_pred,
                y_score=y_score,
                classes=classes,
                threshold=threshold,
                ids=ids,
                fold=fold,
                repeat=repeat,
                n_train=n_train,
                groups=groups,
                segments=named_columns(segments),
            )
        )

    def log_rows(self, rows: PredictionRows) -> None:
        """Store any number of folds in one transaction."""
        if self._closed:
            raise InputError(
                f"The block of {self.stored.name} has ended. To add folds, open it again with "
                f"version={self.version!r}."
            )
        folds = folds_of(rows, self.stored.dataset, self._header.positive)
        batch = replace(self._header, folds=folds)
        with recording(self._workspace) as db:
            current = self._current(db)
            planned = plan_for(db, batch, current)
            updated = apply(db, current, batch, planned)
            if planned.to_store or updated.completion != current.completion:
                updated = self._save_running(db, updated, replaced=bool(planned.to_remove))
        self._bare_scores |= rows.y_score is not None and rows.names_no_score_class
        self._fitted_by_kstat = rows.scores_are_bound
        self._note(updated)

    def finish(self) -> None:
        """Mark it as no longer running, unless it has no folds or other workers have not ended."""
        self._closed = True
        with self._workspace.store.writing() as db:
            current = self._current(db)
            untouched = current.revision == self._opened_at
            if self._was_finished and untouched and not self._header.replace:
                _log.warning(
                    f"{current.name} was finished already, and nothing was added. For a "
                    "retrained model, name a new version or pass replace=True."
                )
            if current.n_folds and not self._fitted_by_kstat:
                check_as_a_whole(db, current, self._bare_scores)
            # A study ends only when it holds every fold, so it waits for no one.
            since = current.revision if self._knows_all_folds else self._opened_at
            completion = after_block(current, self._token, since)
            if not current.n_folds:
                completion = replace(completion, running=True)
            current = save(db, replace(current, completion=completion))
            _warn_of_a_block_per_fold(db, current)
        self._note(current)

    def abandon(self) -> None:
        """Leave it unfinished, whatever other workers have marked it."""
        self._closed = True
        # The error that ended the block matters more than any here.
        with suppress(InputError, StoreError), self._workspace.store.writing() as db:
            self._note(self._save_running(db, self._current(db)))

    def _save_running(self, db: Session, stored: Evaluation, replaced: bool = False) -> Evaluation:
        return save(db, replace(stored, completion=while_writing(stored, self._token, replaced)))

    def _current(self, db: Session) -> Evaluation:
        found = read_evaluations_by_id(db, [self.stored.id])
        if not found or found[0].uid != self.stored.uid:
            raise InputError(f"{self.stored.name} was deleted while it was being logged.")
        return found[0]

    def _note(self, evaluation: Evaluation) -> None:
        self.stored = evaluation
        if self._mirror is not None:
            self._mirror.notify(evaluation.id)


def _warn_of_a_block_per_fold(db: Session, stored: Evaluation) -> None:
    pair = read_versions(db, stored.dataset, stored.model)[-2:]
    if len(pair) == 2 and all(v.n_folds == 1 and v.params == stored.params for v in pair):
        earlier, later = (folds[0].key for folds in read_folds(db, [v.id for v in pair]).values())
        if earlier != later:
            _log.warning(
                f"{pair[0].name} and {pair[1].name} hold one fold each, and only the last is "
                "compared. Put the loop inside the `with` block, or give each the same version=."
            )

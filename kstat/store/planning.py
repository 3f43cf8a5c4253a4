"""Keeping PostgreSQL's plans for the views quick after a bulk load.

SQLite needs nothing: the views fix its order of joins.
"""

from kstat.store.session import Session

_BULK_ROWS = 100_000
# Told the true mean, the planner lets a few huge folds make it read all samples for a small one.
_ROWS_PER_FOLD = 50
# Autovacuum never analyses a table of under 50 rows, and comes to the others up to a minute late.
_TABLES = """kstat_experiments, kstat_datasets, kstat_classes, kstat_samples, kstat_metrics,
    kstat_stored_evaluations, kstat_stored_folds, kstat_stored_predictions, kstat_stored_cells,
    kstat_stored_metrics"""


def refresh_statistics(db: Session) -> None:
    """At the end of a write. For a role that does not own the tables, it changes nothing."""
    if not db.postgres or db.rows_inserted < _BULK_ROWS:
        return
    if db.value(
        """SELECT attoptions IS NULL AND pg_has_role(relowner, 'USAGE')
           FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
           WHERE c.oid = 'kstat_stored_predictions'::regclass AND attname = 'fold_id'"""
    ):
        share = 1 / _ROWS_PER_FOLD
        db.run(f"ALTER TABLE kstat_stored_predictions ALTER fold_id SET (n_distinct = -{share})")
    db.run("SET LOCAL default_statistics_target = 3")  # a small sample; autovacuum refines it
    db.run(f"ANALYZE (SKIP_LOCKED) {_TABLES}")

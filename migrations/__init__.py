"""Alembic revisions of the results store, installed as kstat_migrations."""

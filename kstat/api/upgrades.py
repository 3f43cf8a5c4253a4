"""The store's schema version."""

from typing import Unpack

from kstat.api.workspace import Where, Workspace
from kstat.report.result import Result
from kstat.store import database
from kstat.store.database import Store, refuse_newer


def db_status(**where: Unpack[Where]) -> Result:
    """The store's schema version beside this kstat's."""
    return _status(Workspace.resolve(**where).store, {})


def db_upgrade(**where: Unpack[Where]) -> Result:
    """Create the store, or migrate it to this kstat's schema. A SQLite file is backed up first."""
    from kstat.store.upgrades import upgrade

    store = Workspace.resolve(**where).store
    backup = upgrade(store)
    return _status(store, {"backup": backup and str(backup)})


def _status(store: Store, more: dict[str, object]) -> Result:
    version, current = store.schema_version(), database.SCHEMA_VERSION
    if version is not None:
        refuse_newer(store.location, version)
    status = {None: "not created", current: "up to date"}.get(version, "needs `kstat db upgrade`")
    row = {
        "store": str(store.location),
        "schema": version,
        "kstat_schema": current,
        "status": status,
    }
    return Result.of([*row, *more], [row | more])

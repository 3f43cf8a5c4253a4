"""A small store as each released schema wrote it, and the input that it was made from.

`python -m tests.store.released POSTGRES_URL` writes the current schema's two files; the URL names
an empty database. Never write a released schema's files again.
"""

import pandas as pd

import kstat

BASE = pd.DataFrame(
    {
        "fold": [0, 1, 0, 1, 1, 0],
        "sample_id": ["001", "002", "003", "004", "005", "006"],
        "y_true": ["ill", "ill", "well", "well", "ill", "well"],
        "y_pred": ["ill", "ill", "ill", "well", "well", "well"],
        "proba_ill": [0.9, 0.8, 0.6, 0.1, 0.4, 0.3],
        "group": ["p1", "p2", "p1", "p2", "p3", "p4"],
        "site": ["north", "north", "north", "south", "south", "south"],
    }
)
MODEL = BASE.assign(
    y_pred=["ill", "ill", "ill", "well", "ill", "well"], proba_ill=[0.9, 0.8, 0.6, 0.1, 0.7, 0.3]
)
SCORES = pd.DataFrame({"model": "ridge", "dataset": "houses", "fold": [0, 1], "rmse": [3.5, 4.25]})


def fill(**where):
    where["publish"] = False
    options = {"positive": "ill", "params": {"C": 1.5}, "segments": "site", **where}
    receipts = [
        kstat.log(BASE, "base", "clinic", **options),
        kstat.log(MODEL, "model", "clinic", **options),
        kstat.import_scores(SCORES, **where),
    ]
    kstat.compare(baseline="base", dataset="clinic", **where)
    return [receipt.rows[0] for receipt in receipts]

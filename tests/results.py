"""Made-up predictions whose right answers can be worked out by hand."""

import numpy as np
import pandas as pd

import kstat

# Per-fold differences whose t-tests are known.
D = [0.02, 0.01, 0.03, -0.01, 0.02, 0, 0.04, 0.01, -0.02, 0.03]


def k_fold(n=60, k=5, repeats=1, seed=0, wrong=0.2, noise=1, classes=("0", "1")):
    """`seed` shuffles the splits; `noise` picks the wrong predictions."""
    shuffle, errors = np.random.default_rng(seed), np.random.default_rng([noise, 99])
    labels = np.array(classes, dtype=object)
    parts = []
    for repeat in range(repeats):
        for fold, ids in enumerate(np.array_split(shuffle.permutation(n), k)):
            predicted = (ids + (errors.random(len(ids)) < wrong)) % len(labels)
            columns = {"y_true": labels[ids % len(labels)], "y_pred": labels[predicted]}
            parts.append(
                pd.DataFrame({"repeat": repeat, "fold": fold, "sample_id": ids, **columns})
            )
    return pd.concat(parts, ignore_index=True)


def with_accuracies(accuracies, seed=0):
    """A repeated 10-fold of 1,000 samples whose folds have exactly these accuracies."""
    frame = k_fold(1000, 10, len(accuracies) // 10, seed, wrong=0)
    place = frame.groupby(["repeat", "fold"]).cumcount()
    wrong = place >= np.repeat(np.round(100 * np.array(accuracies)), 100)
    return frame.assign(y_pred=np.where(wrong, flipped(frame.y_true), frame.y_true))


def with_agreement(both, baseline_only, model_only, neither):
    """The baseline's and the model's predictions on one test set."""
    counts = [both, baseline_only, model_only, neither]
    ids = np.arange(sum(counts))
    frame = pd.DataFrame({"sample_id": [f"s{i}" for i in ids], "y_true": (ids % 2).astype(str)})
    return [
        frame.assign(y_pred=np.where(np.repeat(right, counts), frame.y_true, flipped(frame.y_true)))
        for right in ([1, 1, 0, 0], [1, 0, 1, 0])
    ]


def flipped(labels):
    return np.where(np.asarray(labels) == "1", "0", "1")


def as_seeds(frames):
    return pd.concat(
        [frame.assign(repeat=seed) for seed, frame in enumerate(frames)], ignore_index=True
    )


def log(frame, model="model", dataset="data", **options):
    return kstat.log(frame, model, dataset, publish=False, **options).rows[0]


def log_pair(baseline, model, **options):
    log(baseline, "base", **options)
    log(model, "model", **options)


def compare(*models, baseline="base", **options):
    """Rows by model."""
    rows = kstat.compare(models, baseline=baseline, publish=False, **options).rows
    return {row["model"]: row for row in rows}


def verdict(**options):
    return compare(**options)["model"]


def select(query, **where):
    return [tuple(row.values()) for row in kstat.sql(query, **where).rows]

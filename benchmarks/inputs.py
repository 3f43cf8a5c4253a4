"""Made-up predictions of any shape."""

from pathlib import Path

import numpy as np
import pandas as pd


def predictions(
    *,
    datasets: int = 1,
    models: int = 2,
    samples: int | tuple[int, int] = 500,
    folds: int = 10,
    repeats: int = 1,
    classes: int = 2,
    text_ids: bool = False,
    scores: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Models m0, m1, ... of 80 to 90% accuracy on shared splits. `samples` may be a range."""
    rng = np.random.default_rng(seed)
    parts = []
    for dataset in range(datasets):
        n = samples if isinstance(samples, int) else int(rng.integers(*samples))
        y = rng.integers(classes, size=n)
        names = pd.Series(np.arange(n))
        if text_ids:
            codes = rng.choice(2**62, n, replace=False).tolist()
            names = pd.Series([f"scans/site-{code % 97:02}/{code:016x}.png" for code in codes])
        ids = np.concatenate([rng.permutation(n) for _ in range(repeats)])
        place = np.arange(len(ids))
        split = {"repeat": place // n, "fold": place % n * folds // n}
        rows = pd.DataFrame({**split, "sample_id": names.array[ids], "y_true": y[ids]})
        for model in range(models):
            wrong = rng.random(len(ids)) < rng.uniform(0.1, 0.2)
            y_pred = (y[ids] + wrong * rng.integers(1, classes, size=len(ids))) % classes
            part = rows.assign(dataset=f"d{dataset}", model=f"m{model}", y_pred=y_pred)
            if scores:
                part["y_score"] = ((y_pred == 1) + rng.random(len(ids))) / 2
            parts.append(part)
    return pd.concat(parts, ignore_index=True)


def study(datasets: int = 21, seed: int = 0) -> pd.DataFrame:
    """The shape of a paper's study: 9 models, 10 x 10-fold, 100 to 700 samples."""
    return predictions(datasets=datasets, models=9, samples=(100, 700), repeats=10, seed=seed)


def write_study(frame: pd.DataFrame, file: str) -> None:
    """A study of the predictions' shape. Its models fit quickly, so the rest of the work shows."""
    rng = np.random.default_rng(0)
    lines = ["[design]", f"folds = {frame.fold.nunique()}", f"repeats = {frame.repeat.nunique()}"]
    for name, rows in frame.query("model == 'm0' and repeat == 0").groupby("dataset"):
        centres = rng.normal(size=(rows.y_true.max() + 1, 5))
        X = centres[rows.y_true] + rng.normal(size=(len(rows), 5))
        features = {f"x{place}": column for place, column in enumerate(X.T)}
        rows[["sample_id", "y_true"]].assign(**features).to_csv(f"{name}.csv", index=False)
        lines += [f"[datasets.{name}]", f'source = "{name}.csv"']
        lines += ['target = "y_true"', 'id = "sample_id"']
    for place, name in enumerate(frame.model.unique()):
        lines += [f"[models.{name}]", 'estimator = "sklearn.naive_bayes.GaussianNB"']
        lines += [f"params.var_smoothing = {10.0**-place}"]
    Path(file).write_text("\n".join(lines))

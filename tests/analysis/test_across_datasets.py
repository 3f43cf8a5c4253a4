import numpy as np
import pytest
from scipy import stats

import kstat
from tests.results import D, k_fold, log, with_accuracies

# `good` is far ahead on three datasets; `near` leads `base` by a little, but not surely.
LEVELS = {"good": (0.9, 0.9, 0.9, 0.5), "near": (0.7,) * 4, "base": (0.7,) * 4}


@pytest.fixture
def study():
    for model, levels in LEVELS.items():
        for number, level in enumerate(levels):
            log(with_accuracies(level + np.array(D) * (model != "base")), model, f"d{number}")


def test_net_wins_and_friedman(study):
    result = kstat.rank(publish=False)
    assert [tuple(row.values()) for row in result.rows] == [
        ("accuracy", "good", 1, 6, 2, 4, 1.5),
        ("accuracy", "near", 2, 1, 3, -2, 1.75),
        ("accuracy", "base", 3, 1, 3, -2, 2.75),
    ]
    means = [np.array(levels) + 0.013 * (model != "base") for model, levels in LEVELS.items()]
    (tests,) = result.extra["tests"]
    assert [tests["friedman_statistic"], tests["friedman_p"]] == pytest.approx(
        list(stats.friedmanchisquare(*means))
    )
    assert tests["critical_difference"] == pytest.approx(2.343 * np.sqrt(12 / 24), abs=1e-3)


def test_a_dataset_counts_only_if_all_models_are_comparable_on_it(study):
    log(with_accuracies([0.99] * 10, seed=5), "good", "d3", version="reshuffled")
    with pytest.raises(ZeroDivisionError), kstat.evaluation("crashed", "d0", publish=False):
        _ = 1 / 0
    result = kstat.rank(publish=False)
    assert [row["net_wins"] for row in result.rows] == [6, -3, -3]
    assert [left["dataset"] for left in result.extra["left_out"]] == ["d3"]
    assert "Not ranked: crashed@1 is unfinished" in str(result)


def test_consensus_counts_datasets_by_method_and_criterion(study):
    result = kstat.consensus(baseline="base", adjust="none", publish=False)
    cells = {
        (r["model"], r["test"], r["metric"]): (r["better"], r["level"], r["worse"], r["verdict"])
        for r in result.rows
    }
    assert len(cells) == 30
    assert cells["good", "corrected-t", "accuracy"] == (3, 0, 1, "better")
    assert cells["near", "mean", "accuracy"] == (4, 0, 0, "better")
    assert cells["near", "corrected-t", "accuracy"] == (0, 4, 0, "level")
    assert result.extra["verdicts"][0]["verdict"] == "better"
    assert "* disagrees" in str(result)


def test_consensus_uses_macro_forms_with_more_than_two_classes():
    for model, wrong in {"base": 0.5, "model": 0.05}.items():
        log(k_fold(300, wrong=wrong, classes=("a", "b", "c")), model)
    rows = kstat.consensus(baseline="base", publish=False).rows
    assert [row["verdict"] for row in rows] == ["better"] * 15

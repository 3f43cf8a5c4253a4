"""The rules on versions, each by the mistake that it prevents."""

import pytest

import kstat
from kstat.api.workspace import Workspace
from tests.results import compare, k_fold, log, select

FIRST, RETRAINED = k_fold(noise=1), k_fold(noise=2)


def fold(frame, number):
    return frame[frame.fold == number]


def versions():
    return select("SELECT version, state, n_folds FROM kstat_evaluations ORDER BY version_number")


def log_block(frame, folds, model="model", **options):
    with kstat.evaluation(model, "data", publish=False, **options) as evaluation:
        for number in folds:
            rows = fold(frame, number)
            evaluation.log_fold(number, rows.y_true, rows.y_pred, ids=rows.sample_id)


def test_workers_that_each_log_a_fold_fill_one_version(db):
    for number in range(5):
        log(fold(FIRST, number), params={"C": 1})
    assert versions() == [("1", "finished", 5)]


def test_logging_twice_changes_nothing(db):
    log(FIRST)
    before = (
        select("SELECT * FROM kstat_stored_evaluations"),
        select("SELECT * FROM kstat_predictions"),
    )
    receipt = log(FIRST.sample(frac=1, random_state=0))
    assert (receipt["added"], receipt["already_held"]) == (0, 5)
    assert (
        select("SELECT * FROM kstat_stored_evaluations"),
        select("SELECT * FROM kstat_predictions"),
    ) == before


def test_other_params_open_the_next_version(db):
    log(FIRST, params={"C": 1})
    log(fold(FIRST, 0), params={"C": 2})
    assert versions() == [("1", "finished", 5), ("2", "finished", 1)]


def test_a_retrained_model_is_a_new_version_never_a_blend(db):
    log(FIRST)
    log(RETRAINED)
    assert versions() == [("1", "finished", 5), ("2", "finished", 5)]
    rows = kstat.compare(baseline="model@1", publish=False).rows
    assert {row["version"]: row["mean"] for row in rows} == pytest.approx(
        {v: (frame.y_true == frame.y_pred).mean() for v, frame in (("1", FIRST), ("2", RETRAINED))}
    )


def test_a_partial_contradiction_is_refused_and_conflicts_the_version_until_replaced(db):
    log(FIRST)
    log(FIRST, "base")
    with pytest.raises(kstat.InputError, match=r"fold 3.*--replace.*--version"):
        log(fold(RETRAINED, 3))
    assert compare()["model"]["verdict"] == "not-comparable"
    assert "conflicted" in compare()["model"]["note"]
    assert select("SELECT DISTINCT model FROM kstat_leaderboard") == [("base",)]
    assert log(fold(RETRAINED, 3), replace=True)["replaced"] == 1
    assert compare()["model"]["p_value"] is not None
    assert select("SELECT COUNT(*) FROM kstat_predictions WHERE model = 'model'") == [(60,)]


def test_every_model_that_a_file_contradicts_is_marked(db):
    def both(frame):
        return [frame.assign(model="a"), frame.assign(model="b")]

    kstat.log(both(FIRST), publish=False)
    with pytest.raises(kstat.InputError):
        kstat.log(both(fold(RETRAINED, 3)), publish=False)
    assert select("SELECT state FROM kstat_evaluations") == [("conflicted",)] * 2


@pytest.mark.parametrize("dropped", [["fold", "repeat"], ["fold", "repeat", "sample_id"]])
def test_a_second_fold_without_a_number_is_not_taken_for_a_re_run(dropped):
    log(fold(FIRST, 0).drop(columns=dropped))
    with pytest.raises(kstat.InputError, match="--fold"):
        log(fold(FIRST, 1).drop(columns=dropped))
    log(fold(RETRAINED, 0).drop(columns=dropped))
    assert versions() == [("1", "finished", 1), ("2", "finished", 1)]


def test_labels_keep_interleaved_re_runs_apart(db):
    for number in range(5):
        log(fold(FIRST, number), version="job-7")
        log(fold(RETRAINED, number), version="job-8")
    assert versions() == [("job-7", "finished", 5), ("job-8", "finished", 5)]
    assert kstat.compare("model", baseline="model@job-7", publish=False).exit_status == 0


def test_a_counted_version_never_takes_a_labels_name():
    log(FIRST, version="2")
    log(FIRST, params={"C": 2})
    assert [version for version, *_ in versions()] == ["2", "3"]


def test_a_crashed_block_keeps_its_folds_is_not_compared_and_can_be_resumed(db):
    log(FIRST, "base")
    log(FIRST)
    with pytest.raises(ValueError, match="empty"):
        log_block(RETRAINED, [0, 1, 99])
    row = compare()["model"]
    assert (row["version"], row["verdict"], row["mean"]) == ("2", "not-comparable", None)
    assert "unfinished" in row["note"]
    with kstat.evaluation("model", "data", version=2, publish=False) as evaluation:
        assert evaluation.held() == {(0, 0), (0, 1)}
    log_block(RETRAINED, range(5), version=2)
    assert compare()["model"]["mean"] == pytest.approx(
        (RETRAINED.y_true == RETRAINED.y_pred).mean()
    )


def test_a_block_that_has_ended_takes_no_folds():
    with kstat.evaluation("model", publish=False) as evaluation:
        evaluation.log_fold(0, [0, 1], [0, 1])
    with pytest.raises(kstat.InputError, match="has ended"):
        evaluation.log_fold(1, [0, 1], [0, 1])


def test_a_sample_cannot_gain_a_second_label_in_a_later_call(db):
    log(FIRST)
    relabelled = FIRST.assign(repeat=1, y_true=FIRST.y_true.where(FIRST.sample_id != 8, "1"))
    with pytest.raises(kstat.InputError, match="Sample 8 would have two true labels"):
        log(relabelled)
    assert versions() == [("1", "finished", 5)]


def test_ids_that_count_each_folds_rows_are_positions(db):
    for model in ("base", "model"):
        log_block(FIRST.assign(sample_id=FIRST.groupby("fold").cumcount()), range(5), model)
    row = compare(test_train_ratio="1/4")["model"]
    assert (row["pairing"], row["design"]) == ("position", "5 splits")
    assert select("SELECT * FROM kstat_sample_errors") == []


def test_a_later_import_cannot_turn_a_metric_round_unasked():
    scores = {"fold": [0, 1], "regret": [0.1, 0.2]}
    kstat.import_scores(scores, model="a", lower_is_better="regret", publish=False)
    with pytest.raises(kstat.InputError, match="lower is better for regret"):
        kstat.import_scores(scores, model="b", higher_is_better="regret", publish=False)


def test_a_version_stays_conflicted_until_every_contradicted_fold_is_replaced(db):
    log(FIRST)
    for number in (0, 1):
        with pytest.raises(kstat.InputError):
            log(fold(RETRAINED, number))
    log_block(RETRAINED, [], version=1, replace=True)
    assert log(fold(RETRAINED, 0), replace=True)["state"] == "conflicted"
    log_block(RETRAINED, [1], version=1, replace=True)
    assert versions() == [("1", "finished", 5)]


@pytest.mark.parametrize("mended_by", ["block", "call"])
def test_a_replacement_that_stopped_halfway_is_not_resumed_into_a_blend(db, mended_by):
    log(FIRST, version="job")
    with pytest.raises(kstat.InputError, match="empty"):  # there is no fold 9
        log_block(RETRAINED, [0, 1, 2, 9], version="job", replace=True)
    with pytest.raises(kstat.InputError, match=r"two runs.*replace=True"):
        log_block(RETRAINED, [], version="job")
    assert log(fold(RETRAINED, 0), version="job")["state"] == "unfinished"
    if mended_by == "block":
        log_block(RETRAINED, range(5), version="job", replace=True)
    else:
        log(RETRAINED, version="job", replace=True)
    log_block(RETRAINED, [], version="job")
    assert versions() == [("job", "finished", 5)]
    right = (RETRAINED.y_true == RETRAINED.y_pred).sum()
    assert select("SELECT SUM(correct) FROM kstat_predictions") == [(right,)]


@pytest.mark.parametrize("other", ["ends", "raises", "is killed"])
def test_a_worker_that_ends_does_not_finish_the_work_of_one_beside_it(db, other):
    def worker():
        return kstat.evaluation("model", "data", version="job", publish=False)

    beside = worker()
    opened = beside.__enter__()
    with worker() as evaluation:
        evaluation.log_fold(0, [0, 1], [0, 1])
        opened.log_fold(1, [1, 0], [0, 1])
        if other == "raises":
            beside.__exit__(MemoryError, MemoryError(), None)
    assert versions() == [("job", "unfinished", 2)]
    if other == "ends":
        beside.__exit__(None, None, None)
    else:
        with worker() as resumed:
            assert resumed.held() == {(0, 0), (0, 1)}
    assert versions() == [("job", "finished", 2)]


def test_a_block_that_was_stored_without_its_workers_is_resumed(db):
    log(FIRST)
    with Workspace.resolve().store.writing() as session:
        session.run("UPDATE kstat_stored_evaluations SET completion = '[true, [], []]'")
    assert kstat.list().rows[0]["state"] == "unfinished"
    log_block(FIRST, [], version=1)
    assert kstat.list().rows[0]["state"] == "finished"


def test_true_stays_one_class_when_a_later_fold_brings_other_words():
    with kstat.evaluation("model", "data", publish=False) as evaluation:
        evaluation.log_fold(0, ["true", "false"], ["true", "true"])
        evaluation.log_fold(1, ["true", "half-true"], ["true", "false"])
    query = "SELECT y_true, y_pred, SUM(n) FROM kstat_confusion GROUP BY 1, 2 ORDER BY 1, 2"
    assert select(query) == [("0", "1", 1), ("1", "1", 2), ("half-true", "0", 1)]


def test_replace_does_not_blend_other_splits_into_a_k_fold():
    log(FIRST)
    with pytest.raises(kstat.InputError, match="blend two runs"):
        log(k_fold(k=2), replace=True)
    assert log(k_fold(seed=5), replace=True)["replaced"] == 5


def test_a_corrected_label_is_no_longer_a_class(db):
    log(FIRST.assign(y_true=FIRST.y_true.where(FIRST.sample_id != 8, "2")))
    log(FIRST, replace=True)
    assert select("SELECT n_folds FROM kstat_leaderboard WHERE metric = 'f1'") == [(5,)]


def test_a_failed_fold_is_remembered_until_it_has_a_result():
    def state(accuracies):
        scores = {"fold": [*accuracies], "accuracy": [*accuracies.values()]}
        return kstat.import_scores(scores, model="m", publish=False).rows[0]["state"]

    assert state({0: None, 1: 0.5, 2: 0.6}) == "incomplete"
    assert state({1: 0.5, 2: 0.6, 3: 0.7}) == "incomplete"
    assert state({0: 0.4}) == "finished"


@pytest.mark.parametrize("logged", [[], [0, 1]])
def test_logging_all_folds_finishes_a_crashed_block(logged):
    with pytest.raises(kstat.InputError):
        log_block(FIRST, [*logged, 99])
    assert log(FIRST)["state"] == "finished"


def test_scores_and_predictions_and_params_of_other_types_never_share_a_version():
    log(FIRST)
    kstat.import_scores(
        {"repeat": [1], "fold": [0], "accuracy": [0.3]}, "model", "data", publish=False
    )
    log(fold(FIRST, 0), params={"max_features": 1})
    log(fold(FIRST, 1), params={"max_features": 1.0})
    assert [n_folds for *_, n_folds in versions()] == [5, 1, 1, 1]


def test_a_loop_that_skips_held_folds_cannot_pass_for_a_retraining(caplog):
    log_block(FIRST, range(5), version="job")
    log_block(RETRAINED, [], version="job")
    assert "finished already" in caplog.text
    with kstat.evaluation("model", "data", version="job", replace=True, publish=False) as again:
        assert again.held() == set()


def test_a_block_for_each_fold_is_pointed_out(caplog):
    for number in range(2):
        log_block(FIRST, [number])
    assert "Put the loop inside" in caplog.text


def test_leave_one_out_ids_that_start_like_positions_still_name_samples():
    log_block(FIRST.assign(fold=FIRST.sample_id), range(6))
    assert len(select("SELECT * FROM kstat_sample_errors")) == 6


def test_a_block_without_with_says_so():
    with pytest.raises(kstat.InputError, match=r"inside `with kstat\.evaluation"):
        kstat.evaluation("model").log_fold(0, [0, 1], [0, 1])

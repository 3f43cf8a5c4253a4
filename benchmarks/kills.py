"""Kill a training loop and its MLflow mirror with SIGKILL, again and again, and check what is left.

    python benchmarks/kills.py [--kills 50] [--server | --tracking-uri URI] [--db URL]

After each kill no fold may be partial, and none that was acknowledged may be lost. After a re-run
and `sync`, MLflow must hold one parent and one whole run for each fold. Half of the kills come at
any moment, start-up included, and half wait for the mirror to be in the middle of a write.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

import kstat

FOLDS, ROWS = 40, 30
KILLS_PER_JOB = 5
LONGEST_DELAY = 4.0

WRITER = f"""
import sys, time, kstat
with kstat.evaluation("model", version="job") as evaluation:
    held = evaluation.held()
    for fold in range({FOLDS}):
        ids = [fold * {ROWS} + row for row in range({ROWS})]
        evaluation.log_fold(fold, [i % 2 for i in ids], [i % 3 % 2 for i in ids], ids=ids)
        print(fold, flush=True)
        time.sleep(0 if (0, fold) in held else float(sys.argv[1]))
"""


def rows(query):
    try:
        return kstat.sql(query).rows
    except kstat.NothingToCompareError:  # killed before there was a store
        return ()


def runs_in_doubt(experiment):
    return rows(f"""SELECT r.id FROM kstat_runs r
                    JOIN kstat_destinations d ON d.id = r.destination_id
                    WHERE d.experiment = '{experiment}' AND r.run_id IS NULL""")


def kill_once(experiment, chance):
    """Returns the folds that the writer acknowledged before it died."""
    writer = subprocess.Popen([sys.executable, "-c", WRITER, "0.25"], stdout=subprocess.PIPE)
    if chance.random() < 0.5:
        time.sleep(chance.uniform(0, LONGEST_DELAY))
    else:
        before = runs_in_doubt(experiment)
        while writer.poll() is None and runs_in_doubt(experiment) in ((), before):
            time.sleep(0.002)
        time.sleep(chance.expovariate(50))
    with suppress(psutil.NoSuchProcess):
        for process in (psutil.Process(writer.pid), *psutil.Process(writer.pid).children()):
            process.kill()
    return {int(line) for line in writer.communicate()[0].split()}


def check_store(experiment, acknowledged):
    ours = f"WHERE experiment = '{experiment}'"
    stored = {row["fold"] for row in rows(f"SELECT fold FROM kstat_folds {ours}")}
    sizes = Counter(row["fold"] for row in rows(f"SELECT fold FROM kstat_predictions {ours}"))
    assert acknowledged <= stored, f"lost folds {acknowledged - stored}"
    assert sizes == dict.fromkeys(stored, ROWS), "a fold is partial"


def check_mlflow(uri, experiment):
    from mlflow import MlflowClient
    from mlflow.entities import ViewType

    client = MlflowClient(uri)
    experiment_id = client.get_experiment_by_name(experiment).experiment_id
    runs = client.search_runs([experiment_id], run_view_type=ViewType.ALL)
    (parent,) = (run for run in runs if run.data.tags["kstat.kind"] == "evaluation")
    folds = [run for run in runs if run is not parent]
    assert sorted(int(run.data.tags["kstat.fold"]) for run in folds) == [*range(FOLDS)]
    assert {(run.info.status, run.info.lifecycle_stage) for run in runs} == {("FINISHED", "active")}
    assert "accuracy_mean" in parent.data.metrics
    for run in folds:
        assert run.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert "accuracy" in run.data.metrics
        assert len(client.list_artifacts(run.info.run_id)) == 2


def job(kills, chance, db, uri, folder):
    """One evaluation, killed several times and then finished. Counts the kills during a write."""
    experiment = f"kills-{uuid.uuid4().hex[:8]}"
    uri = uri or f"sqlite:///{folder}/mlflow.db"
    os.environ["KSTAT_DB"] = db or f"{folder}/kstat.db"
    os.environ.update(MLFLOW_TRACKING_URI=uri, MLFLOW_EXPERIMENT_NAME=experiment)
    during_a_write = 0
    for _ in range(kills):
        before = runs_in_doubt(experiment)
        check_store(experiment, kill_once(experiment, chance))
        during_a_write += runs_in_doubt(experiment) not in ((), before)
    subprocess.run([sys.executable, "-c", WRITER, "0"], stdout=subprocess.DEVNULL, check=True)
    kstat.sync()
    check_store(experiment, set(range(FOLDS)))
    check_mlflow(uri, experiment)
    return during_a_write


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--db", help="default: a new file for every few kills")
    parser.add_argument("--tracking-uri", help="default: a new file for every few kills")
    parser.add_argument("--server", action="store_true", help="start an MLflow server to use")
    options = parser.parse_args()
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
    chance, uri, during_a_write = random.Random(options.seed), options.tracking_uri, 0
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.chdir(root)
        if options.server:
            from kstat.tracking.server import Server

            server = Server(f"sqlite:///{root}/server.db", [], port=0)
            stack.callback(server.stop)
            server.wait_until_ready()
            uri = server.url
        for done in range(0, options.kills, KILLS_PER_JOB):
            kills = min(KILLS_PER_JOB, options.kills - done)
            during_a_write += job(kills, chance, options.db, uri, root / str(done))
    print(
        f"{options.kills} kills, {during_a_write} of them during a write to MLflow: "
        "no fold lost or partial, no run twice or half written."
    )


if __name__ == "__main__":
    main()

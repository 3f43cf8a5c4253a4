"""Create the tables and the public views."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

# Views stay fast in a large store as flat joins that group by the columns they expose. CROSS JOIN
# keeps SQLite's planner going from evaluations to rows, whether or not it has statistics.
NAMES = "x.name AS experiment, d.name AS dataset, e.model, e.version"
FOLD = f"{NAMES}, f.repeat, f.number AS fold"
FROM_EVALUATIONS = """FROM kstat_experiments x
    JOIN kstat_datasets d ON d.experiment_id = x.id
    JOIN kstat_stored_evaluations e ON e.dataset_id = d.id"""
FROM_FOLDS = f"{FROM_EVALUATIONS} CROSS JOIN kstat_stored_folds f"
IS_LATEST = """NOT EXISTS (SELECT 1 FROM kstat_stored_evaluations newer
    WHERE newer.dataset_id = e.dataset_id AND newer.model = e.model AND newer.id > e.id)"""
LABELS = "CROSS JOIN kstat_classes t CROSS JOIN kstat_classes y"
ON_LABELS = """t.dataset_id = d.id AND t.code = p.y_true
    AND y.dataset_id = d.id AND y.code = p.y_pred"""
RUN_ID = """(SELECT r.run_id FROM kstat_runs r WHERE r.evaluation_id = e.id AND r.fold_id {}
    ORDER BY r.id DESC LIMIT 1) AS mlflow_run_id"""

VIEWS = {
    "kstat_evaluations": f"""
        SELECT {NAMES}, e.version_number, {IS_LATEST} AS is_latest, e.state, e.params, e.n_folds,
            d.positive, e.created_at, e.git_commit, {RUN_ID.format("IS NULL")}
        {FROM_EVALUATIONS}""",
    "kstat_folds": f"""
        SELECT {FOLD}, f.n_train, f.n_test, {RUN_ID.format("= f.id")}
        {FROM_FOLDS} WHERE f.evaluation_id = e.id""",
    "kstat_predictions": f"""
        SELECT {FOLD}, s.name AS sample_id, t.name AS y_true, y.name AS y_pred,
            CASE WHEN p.y_true = p.y_pred THEN 1 ELSE 0 END AS correct, p.y_score,
            CASE WHEN p.y_score IS NOT NULL THEN COALESCE(c.name, y.name) END AS score_class
        {FROM_FOLDS}
        LEFT JOIN kstat_classes c ON c.dataset_id = d.id AND c.code = f.score_class
        CROSS JOIN kstat_stored_predictions p
        LEFT JOIN kstat_samples s ON s.dataset_id = d.id AND s.number = p.sample
        {LABELS} WHERE f.evaluation_id = e.id AND p.fold_id = f.id AND {ON_LABELS}""",
    "kstat_confusion": f"""
        SELECT {FOLD}, t.name AS y_true, y.name AS y_pred, p.n
        {FROM_FOLDS} CROSS JOIN kstat_stored_cells p
        {LABELS} WHERE f.evaluation_id = e.id AND p.fold_id = f.id AND {ON_LABELS}""",
    "kstat_fold_metrics": f"""
        SELECT {FOLD}, m.name AS metric, v.value
        {FROM_EVALUATIONS} CROSS JOIN kstat_metrics m CROSS JOIN kstat_stored_metrics v
        CROSS JOIN kstat_stored_folds f
        WHERE m.experiment_id = x.id AND v.evaluation_id = e.id AND v.metric_id = m.id
            AND f.id = v.fold_id""",
    "kstat_leaderboard": f"""
        SELECT {NAMES}, e.version_number, m.name AS metric, s.mean, s.sd, s.n_folds,
            {IS_LATEST} AS is_latest, e.created_at
        {FROM_EVALUATIONS}
        JOIN kstat_summaries s ON s.evaluation_id = e.id
        JOIN kstat_metrics m ON m.id = s.metric_id""",
    # Where several folds each count their rows from 0, the ids name no samples and are left out.
    "kstat_sample_errors": f"""
        SELECT {NAMES}, s.name AS sample_id, COUNT(*) AS n_tested,
            SUM(CASE WHEN p.y_true = p.y_pred THEN 0 ELSE 1 END) AS n_wrong
        {FROM_FOLDS} CROSS JOIN kstat_stored_predictions p
        JOIN kstat_samples s ON s.dataset_id = d.id AND s.number = p.sample
        WHERE f.evaluation_id = e.id AND p.fold_id = f.id AND NOT e.ids_are_positions
        GROUP BY x.name, d.name, e.model, e.version, s.name""",
    "kstat_comparisons": """
        SELECT x.name AS experiment, c.dataset, c.model, c.version, c.baseline, c.metric,
            c.positive, c.test, c.design, c.pairing, c.n_folds, c.mean, c.sd, c.diff, c.ci_low,
            c.ci_high, c.statistic, c.df, c.p_value, c.p_adjusted, c.verdict, c.note, c.p_better,
            c.p_equivalent, c.p_worse, r.created_at, r.id AS comparison_id
        FROM kstat_experiments x
        JOIN kstat_reports r ON r.experiment_id = x.id
        JOIN kstat_stored_comparisons c ON c.report_id = r.id""",
}


def upgrade() -> None:
    _create_tables()
    op.execute("INSERT INTO kstat_counter (id, next_id) VALUES (1, 1)")
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def _create_tables() -> None:
    op.create_table(
        "kstat_counter",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("next_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_counter_pk")),
    )
    op.create_table(
        "kstat_destinations",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("uri", sa.Text(), nullable=False),
        sa.Column("experiment", sa.Text(), nullable=False),
        sa.Column("mlflow_id", sa.Text(), nullable=False),
        sa.Column("mlflow_created", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_destinations_pk")),
        sa.UniqueConstraint("uri", "experiment", name=op.f("kstat_destinations_uri_experiment_uq")),
    )
    op.create_table(
        "kstat_experiments",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_experiments_pk")),
        sa.UniqueConstraint("name", name=op.f("kstat_experiments_name_uq")),
    )
    op.create_table(
        "kstat_fold_arrays",
        sa.Column(
            "fold_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("y_pred", sa.LargeBinary(), nullable=False),
        sa.Column("score_classes", sa.LargeBinary(), nullable=True),
        sa.Column("scores", sa.LargeBinary(), nullable=True),
        sa.Column("attributes", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("fold_id", name=op.f("kstat_fold_arrays_pk")),
    )
    op.create_table(
        "kstat_samples",
        sa.Column(
            "dataset_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column(
            "name", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False
        ),
        sa.Column("first_label", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "number", name=op.f("kstat_samples_pk")),
        sa.UniqueConstraint("dataset_id", "name", name=op.f("kstat_samples_dataset_id_name_uq")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "kstat_stored_cells",
        sa.Column(
            "fold_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("y_true", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("y_pred", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("n", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("fold_id", "y_true", "y_pred", name=op.f("kstat_stored_cells_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "kstat_stored_metrics",
        sa.Column(
            "evaluation_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column(
            "metric_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column(
            "fold_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("value", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint(
            "evaluation_id", "metric_id", "fold_id", name=op.f("kstat_stored_metrics_pk")
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "kstat_stored_predictions",
        sa.Column(
            "fold_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("sample", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("y_true", sa.Integer(), nullable=False),
        sa.Column("y_pred", sa.Integer(), nullable=False),
        sa.Column("y_score", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("fold_id", "sample", name=op.f("kstat_stored_predictions_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "kstat_summaries",
        sa.Column(
            "evaluation_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column(
            "metric_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("mean", sa.Double(), nullable=False),
        sa.Column("sd", sa.Double(), nullable=True),
        sa.Column("n_folds", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("evaluation_id", "metric_id", name=op.f("kstat_summaries_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "kstat_datasets",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("experiment_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("positive", sa.Text(), nullable=True),
        sa.Column("positive_declared", sa.Boolean(), nullable=False),
        sa.Column("relabelled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["experiment_id"],
            ["kstat_experiments.id"],
            name=op.f("kstat_datasets_experiment_id_fk"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_datasets_pk")),
        sa.UniqueConstraint(
            "experiment_id", "name", name=op.f("kstat_datasets_experiment_id_name_uq")
        ),
    )
    op.create_table(
        "kstat_metrics",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("experiment_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("higher_is_better", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["kstat_experiments.id"], name=op.f("kstat_metrics_experiment_id_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_metrics_pk")),
        sa.UniqueConstraint(
            "experiment_id", "name", name=op.f("kstat_metrics_experiment_id_name_uq")
        ),
    )
    op.create_table(
        "kstat_reports",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("experiment_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["experiment_id"], ["kstat_experiments.id"], name=op.f("kstat_reports_experiment_id_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_reports_pk")),
        sa.UniqueConstraint("key", name=op.f("kstat_reports_key_uq")),
    )
    op.create_table(
        "kstat_runs",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("destination_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("evaluation_id", ID, nullable=True),
        sa.Column("fold_id", ID, nullable=True),
        sa.Column("report_id", ID, nullable=True),
        sa.Column("revision", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["destination_id"], ["kstat_destinations.id"], name=op.f("kstat_runs_destination_id_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_runs_pk")),
        sa.UniqueConstraint("destination_id", "key", name=op.f("kstat_runs_destination_id_key_uq")),
    )
    with op.batch_alter_table("kstat_runs", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("kstat_runs_evaluation_id_fold_id_ix"),
            ["evaluation_id", "fold_id"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("kstat_runs_fold_id_destination_id_ix"),
            ["fold_id", "destination_id"],
            unique=False,
        )

    op.create_table(
        "kstat_classes",
        sa.Column(
            "dataset_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_true", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["kstat_datasets.id"], name=op.f("kstat_classes_dataset_id_fk")
        ),
        sa.PrimaryKeyConstraint("dataset_id", "code", name=op.f("kstat_classes_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "kstat_stored_comparisons",
        sa.Column(
            "report_id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("dataset", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("version", sa.Text(), nullable=True),
        sa.Column("baseline", sa.Text(), nullable=True),
        sa.Column("metric", sa.Text(), nullable=True),
        sa.Column("positive", sa.Text(), nullable=True),
        sa.Column("test", sa.Text(), nullable=True),
        sa.Column("design", sa.Text(), nullable=True),
        sa.Column("pairing", sa.Text(), nullable=True),
        sa.Column("n_folds", sa.Integer(), nullable=True),
        sa.Column("mean", sa.Double(), nullable=True),
        sa.Column("sd", sa.Double(), nullable=True),
        sa.Column("diff", sa.Double(), nullable=True),
        sa.Column("ci_low", sa.Double(), nullable=True),
        sa.Column("ci_high", sa.Double(), nullable=True),
        sa.Column("statistic", sa.Double(), nullable=True),
        sa.Column("df", sa.Double(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("p_adjusted", sa.Double(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("p_better", sa.Double(), nullable=True),
        sa.Column("p_equivalent", sa.Double(), nullable=True),
        sa.Column("p_worse", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["report_id"], ["kstat_reports.id"], name=op.f("kstat_stored_comparisons_report_id_fk")
        ),
        sa.PrimaryKeyConstraint("report_id", "position", name=op.f("kstat_stored_comparisons_pk")),
    )
    op.create_table(
        "kstat_stored_evaluations",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("version_number", sa.Integer(), nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("completion", sa.Text(), nullable=False),
        sa.Column("imported", sa.Boolean(), nullable=False),
        sa.Column("n_folds", sa.Integer(), nullable=False),
        sa.Column("ids_are_positions", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("git_commit", sa.Text(), nullable=True),
        sa.Column("test_train_ratio", sa.Double(), nullable=True),
        sa.Column("recipe", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["dataset_id"],
            ["kstat_datasets.id"],
            name=op.f("kstat_stored_evaluations_dataset_id_fk"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_stored_evaluations_pk")),
        sa.UniqueConstraint(
            "dataset_id",
            "model",
            "version",
            name=op.f("kstat_stored_evaluations_dataset_id_model_version_uq"),
        ),
    )
    op.create_table(
        "kstat_test_sets",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("label_sequence", sa.Text(), nullable=False),
        sa.Column("first_id", sa.Text(), nullable=True),
        sa.Column("last_id", sa.Text(), nullable=True),
        sa.Column("counts_rows", sa.Boolean(), nullable=False),
        sa.Column("y_true", sa.LargeBinary(), nullable=False),
        sa.Column("samples", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["kstat_datasets.id"], name=op.f("kstat_test_sets_dataset_id_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_test_sets_pk")),
        sa.UniqueConstraint(
            "dataset_id", "fingerprint", name=op.f("kstat_test_sets_dataset_id_fingerprint_uq")
        ),
    )
    op.create_table(
        "kstat_stored_folds",
        sa.Column(
            "id",
            ID,
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("evaluation_id", ID, nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("n_train", sa.Integer(), nullable=True),
        sa.Column("n_test", sa.Integer(), nullable=True),
        sa.Column("test_set_id", ID, nullable=True),
        sa.Column("in_logged_order", sa.Boolean(), nullable=False),
        sa.Column("has_groups", sa.Boolean(), nullable=False),
        sa.Column("score_class", sa.Integer(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("run_key", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["kstat_stored_evaluations.id"],
            name=op.f("kstat_stored_folds_evaluation_id_fk"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("kstat_stored_folds_pk")),
        sa.UniqueConstraint(
            "evaluation_id",
            "repeat",
            "number",
            name=op.f("kstat_stored_folds_evaluation_id_repeat_number_uq"),
        ),
    )

from pathlib import Path

import pytest

from kstat.tracking.address import Address, file_uri


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("https://ann:p%40ss@example.org/mlflow/", "https://example.org/mlflow"),
        ("https://token@example.org", "https://example.org"),
        ("postgresql://ann:p@s/s@db:5432/runs", "postgresql://db:5432/runs"),
        ("postgresql://db/runs?password=pass", "postgresql://db/runs?password=***"),
    ],
)
def test_the_name_holds_no_credentials(uri, name):
    assert Address(uri, Path()).name == name


def test_a_file_is_known_by_its_absolute_path(tmp_path):
    relative, absolute = (
        Address(u, Path()) for u in ("sqlite:///a.db", file_uri(tmp_path / "a.db"))
    )
    assert relative.name == absolute.name == f"sqlite:///{tmp_path}/a.db"
    assert relative.artifact_root == (tmp_path / "mlartifacts").as_uri()

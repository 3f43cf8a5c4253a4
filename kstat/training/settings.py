"""An estimator's parameters, with those of the estimators within it."""

from typing import Any


def settings(model: Any, name: str | None = None) -> dict[str, Any]:
    """All of them, or those of one name, by their full names such as `svc__C`."""
    params = model.get_params(deep=True) if hasattr(model, "get_params") else {}
    return {key: value for key, value in params.items() if name in (None, key.rpartition("__")[2])}

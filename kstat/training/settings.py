"""An estimator's parameters, with those of the estimators within it."""

from typing import Any


def settings(model: Any, name: str | None = None) -> dict[str, Any]:
    """All of them, or those of one name, by their full names such as `svc__C`."""
    params = model.get_params(deep=True) if hasattr(model, "get_params") else {}
    return {key: value for key, value in params.items() if name in (None, key.rpartition("__")[2])}


def recorded_params(estimator: Any) -> dict[str, Any]:
    """Its class and every parameter; an estimator within it shows as its class."""
    return {
        "estimator_class": type(estimator).__name__,
        **{
            name: type(value).__name__ if hasattr(value, "get_params") else value
            for name, value in settings(estimator).items()
            if name.rpartition("__")[2] != "steps"  # each has an entry of its own
        },
    }

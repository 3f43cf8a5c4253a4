"""The value of --test-train-ratio."""

from fractions import Fraction

from kstat.core.errors import InputError


def parse_ratio(ratio: float | str) -> float:
    """A number above 0, which may be written as a fraction: `1/9`."""
    try:
        value = float(Fraction(str(ratio).replace(" ", "")))
    except (ValueError, ArithmeticError):
        value = 0
    if value <= 0:
        raise InputError(
            "--test-train-ratio is the test size over the training size, such as 1/9 or 0.25, "
            f"not {ratio}."
        )
    return value

"""The bars of a critical-difference diagram."""

from collections.abc import Collection, Mapping


def level_groups(
    mean_ranks: Mapping[str, float], critical: float, differing: Collection[frozenset[str]]
) -> list[list[str]]:
    """The longest runs of neighbours, best first, that hold no two that any test tells apart.

    `differing` are the pairs that a test other than Nemenyi's has found to differ.
    """
    order = sorted(mean_ranks, key=mean_ranks.__getitem__)
    groups = []
    for first in order:
        for last in order:
            low, high = mean_ranks[first], mean_ranks[last]
            # By rank and not by place, since a bar also covers a model that ties with its end.
            covered = [name for name in order if low <= mean_ranks[name] <= high]
            if high - low < critical and not any(pair <= {*covered} for pair in differing):
                groups.append(tuple(covered))
    groups = [group for group in dict.fromkeys(groups) if len(group) > 1]
    return [[*group] for group in groups if not any({*group} < {*other} for other in groups)]

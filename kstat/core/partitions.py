"""Finding the repeats of a k-fold from its test sets alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from kstat.core.arrays import IntArray

# Folds numbered repeat by repeat need one step each. Shuffled small folds need a search, which
# is given up here: the design then counts as repeated splits.
_MAX_EXTRA_STEPS = 200_000


def find_partitions(test_sets: Sequence[IntArray]) -> list[list[int]] | None:
    """Group the test sets so that each group holds every sample once; None if they cannot be."""
    counts = np.bincount(np.concatenate(test_sets))
    times_tested = counts[counts > 0]
    if times_tested.min() != times_tested.max():
        return None
    if times_tested[0] == 1:
        return [list(range(len(test_sets)))]
    masks = [_bit_mask(samples, len(counts)) for samples in test_sets]
    everything = _bit_mask(np.flatnonzero(counts), len(counts))
    order = _exact_covers(masks, everything)
    if order is None:
        return None
    partitions: list[list[int]] = []
    covered = everything
    for index in order:
        if covered == everything:
            partitions.append([])
            covered = 0
        partitions[-1].append(index)
        covered |= masks[index]
    return sorted(map(sorted, partitions))


def _bit_mask(samples: IntArray, size: int) -> int:
    present = np.zeros(size, dtype=bool)
    present[samples] = True
    return int.from_bytes(np.packbits(present, bitorder="little").tobytes(), "little")


def _exact_covers(masks: Sequence[int], everything: int) -> list[int] | None:
    """An order of the masks that covers everything again and again without overlap."""
    unused = [True] * len(masks)

    def choices(lacking: int) -> Iterator[int]:
        sample = lacking & -lacking  # some set must hold the lowest sample that is lacking
        for index, mask in enumerate(masks):
            if unused[index] and mask & sample and mask & lacking == mask:
                yield index
                if lacking == everything:  # the order of whole repeats does not matter
                    return

    order: list[int] = []
    stack = [(everything, choices(everything))]
    for _ in range(len(masks) + _MAX_EXTRA_STEPS):
        lacking, options = stack[-1]
        index = next(options, None)
        if index is None:
            stack.pop()
            if not stack:
                return None
            unused[order.pop()] = True
            continue
        order.append(index)
        unused[index] = False
        if len(order) == len(masks):
            return order
        lacking = lacking ^ masks[index] or everything
        stack.append((lacking, choices(lacking)))
    return None

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpukernels.suites.families.cache.levels import find_levels
from gpukernels.suites.families.cache.survey import working_sets

KIB, MIB = 1 << 10, 1 << 20
SIZES = working_sets(512 * MIB)


def hierarchy(*levels, memory):
    """Latency where a cache of capacity C holds (C / set) ** 3 of a larger set."""
    curve = {}
    for size in SIZES:
        held = np.array([0, *(min(capacity / size, 1) ** 3 for capacity, _ in levels), 1])
        curve[size] = float(np.diff(held) @ [*(time for _, time in levels), memory])
    return curve


@given(
    l1=st.integers(24 * KIB, 128 * KIB),
    l2=st.integers(MIB, 2 * MIB),
    l3=st.integers(16 * MIB, 64 * MIB),
    spikes=st.sets(st.sampled_from(SIZES[::3]), max_size=3),
)
def test_levels_are_found_despite_disturbed_points(l1, l2, l3, spikes):
    curve = hierarchy((l1, 1), (l2, 4), (l3, 15), memory=100)
    levels = find_levels({size: t * (5 if size in spikes else 1) for size, t in curve.items()}, {})
    assert [level.name for level in levels] == ["L1", "L2", "L3"]
    for level, below, capacity in zip(levels, (0, l1, l2), (l1, l2, l3), strict=True):
        assert capacity / 2 <= level.nbytes <= capacity * 2
        assert below < level.probe_bytes < capacity


def test_part_of_a_curve_gives_the_same_first_plateaus():
    curve = hierarchy((48 * KIB, 1), (MIB, 4), (32 * MIB, 15), memory=100)
    whole = [level.probe_bytes for level in find_levels(curve, {})]
    for length in range(len(SIZES)):
        part = find_levels(dict(list(curve.items())[:length]), {})
        assert [level.probe_bytes for level in part] == whole[: len(part)]


@pytest.mark.parametrize("last_point", [100, 900])
def test_a_flat_curve_has_no_cache(last_point):
    assert find_levels({**dict.fromkeys(SIZES, 100.0), SIZES[-1]: last_point}, {}) == []


def test_a_plateau_that_l1_cannot_hold_is_not_called_l1():
    curve = hierarchy((32 * KIB, 10), (MIB, 11), memory=100)
    (level,) = find_levels(curve, {1: 32 * KIB, 2: MIB})
    assert (level.name, level.reported_bytes) == ("L2", MIB)


def test_a_second_plateau_within_a_reported_cache_is_no_new_level():
    curve = hierarchy((8 * KIB, 1), (64 * KIB, 3), (MIB, 10), memory=100)
    levels = find_levels(curve, {1: 64 * KIB, 2: MIB})
    assert [(level.name, level.probe_bytes > 64 * KIB) for level in levels] == [
        ("L1", False),
        ("L2", True),
    ]

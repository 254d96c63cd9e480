from dataclasses import replace
from unittest import mock

import pytest

from gpukernels.backends.transfers import transfers_of
from gpukernels.measure import curves
from gpukernels.measure.runner import measure
from gpukernels.measure.settings import Settings
from gpukernels.suites.families import transfer
from gpukernels.suites.registry import find_case
from tests.support import edited_launches, edited_source, measured

MIB = 1 << 20
COPIES = [case.id for case in transfer.CASES if case.id != "transfer.peer"]
LAUNCHES = ["launch.round_trip", "launch.batched"]


@pytest.fixture(autouse=True)
def small_copies(monkeypatch):
    monkeypatch.setattr(transfer, "_USUAL_BYTES", 5 * MIB)
    monkeypatch.setattr(transfer, "_LEAST_BYTES", MIB)
    monkeypatch.setattr(curves, "_POINT_SECONDS", 1e-5)


@pytest.mark.parametrize("case", [*COPIES, *LAUNCHES])
def test_results_are_right(gpu_api, case):
    result = measured(case, gpu_api)
    assert result.status == "ok", result.reason


@pytest.mark.parametrize("case", [*COPIES, "launch.batched"])
def test_no_work_is_invalid(gpu_api, case):
    def untimed(steps, time=gpu_api.time):
        return time(steps).wall_seconds

    with (
        mock.patch.object(gpu_api, "round_trip", untimed),
        edited_launches(gpu_api, lambda _: None),
    ):
        assert measured(case, gpu_api).status == "invalid"


@pytest.mark.parametrize("case", COPIES)
@pytest.mark.parametrize("shift", [0, 8])
def test_a_short_or_shifted_copy_is_invalid(gpu_api, case, shift, monkeypatch):
    whole = transfer.Route.copy

    def faulty(route, nbytes, offset):
        return replace(whole(route, nbytes, offset), nbytes=nbytes - 8, device_at=offset + shift)

    monkeypatch.setattr(transfer.Route, "copy", faulty)
    assert measured(case, gpu_api).status == "invalid"


@pytest.mark.parametrize("case", LAUNCHES)
def test_launches_that_do_nothing_are_invalid(gpu_api, case):
    with edited_source(gpu_api, "portable/count.c", "+= 1", "+= 0"):
        assert measured(case, gpu_api).status == "invalid"


def test_copies_shrink_to_the_memory_that_is_free(gpu_api):
    with mock.patch.object(gpu_api, "free_bytes", return_value=8 * MIB):
        assert measured("transfer.upload.pinned", gpu_api).details["copy_bytes"] == 2 * MIB


def test_a_lone_device_has_no_peer(gpu_api, monkeypatch):
    monkeypatch.setattr(gpu_api, "info", replace(gpu_api.info, features=()))
    result = measure(find_case("transfer.peer"), gpu_api, "test", Settings())
    assert (result.status, "no second device" in result.reason) == ("unsupported", True)


@pytest.mark.parametrize(("share", "status"), [(1, "ok"), (2, "invalid")])
def test_a_peer_copy_is_checked_with_the_device_as_its_own_peer(gpu_api, share, status):
    kind = type(transfers_of(gpu_api))
    whole = kind.to_peer

    def shortened(self, source, peer, target, nbytes):
        return whole(self, source, peer, target, nbytes // share)

    with (
        mock.patch.object(transfer, "_open_peer", return_value=gpu_api),
        mock.patch.object(gpu_api, "info", replace(gpu_api.info, features=("peers",))),
        mock.patch.object(kind, "to_peer", shortened),
    ):
        assert measured("transfer.peer", gpu_api).status == status

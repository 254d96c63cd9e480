"""The cpu backend's choice of threads and roof, on made-up systems."""

import pytest

from gpukernels.backends import cgroups
from gpukernels.backends.cpu import host, isa, jit
from gpukernels.errors import UsageError
from gpukernels.measure.roofs import cpu_fma_units, cpu_roof


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Two cores of two threads (0 to 3) and two efficiency cores (4, 5). Returns a file writer."""

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    for cpu, siblings in enumerate(["0-1", "0-1", "2-3", "2-3", "4", "5"]):
        write(f"devices/system/cpu/cpu{cpu}/topology/thread_siblings_list", siblings)
    write("devices/cpu_atom/cpus", "4-5")
    monkeypatch.setattr(host, "_CPUS", tmp_path / "devices/system/cpu")
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path / "cgroup")
    monkeypatch.setattr(host, "allowed_cpus", lambda: list(range(6)))
    return write


def test_threads_fill_cores_before_their_siblings(system):
    assert host.worker_cpus() == [0, 2, 4, 5]
    assert host.worker_cpus(threads=5) == [0, 2, 4, 5, 1]
    assert host.worker_cpus(affinity=[3, 2, 3]) == [3, 2]
    assert host.worker_cpus(threads=1, affinity=[3, 2]) == [3]


def test_a_hybrid_chip_has_two_kinds_of_core(system):
    assert host.core_kinds([0, 2, 4, 5]) == [[0, 2], [4, 5]]
    roof = cpu_roof([(2, 2), (2, 1)], lanes=8, inferred=True)
    assert roof.work == 96
    assert roof.formula.startswith("(2 cores x 2 units + 2 cores x 1 unit) x 8 lanes x 2")


@pytest.mark.parametrize(
    ("own", "files", "threads"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 4),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/job/step", {"job/cpu.max": "300000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ("2:cpu:/docker/id", {"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000}, 2),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 4),
    ],
)
def test_a_containers_quota_limits_the_threads(system, own, files, threads):
    system("own", own)
    for name, text in files.items():
        system(f"cgroup/{name}", text)
    assert len(host.worker_cpus()) == threads


@pytest.mark.parametrize(
    "wish", [{"threads": 7}, {"affinity": [6]}, {"threads": 2, "affinity": [1]}]
)
def test_cpus_that_are_not_there_are_refused(system, wish):
    with pytest.raises(UsageError, match="CPU"):
        host.worker_cpus(**wish)


@pytest.mark.parametrize("text", ["0,2,4-6", " 0, 2, 4 - 6,", "0 2 4-6"])
def test_lists_of_cpus(text):
    assert host.parse_cpu_list(text) == [0, 2, 4, 5, 6]


@pytest.mark.parametrize("text", ["a", "3-1", "-1", "0-99999999999"])
def test_what_is_no_list_of_cpus(text):
    with pytest.raises(UsageError, match="not a list of CPUs"):
        host.parse_cpu_list(text)


@pytest.mark.parametrize(
    ("chip", "name", "units"),
    [
        ("znver4", "avx512", 1),
        ("znver4", "avx2", 2),
        ("sapphirerapids", "avx2", 2),
        ("haswell", "sse", None),
        ("next-year", "avx2", None),
    ],
)
def test_vector_units(monkeypatch, chip, name, units):
    monkeypatch.setattr(jit, "host_arch", lambda: chip)
    assert cpu_fma_units(isa.ISAS[name]) == units


def test_an_instruction_set_is_chosen_by_the_hosts_features(monkeypatch):
    monkeypatch.setattr(isa, "host_features", lambda: ("sse2", "avx", "avx2", "fma"))
    assert isa.choose_isa(None) is isa.choose_isa("AVX-2") is isa.ISAS["avx2"]
    with pytest.raises(UsageError, match="has no avx512; it has avx2, avx, sse"):
        isa.choose_isa("avx512")
    with pytest.raises(UsageError, match="nearest"):
        isa.choose_isa("mmx")

"""What changes around the commits: the driver, and the set of benchmarks."""

import math
from xml.etree import ElementTree

from gpukernels.history.journal import latest_results
from tests.browser import browse
from tests.e2e.lab import Lab
from tests.e2e.test_asv_history import CASE, ENTRY, KERNEL, ON_CPU, REPEATING

ATOM = "{http://www.w3.org/2005/Atom}"
OLD, NEW = {"DRIVER": "1"}, {"DRIVER": "16"}
CHANGE = "cpu driver 1 → 16"


def test_a_slower_driver_keeps_the_series_and_is_not_blamed_on_a_commit(tmp_path):
    lab, driver = Lab(tmp_path), "__import__('os').environ['DRIVER']"
    lab.commit("Start", KERNEL, ENTRY, REPEATING.replace("= 1", f"= int({driver})"))
    backend = "gpukernels/backends/cpu/backend.py"
    commits = [lab.commit("Name the driver", backend, 'f"LLVM {jit.llvm_version()}"', driver)]
    commits += [lab.commit("Change nothing") for _ in range(5)]
    good, bad = commits[2:4]
    for span, env in [(f"{commits[0]}~..{good}", OLD), (f"{good}..main", NEW)]:
        done = lab.run("asv", "run", "-m", "cpu", "-b", ON_CPU, span, env=env)
        assert done.returncode == 0, done.stdout
    assert lab.asv("publish").returncode == 0

    site = lab.path / "html"
    assert len(list(site.glob(f"graphs/arch-*/**/{CASE}.*"))) == 1
    titles = [t.text for t in ElementTree.parse(site / "regressions.xml").iter(f"{ATOM}title")]
    assert any(CHANGE in title for title in titles) and bad[:8] not in str(titles)
    with browse(site) as (page, address):
        for view in ("", "?grouped=true"):
            page.goto(f"{address}#/regressions{view}")
            page.reload()
            table = page.locator("#regressions-body table").first.inner_text()
            assert CHANGE in table and bad[:8] not in table
    assert CHANGE in lab.asv("compare", good, bad).stdout
    assert CHANGE not in lab.asv("compare", bad, "main").stdout


def processes_started(lab, *arguments):
    done = lab.asv("run", "-v", "-m", "cpu", *arguments)
    assert done.returncode == 0, done.stdout
    return sum(
        "Running" in line and "benchmark.py run " in line for line in done.stdout.splitlines()
    )


def test_what_a_device_cannot_do_is_recorded_without_a_process(tmp_path):
    lab, family = Lab(tmp_path), "gpukernels/suites/families/add.py"
    with (lab.path / family).open("a") as source:
        source.write("CASES = [Case(**vars(c) | {'features': ('fp256',)}) for c in CASES]\n")
    commit = lab.commit("Ask for too much")
    assert processes_started(lab, "-b", r"add\.device") == 0
    rows = latest_results(lab.path / "results" / lab.machine, commit)
    assert rows and all(row.status == "unsupported" and "fp256" in row.reason for row in rows)


def test_a_new_benchmark_is_a_skip_on_older_commits(tmp_path):
    lab, family = Lab(tmp_path), "gpukernels/suites/families/add.py"
    lab.git("rm", "-q", "--cached", family)
    before = lab.commit("Start")
    lab.git("add", family)
    after = lab.commit("Add a family")
    assert processes_started(lab, "ALL", "-b", r"add\.device.*'cpu'") == 1
    ((*_, old),), ((*_, new),) = (lab.stored(commit).values() for commit in (before, after))
    assert math.isnan(old) and new > 0

"""`asv find` that knows each benchmark's direction, and says so when it cannot name a commit."""

import itertools
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.commands.find import Find
from asv.commands.setup import Setup
from asv.console import log
from asv.machine import Machine
from asv.repo import NoSuchNameError, get_repo
from asv.results import Results
from asv.runner import run_benchmarks

from gpukernels.asv_plugin.direction import higher_is_better
from gpukernels.asv_plugin.patching import wrap
from gpukernels.history.bisection import SMALLEST_DROP, find_drop


def install() -> None:
    wrap(Find, "run", _find)


def _find(
    _stock: object,
    conf: Any,
    range_spec: str,
    bench: str,
    *,
    invert: bool,
    machine: str | None,
    env_spec: Any,
    show_stderr: bool,
    launch_method: str | None,
    **_: object,
) -> int:
    repo = get_repo(conf)
    repo.pull()
    commits = _commits(repo, range_spec)
    env = Setup.run(conf=conf, env_spec=env_spec, parallel=1)[0]
    if not env.can_install_project():
        raise util.UserError("find must install each commit, so it cannot use an existing Python")
    identity = Machine.load(machine_name=machine)
    discovered = Benchmarks.discover(conf, repo, [env], commits[::-1], regex=bench)
    name = _only_benchmark(discovered, bench)
    benchmarks = discovered.filter_out([other for other in discovered if other != name])
    params = benchmarks[name]["params"]
    selected = benchmarks.benchmark_selection[name] or [0]
    exponent = 1 if higher_is_better(benchmarks[name]) != invert else -1
    identity.save(conf.results_dir)

    def measure(position: int) -> list[float | None]:
        commit = commits[position]
        log.info(f"Commit {position + 1} of {len(commits)}: {repo.get_decorated_hash(commit, 8)}")
        try:
            env.install_project(conf, repo, commit)
        except util.ProcessError:
            log.warning("This commit does not build")
            return []
        results = Results(
            {**vars(identity), "python": env.python},
            env.requirements,
            commit,
            repo.get_date(commit),
            env.python,
            env.name,
            env.env_vars,
        )
        results.load_data(conf.results_dir)
        with log.indent():
            run_benchmarks(benchmarks, env, results, show_stderr, launch_method=launch_method)
        values = results.get_result_value(name, params)
        return [values[index] ** exponent if values[index] else None for index in selected]

    try:
        drop = find_drop(len(commits), measure)
    except LookupError as error:
        raise util.UserError(f"Cannot search {name}: {error}") from error
    change = "improvement" if invert else "regression"
    if drop is None:
        log.info(f"No {change} of {SMALLEST_DROP:.1%} or more found in {range_spec}")
        return 1
    combination = list(itertools.product(*params))[selected[drop.series]]
    what = f"{name}({', '.join(combination)}) changed by {drop.share:.1%}"
    good, bad = (repo.get_decorated_hash(commits[i], 8) for i in (drop.good, drop.bad))
    if drop.bad - drop.good > 1:
        log.info(f"Cannot name one commit: {what} after {good} and by {bad}")
        log.info("The commits between those do not build, or skip or fail the benchmark")
        return 1
    log.info(f"Greatest {change} found: {bad}")
    log.info(f"{what} from {good}")
    return 0


def _commits(repo: Any, range_spec: str) -> list[str]:
    """Oldest first, from the commit before the range: `good..bad` leaves `good` out."""
    commits = repo.get_hashes_from_range(range_spec)[::-1]
    if not commits:
        raise util.UserError(f"No commits in {range_spec}")
    try:
        return [repo.get_hash_from_parent(commits[0]), *commits]
    except NoSuchNameError:
        if len(commits) < 2:
            raise util.UserError(f"{range_spec} has nothing to compare with") from None
        return commits


def _only_benchmark(benchmarks: Any, pattern: str) -> str:
    exact = [name for name in benchmarks if pattern in (name, name.rpartition(".")[0])]
    names = exact or list(benchmarks)
    if len(names) != 1:
        raise util.UserError(f"'{pattern}' must match one benchmark; it matches {names or 'none'}")
    return names[0]

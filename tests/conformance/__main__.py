"""The command line: `python3 -m tests.conformance build|run`."""

import argparse
import os
import re
import resource
import shutil
import sys
import time
from pathlib import Path

from . import run
from .build import build
from .excuses import Excuses
from .report import report
from .suite import Suite

_RUNTIMES = {
    "both": [run.LIBGOMP, run.ACC_RS],
    run.LIBGOMP: [run.LIBGOMP],
    run.ACC_RS: [run.ACC_RS],
    "neither": [],
}

#: The variable that makes each kind of device which only we have.
_STAND_INS = {"emulated": "ACC_RS_EMULATE", "simulated": "ACC_RS_SIMULATE"}


def _existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def _variable(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--suite", type=Path, default="suite", help="the folder of built tests")
    jobs = min(12, len(os.sched_getaffinity(0)))
    shared.add_argument("--jobs", type=int, default=jobs, help="how many tests at a time")

    parser = argparse.ArgumentParser(prog="python3 -m tests.conformance")
    commands = parser.add_subparsers(dest="command", required=True)
    builder = commands.add_parser("build", parents=[shared], help="compile the tests")
    builder.add_argument(
        "sources", type=_existing, help="the folder that tests/conformance/fetch filled"
    )
    builder.add_argument("--wrappers", type=_existing, help="an installed acc-rs to build through")

    add = commands.add_parser("run", parents=[shared], help="run and compare").add_argument
    add("--library", type=_existing, help="libacc_rs.so")
    add(
        "--on",
        choices=["gpu", "emulated", "simulated", "fake"],
        default="gpu",
        help="the kind of device",
    )
    add("--fake-driver", type=_existing, help="the folder with the fake libcuda.so.1")
    add("--under", choices=_RUNTIMES, default="both", help="the runtimes to run now")
    add("--only", type=re.compile, default="", metavar="REGEX", help="the tests to run")
    add("--env", type=_variable, action="append", default=[], metavar="NAME=VALUE")
    add("--load", type=_existing, action="append", default=[], help="results of an earlier run")
    add("--save", type=Path, help="a JSON file for the results, those loaded included")
    add("--timeout", type=float, default=60, help="seconds for one test")
    add("--time-limit", type=int, default=86400, help="seconds after which no test starts")
    add("--lines", type=int, default=3, help="lines of output to show for a failure")
    return parser


def _run(options: argparse.Namespace, suite: Suite) -> bool:
    runtimes = _RUNTIMES[options.under]
    variables = dict(options.env)
    if options.on in _STAND_INS:
        variables.setdefault(_STAND_INS[options.on], "1")
        runtimes = [runtime for runtime in runtimes if runtime != run.LIBGOMP]
    elif options.on == "fake":
        if not options.fake_driver:
            sys.exit("--on fake needs --fake-driver")
        variables["LD_LIBRARY_PATH"] = str(options.fake_driver)
    if run.ACC_RS in runtimes and not options.library:
        sys.exit("running under acc-rs needs --library")
    if runtimes and not shutil.which("ctest"):
        sys.exit("running the tests needs ctest, which comes with CMake")
    tests = [test for test in suite.load() if options.only.search(test.name)]
    if not tests:
        sys.exit(f"no test matches {options.only.pattern!r}")

    results: run.Results = {}
    for path in options.load:
        for runtime, outcomes in run.load(path).items():
            results.setdefault(runtime, {}).update(outcomes)

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    excuses = Excuses.load(options.on)
    deadline = int(time.time()) + options.time_limit
    runner = run.Runner(suite, variables, options.library, options.jobs, options.timeout, deadline)
    for runtime in runtimes:
        start = time.monotonic()
        chosen = list(filter(excuses.can_start, tests))
        if runtime == run.ACC_RS:
            chosen = list(map(excuses.adapt, chosen))
        outcomes = runner.run(runtime, chosen)
        print(
            f"Ran {len(outcomes)} under {runtime} in {time.monotonic() - start:.0f} s", flush=True
        )
        results.setdefault(runtime, {}).update(outcomes)
        if options.save:
            run.save(results, options.save)
    return report(tests, results, excuses, options.lines)


def main() -> int:
    options = _parser().parse_args()
    suite = Suite(options.suite.resolve())
    if options.command == "build":
        return 0 if build(options.sources, suite, options.jobs, options.wrappers) else 1
    return 0 if _run(options, suite) else 1


sys.exit(main())

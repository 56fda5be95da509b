"""The command line: `python3 -m bench run|report`."""

import argparse
import os
import sys
import time
from pathlib import Path

from .chart import chart
from .measure import LIMIT, LOOPS, PROGRAMS, TWINS, WHOLE_PROGRAMS, Bench, gpu_name
from .report import report
from .results import Results


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m bench")
    commands = parser.add_subparsers(dest="command", required=True)

    add = commands.add_parser("run", help="measure, and print the report").add_argument
    add("--library", type=Path, required=True, help="libacc_rs.so")
    add("--folder", type=Path, default=".", help="the folder that holds bin/ and lib/")
    every = [*PROGRAMS, *TWINS, LIMIT, LOOPS]
    add("--programs", nargs="+", choices=every, default=every)
    add("--rounds", type=int, default=3, help="runs of each program under each runtime")
    add("--one-core", action="store_true", help="hold each program to one core")
    add("--second-start", action="store_true", help="check the driver's JIT cache")
    add("--profile", action="store_true", help="measure the cost of ACC_RS_PROFILE=1")
    add("--timeout", type=float, default=60, help="seconds for one run of a program")
    add("--json", type=Path, help="a file for the figures")

    add = commands.add_parser("report", help="print the report of an earlier run").add_argument
    add("json", type=Path, help="the figures")
    add("--chart", type=Path, help="an SVG file for the chart; needs matplotlib")
    return parser


def _measure(options: argparse.Namespace) -> Results:
    if not options.library.is_file():
        sys.exit(f"{options.library} does not exist")
    if options.rounds < 1:
        sys.exit("--rounds must be at least 1")
    if options.one_core:
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    results = Results(gpu_name(), len(os.sched_getaffinity(0)), 0)
    bench = Bench(options.folder.resolve(), options.library.resolve(), options.timeout, results)

    start = time.monotonic()
    has_limit = LIMIT in options.programs and bench.build_cuda(LIMIT, LIMIT)
    has_cuda_loops = LOOPS in options.programs and bench.build_cuda(LOOPS, f"{LOOPS}_cuda")
    for round_number in range(options.rounds):
        if has_limit:
            bench.limit()
        for program in PROGRAMS:
            if program not in options.programs:
                continue
            bench.compare(program, round_number, profile=options.profile)
            if options.second_start and program in WHOLE_PROGRAMS:
                bench.start_twice(program)
        for program in TWINS.keys() & options.programs:
            bench.compare_with_twin(program, round_number)
        if LOOPS in options.programs:
            bench.loops(round_number, has_cuda=has_cuda_loops)
        results.rounds += 1
        print(f"Round {results.rounds} ended at {time.monotonic() - start:.0f} s", flush=True)
        if options.json:
            results.save(options.json)
    return results


def main() -> int:
    options = _parser().parse_args()
    if options.command == "run":
        results = _measure(options)
    else:
        results = Results.load(options.json)
        if options.chart:
            chart(results, options.chart)
    return 0 if report(results) else 1


sys.exit(main())

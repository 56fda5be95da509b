"""Times the simulator: `python3 -m bench.simulator PROGRAM LIBRARY`. It needs no GPU."""

import os
import re
import subprocess
import sys

from .report import markdown
from .verdicts import Table

_KERNELS = ["triad", "stencil", "reduction", "matrices", "maths", "one_lane"]
_RUNS = 5

#: The targets, which hold where all lanes work: millions a second, and the checker's factor.
_LEAST_RATE = 100
_MOST_CHECKING = 10


def _run(command: list[str], variables: dict[str, str]) -> tuple[float, float]:
    """The millions of lane-instructions a second that the profile gives, and the peak MiB."""
    variables = os.environ | {"ACC_RS_SIMULATE": "1", "ACC_RS_PROFILE": "1"} | variables
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        profile = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    rate = re.search(r"lane-instructions, ([0-9.]+) million a second", profile)
    if status != 0 or not rate or "warning" in profile:
        sys.exit(f"{' '.join(command)} failed:\n{profile}")
    return float(rate[1]), usage.ru_maxrss / 1024


def main(program: str, library: str) -> int:
    cores = len(os.sched_getaffinity(0))
    print(f"Millions of lane-instructions a second, the best of {_RUNS} runs, and peak memory")
    speeds = ["1 core", f"{cores} cores", "With `--check`", "Its cost"]
    table = Table(["Kernel", *speeds, "MiB", "MiB with `--check`", "Met"])
    for kernel in _KERNELS:
        (alone, memory), (together, _), (checked, checked_memory) = (
            max(_run([program, kernel], {"LD_PRELOAD": library} | each) for _ in range(_RUNS))
            for each in (
                {"ACC_NUM_CORES": "1"},
                {"ACC_NUM_CORES": str(cores)},
                {"ACC_RS_CHECK": "1"},
            )
        )
        cost = alone / checked
        rates = (f"{rate:.0f}" for rate in (alone, together, checked))
        table.add(
            [kernel, *rates, f"{cost:.1f}×", f"{memory:.0f}", f"{checked_memory:.0f}"],
            cost <= _MOST_CHECKING and (alone >= _LEAST_RATE or kernel == "one_lane"),
        )
    print(f"\n{markdown(table)}")
    return 1 if table.misses else 0


sys.exit(main(*sys.argv[1:]))

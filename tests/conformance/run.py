"""Runs the programs of a suite under one runtime, and records how each ended."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from .suite import Suite, Test

LIBGOMP = "libgomp"
ACC_RS = "acc-rs"

_KEPT_OUTPUT = 1 << 20

#: The caller's own settings must not decide a result.
_RUNTIME_VARIABLES = ("ACC_", "GOMP_", "NVCOMPILER_ACC_", "NV_ACC_", "PGI_ACC_", "LD_PRELOAD")


@dataclass(frozen=True)
class Outcome:
    """How one run ended."""

    #: The exit status, the negated signal, or None where it ran out of time.
    status: int | None
    #: Standard output and standard error together.
    output: str
    seconds: float


#: Outcomes by runtime, then by the name of the test.
Results = dict[str, dict[str, Outcome]]


def load(path: Path) -> Results:
    return {
        runtime: {name: Outcome(**fields) for name, fields in outcomes.items()}
        for runtime, outcomes in json.loads(path.read_text()).items()
    }


def save(results: Results, path: Path) -> None:
    path.write_text(json.dumps(results, default=asdict, indent=1))


@dataclass(frozen=True)
class Runner:
    """The conditions under which tests run."""

    suite: Suite
    #: What selects the kind of device, and anything else that the user asked for.
    variables: dict[str, str]
    library: Path
    jobs: int
    timeout: float
    #: No test starts after this time on the monotonic clock.
    deadline: float

    def run(self, runtime: str, tests: list[Test]) -> dict[str, Outcome]:
        environment = self._environment(runtime)

        def run_one(test: Test) -> tuple[str, Outcome | None]:
            return test.name, self._run_one(test, environment)

        with ThreadPoolExecutor(self.jobs) as pool:
            outcomes = list(pool.map(run_one, (test for test in tests if not test.is_timed)))
        # A test that times its kernels needs the GPU to itself.
        outcomes += map(run_one, (test for test in tests if test.is_timed))
        return {name: outcome for name, outcome in outcomes if outcome}

    def _environment(self, runtime: str) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_RUNTIME_VARIABLES)
        }
        search_path = [
            self.variables.get("LD_LIBRARY_PATH"),
            str(self.suite.libraries),
            os.environ.get("LD_LIBRARY_PATH"),
            os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/lib64",
        ]
        # With the type named, a runtime that finds no device fails in place of using the host.
        environment |= {"ACC_DEVICE_TYPE": "nvidia", **self.variables}
        environment["LD_LIBRARY_PATH"] = ":".join(filter(None, search_path))
        if runtime == ACC_RS:
            environment["LD_PRELOAD"] = str(self.library)
        return environment

    def _run_one(self, test: Test, environment: dict[str, str]) -> Outcome | None:
        start = time.monotonic()
        if start > self.deadline:
            return None
        status: int | None
        try:
            process = subprocess.run(
                self.suite.program(test),
                cwd=self.suite.folder,
                env=environment | test.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=self.timeout,
                check=False,
            )
            status, output = process.returncode, process.stdout
        except subprocess.TimeoutExpired as late:
            status, output = None, late.stdout or b""
        text = output[-_KEPT_OUTPUT:].decode(errors="replace")
        return Outcome(status, text, round(time.monotonic() - start, 3))

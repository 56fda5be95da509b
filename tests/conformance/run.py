"""Has CTest run the programs of a suite under one runtime, and records how each ended."""

import json
import os
import signal
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from .suite import Suite, Test

LIBGOMP = "libgomp"
ACC_RS = "acc-rs"

_KEPT_OUTPUT = 1 << 20

#: The caller's own settings must not decide a result.
_RUNTIME_VARIABLES = ("ACC_", "GOMP_", "NVCOMPILER_ACC_", "NV_ACC_", "PGI_ACC_", "LD_PRELOAD")

#: CTest's own reports lose the exit status, so this script leaves it and the output in two files.
#: The output goes through a pipe, since gfortran holds back what it writes to a file.
_RECORD = """
record=$1 deadline=$2
((EPOCHSECONDS < deadline)) || exit
(exec env "${@:3}") </dev/null 2>&1 | cat >"$record.output"
echo "${PIPESTATUS[0]}" >"$record.status"
"""


@dataclass(frozen=True)
class Outcome:
    """How one run ended."""

    #: The exit status, the negated signal, or None where it ran out of time.
    status: int | None
    #: Standard output and standard error together.
    output: str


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
    #: No test starts after this time, in seconds since the epoch.
    deadline: int

    def run(self, runtime: str, tests: list[Test]) -> dict[str, Outcome]:
        """The outcome of each test that started."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_RUNTIME_VARIABLES)
        }
        with tempfile.TemporaryDirectory() as folder:
            records = [(test, Path(folder, str(number))) for number, test in enumerate(tests)]
            entries = (self._entry(runtime, test, record) for test, record in records)
            Path(folder, "CTestTestfile.cmake").write_text("".join(entries))
            ctest = ["ctest", "--quiet", "--parallel", str(self.jobs)]
            subprocess.run(ctest, cwd=folder, env=inherited, stderr=subprocess.DEVNULL, check=False)
            return {test.name: outcome for test, record in records if (outcome := _read(record))}

    def _entry(self, runtime: str, test: Test, record: Path) -> str:
        """The lines that tell CTest of one test."""
        variables = self._variables(runtime) | test.environment
        assignments = (f"{name}={value}" for name, value in variables.items())
        script = "bash", "-c", _RECORD, "record", record, self.deadline
        # A test that times its kernels needs the GPU to itself.
        properties = "RUN_SERIAL", test.is_timed, "TIMEOUT", self.timeout
        place = "WORKING_DIRECTORY", self.suite.folder
        add = _call("add_test", test.name, *script, *assignments, self.suite.program(test))
        return add + _call("set_tests_properties", test.name, "PROPERTIES", *properties, *place)

    def _variables(self, runtime: str) -> dict[str, str]:
        search_path = [
            self.variables.get("LD_LIBRARY_PATH"),
            str(self.suite.libraries),
            os.environ.get("LD_LIBRARY_PATH"),
            os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/lib64",
        ]
        # With the type named, a runtime that finds no device fails in place of using the host.
        variables = {"ACC_DEVICE_TYPE": "nvidia", **self.variables}
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, search_path))
        if runtime == ACC_RS:
            variables["LD_PRELOAD"] = str(self.library)
        return variables


def _call(command: str, *arguments: object) -> str:
    """A line of CMake."""
    return f"{command}({' '.join(f'[==[{argument}]==]' for argument in arguments)})\n"


def _read(record: Path) -> Outcome | None:
    output, ending = record.with_suffix(".output"), record.with_suffix(".status")
    if not output.exists():
        return None
    text = output.read_bytes()[-_KEPT_OUTPUT:].decode(errors="replace")
    if not ending.exists():
        return Outcome(None, text)
    # The shell gives 128 more than the number of a signal.
    status = int(ending.read_text())
    return Outcome(128 - status if 128 < status <= 128 + signal.SIGSYS else status, text)

"""Runs the benchmark's programs, each of which checks its results and prints its own timings."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .results import (
    ACC_RS,
    CUDA,
    FIRST_START,
    LIBGOMP,
    PROFILED,
    REBUILT,
    SECOND_START,
    TWIN,
    Results,
)

WHOLE_PROGRAMS = ["conjugate_gradient", "stencil", "pipeline"]
PROGRAMS = ["overhead", "reduction", *WHOLE_PROGRAMS]
#: Programs that only acc-rs runs, each with the twin that it must keep up with.
TWINS = {"solver_managed": "solver_with_clauses", "relaxation_multicore": "relaxation_openmp"}
LIMIT = "limit"
#: The loops that are held to plain CUDA: as GCC builds them, and through `acc-rs cc`.
LOOPS = "loops"

_SOURCES = Path(__file__).with_name("programs")


def gpu_name() -> str:
    if not shutil.which("nvidia-smi"):
        return "unknown GPU"
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    return answer.strip().replace(", ", ", driver ")


@dataclass(frozen=True)
class Bench:
    """Runs programs from `folder`/bin, and adds their figures to `results`."""

    folder: Path
    library: Path
    timeout: float
    results: Results

    def compare(self, program: str, round_number: int, *, profile: bool) -> None:
        """One round of a program under each runtime. They take turns to go first."""
        order = [LIBGOMP, ACC_RS]
        if profile and program in WHOLE_PROGRAMS:
            order.append(PROFILED)
        for series in order[:: -1 if round_number % 2 else 1]:
            self._run(program, series, {"ACC_RS_PROFILE": "1"} if series == PROFILED else {})

    def compare_with_twin(self, program: str, round_number: int) -> None:
        """One round of a program and of its twin. They take turns to go first."""
        order = [(program, ACC_RS), (TWINS[program], TWIN)]
        for name, series in order[:: -1 if round_number % 2 else 1]:
            self._run(name, series, {})

    def start_twice(self, program: str) -> None:
        """Starts a program twice from an empty JIT cache, and counts what each start adds to it."""
        with tempfile.TemporaryDirectory() as cache:
            known = 0
            for series in FIRST_START, SECOND_START:
                self._run(program, series, {"CUDA_CACHE_PATH": cache, "CUDA_CACHE_DISABLE": "0"})
                files = [path for path in Path(cache).rglob("*") if path.is_file()]
                entries = sum(path.name != "index" for path in files)
                self.results.add(f"{program}_cache", series, entries - known, "entries")
                known = entries

    def build_cuda(self, source: str, name: str) -> bool:
        """Builds a plain CUDA program here, where the toolkit and the GPU are."""
        program = self.folder / "bin" / name
        if program.exists():
            return True
        if not shutil.which("nvcc"):
            print("No nvcc, so there are no figures for plain CUDA.")
            return False
        sources = [_SOURCES / f"{source}.cu", _SOURCES / "harness.c"]
        build: list[str | Path] = ["nvcc", "-O3", "-arch=native", *sources, "-o", program]
        is_built = subprocess.run(build, check=False).returncode == 0
        if not is_built:
            self.results.failures.append(f"nvcc could not build {source}.cu")
        return is_built

    def loops(self, round_number: int, *, has_cuda: bool) -> None:
        """One round of the loops: as built under each runtime, as rebuilt, and in plain CUDA."""
        for program in LOOPS, f"{LOOPS}_fortran":
            self.compare(program, round_number, profile=False)
            self._run(f"{program}_rebuilt", REBUILT, {})
        if has_cuda:
            self._run(f"{LOOPS}_cuda", CUDA, {})

    def limit(self) -> None:
        """One round of the plain CUDA program."""
        self._run(LIMIT, CUDA, {})

    def _run(self, program: str, series: str, variables: dict[str, str]) -> None:
        search_path = filter(None, [str(self.folder / "lib"), os.environ.get("LD_LIBRARY_PATH")])
        environment = os.environ | variables
        environment["LD_LIBRARY_PATH"] = ":".join(search_path)
        environment["LD_PRELOAD"] = "" if series in (LIBGOMP, CUDA) else str(self.library)
        try:
            process = subprocess.run(
                self.folder / "bin" / program,
                env=environment,
                capture_output=True,
                text=True,
                timeout=self.timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            self.results.failures.append(f"{program} under {series} ran out of time")
            return
        if process.returncode != 0 or "cannot be preloaded" in process.stderr:
            self.results.failures.append(
                f"{program} under {series} failed with status {process.returncode}:\n"
                f"{process.stdout[-400:]}{process.stderr[:600]}"
            )
            return
        for row in process.stdout.splitlines():
            name, figure, unit = row.split()
            self.results.add(name, series, float(figure), unit)

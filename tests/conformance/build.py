"""Compiles GCC's OpenACC run tests into a suite, rebuilding only those whose command changed."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import directives
from .suite import Suite, Test

#: The name of each group of tests: its folder, its files and its compiler.
_GROUPS = {
    "c": ("libgomp.oacc-c", "*.c", "gcc-12"),
    "common": ("libgomp.oacc-c-c++-common", "*.c", "gcc-12"),
    "fortran": ("libgomp.oacc-fortran", "*.[fF]*", "gfortran-12"),
    "c++": ("libgomp.oacc-c++", "*.C", "g++-12"),
}

#: The wrapper that stands for each of those compilers.
_WRAPPERS = {"gcc-12": "cc", "gfortran-12": "fc", "g++-12": "c++"}

#: The tests assume GCC's own defaults, so the last five undo Debian's.
_OPTIONS = [
    "-fopenacc",
    "-w",
    "-fcf-protection=none",
    "-fno-stack-protector",
    "-fno-pie",
    "-no-pie",
    "-Wl,--no-as-needed",
]


#: Tests that are also built with a fault of theirs mended, by replacing one text with another.
_CORRECTIONS = {
    # They read an array that they only `create`.
    **dict.fromkeys(
        ("host_data-1.c", "host_data-2.f90", "host_data-3.f", "host_data-4.f90"),
        ("data create (x", "data copyin (x"),
    ),
    # It maps device memory that it has freed.
    "if-1.c": ("    acc_free (d_a);\n    acc_free (d_b);\n", ""),
    # Each stops at one check of libgomp's own behaviour, which would leave the rest untried.
    "lib-13.c": ("acc_is_present (h, 0) != 0", "0"),
    "data-firstprivate-1.c": ("#if 1 /* Current behavior.  */", "#if 0"),
    "lib-88.c": ("acc_get_current_cuda_context () != NULL", "0"),
}


@dataclass(frozen=True)
class _Job:
    test: Test
    command: list[str]


def build(sources: Path, suite: Suite, jobs: int, command: Path | None) -> bool:
    """Builds the tests that `fetch` put in `sources`. Returns whether all of them compiled.

    With the `command` of an installation, they go through its wrappers and its front end.
    """
    tests = sources / "gcc/libgomp/testsuite"
    cuda = sources / "cuda/targets/x86_64-linux"
    suite.libraries.mkdir(parents=True, exist_ok=True)
    shutil.copy(cuda / "lib/libcudart.so.13", suite.libraries)
    shutil.copy(tests / "libgomp.oacc-c-c++-common/subr.ptx", suite.folder)

    planned = list(_plan(tests, cuda, suite, command))
    suite.save([job.test for job in planned])
    with ThreadPoolExecutor(jobs) as pool:
        built = sum(pool.map(lambda job: _compile(job, suite), planned))
    print(f"{built} of {len(planned)} run tests are built")
    return built == len(planned)


def _plan(tests: Path, cuda: Path, suite: Suite, wrappers: Path | None) -> Iterator[_Job]:
    for group, (folder, pattern, compiler) in _GROUPS.items():
        driver = [str(wrappers), _WRAPPERS[compiler]] if wrappers else [compiler]
        for name, source in _sources(group, (tests / folder).glob(pattern)):
            recipe = directives.read(name, source.read_text("latin-1"))
            if recipe is None:
                continue
            device_libraries = "-lgfortran -lm" if group == "fortran" else "-lm"
            command = [
                *(*driver, recipe.level, *_OPTIONS, *directives.DEVICE_OPTIONS),
                *(f"-I{tests}/../../include", f"-I{cuda}/include"),
                *(f"-L{cuda}/lib/stubs", f"-L{cuda}/lib"),
                *(str(source.with_name(file)) for file in [source.name, *recipe.extra_sources]),
                *recipe.options,
                *(f"-foffload-options={device_libraries} -latomic", "-lm"),
                *("-o", str(suite.program(recipe.test))),
            ]
            yield _Job(recipe.test, command)


def _sources(group: str, files: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    """The name and main file of each test of a group."""
    for source in sorted(files):
        if source.name.startswith("corrected-"):
            continue
        yield f"{group}/{source.name}", source
        if source.name in _CORRECTIONS:
            corrected = source.with_name(f"corrected-{source.name}")
            corrected.write_text(source.read_text().replace(*_CORRECTIONS[source.name]))
            yield f"corrected/{source.name}", corrected


def _compile(job: _Job, suite: Suite) -> bool:
    program = suite.program(job.test)
    stamp = suite.folder / "commands" / job.test.name
    command = shlex.join(job.command)
    if program.exists() and stamp.exists() and stamp.read_text() == command:
        return True
    for path in program, stamp:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
    # Fortran modules and the compiler's dumps land in a scratch folder.
    with tempfile.TemporaryDirectory() as scratch:
        compiler = subprocess.run(
            [*job.command, "-dumpdir", f"{scratch}/"],
            cwd=scratch,
            capture_output=True,
            text=True,
            check=False,
        )
    if compiler.returncode != 0:
        print(f"{job.test.name} does not compile:\n{compiler.stderr[-2000:]}", flush=True)
        return False
    stamp.write_text(command)
    return True

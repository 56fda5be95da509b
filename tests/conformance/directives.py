"""Reads a test's `dg-` directives into a recipe: how to build it, and what its run must do."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from . import tcl
from .suite import Test

#: What GCC's own harness passes when it tests an NVIDIA GPU.
DEVICE_OPTIONS = ["-DACC_DEVICE_TYPE_nvidia=1", "-DACC_MEM_SHARED=0", "-foffload=nvptx-none"]

#: A test is built at the first of these levels that it does not skip.
_LEVELS = ["-O2", "-O0"]

_TRIPLET = "x86_64-pc-linux-gnu"

#: The effective targets that hold on an NVIDIA GPU. DejaGnu takes an unknown one as false.
_EFFECTIVE_TARGETS = {
    "lto",
    "offload_target_nvptx",
    "openacc_cublas",
    "openacc_cuda",
    "openacc_cudart",
    "openacc_nvidia_accel_present",
    "openacc_nvidia_accel_selected",
    "weak_undefined",
}

_CUDA_LIBRARIES = {"-lcuda", "-lcudart", "-lcublas"}

# DejaGnu acts on one directive a line, whatever stands before it. Those that check the
# compiler's messages say nothing of the run.
_DIRECTIVE = re.compile(
    r"^.*?(\{[ \t]+dg-(?:do|options|additional-options|additional-sources|skip-if|xfail-run-if"
    r"|excess-errors|shouldfail|output|set-target-env-var|require-effective-target)[ \t].*\})",
    re.MULTILINE,
)


@dataclass
class Recipe:
    """A test at one optimisation level."""

    test: Test
    level: str
    options: list[str] = field(default_factory=list)
    extra_sources: list[str] = field(default_factory=list)
    runs: bool = True

    def follow(self, directive: str, arguments: list[str]) -> None:
        """Applies one directive."""
        match directive, arguments:
            case "dg-do", [action, *selector]:
                self.runs &= action == "run" and self._targeted(selector)
            case "dg-options" | "dg-additional-options", [options, *selector]:
                if self._targeted(selector):
                    self.options += options.split()
            case "dg-additional-sources", [sources]:
                self.extra_sources += sources.split()
            case "dg-require-effective-target", [target]:
                self.runs &= self._holds(target)
            case "dg-excess-errors", [_comment, *selector]:
                self.runs &= not self._targeted(selector)
            case "dg-skip-if", [_comment, *condition]:
                self.runs &= not self._applies(*condition)
            case "dg-xfail-run-if", [_comment, *condition]:
                self.test.known_failure |= self._applies(*condition)
            case "dg-shouldfail", [_comment, *condition]:
                self.test.should_fail |= self._applies(*condition)
            case "dg-output", [pattern, *selector]:
                if self._targeted(selector):
                    self.test.output.append(pattern)
            case "dg-set-target-env-var", [variable, value]:
                self.test.environment[variable] = value
            case _:
                raise ValueError(f"{self.test.name}: cannot follow {directive} {arguments}")

    def _targeted(self, selector: list[str]) -> bool:
        """Whether a directive's optional `{ target ... }` or `{ xfail ... }` leaves it in force."""
        if not selector:
            return True
        kind, expression = selector[0].split(maxsplit=1)
        return self._holds(expression) == (kind == "target")

    def _holds(self, expression: str) -> bool:
        terms = tcl.words(expression)
        if terms[0] == "!":
            return not self._holds(terms[1])
        if "&&" in terms:
            return all(self._holds(term) for term in terms[::2])
        if terms != [expression]:
            return any(self._holds(term) for term in terms if term != "||")
        if expression == "__OPTIMIZE__":
            return self.level != "-O0"
        return expression in _EFFECTIVE_TARGETS or fnmatchcase(_TRIPLET, expression)

    def _applies(self, selector: str = "*-*-*", include: str = "*", exclude: str = "") -> bool:
        return self._holds(selector) and self._built_with(include) and not self._built_with(exclude)

    def _built_with(self, alternatives: str) -> bool:
        """Whether all the options of any one alternative are on the command line."""
        options = [self.level, *DEVICE_OPTIONS, *self.options]
        return any(
            all(any(fnmatchcase(option, want) for option in options) for want in wanted.split())
            for wanted in tcl.words(alternatives)
            if wanted
        )


def read(name: str, source: str) -> Recipe | None:
    """The recipe for a source file, or None where it is not a run test on an NVIDIA GPU."""
    directives = [tcl.words(tcl.braced(text)[0]) for text in _DIRECTIVE.findall(source)]
    for level in _LEVELS:
        recipe = Recipe(Test(name), level)
        for directive, *arguments in directives:
            recipe.follow(directive, arguments)
        if recipe.runs:
            recipe.test.uses_cuda = not _CUDA_LIBRARIES.isdisjoint(recipe.options)
            recipe.test.is_timed = "timer.h" in source or "gettimeofday" in source
            return recipe
    return None

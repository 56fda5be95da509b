"""A built suite: its folder, and what each of its tests expects."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Test:
    """One program, and what GCC's suite expects of a run on an NVIDIA GPU."""

    name: str
    environment: dict[str, str] = field(default_factory=dict)
    #: Regular expressions that the output matches, one straight after another.
    output: list[str] = field(default_factory=list)
    #: The program is meant to end with an error.
    should_fail: bool = False
    #: GCC's authors know that it does not pass.
    known_failure: bool = False
    #: It links with CUDA's own libraries.
    uses_cuda: bool = False
    #: It reads a clock, and fails if a wait takes too long.
    is_timed: bool = False


@dataclass(frozen=True)
class Suite:
    """A folder of test programs, with the libraries and files that they need to run."""

    folder: Path

    @property
    def libraries(self) -> Path:
        return self.folder / "lib"

    @property
    def manifest(self) -> Path:
        return self.folder / "tests.json"

    def program(self, test: Test) -> Path:
        return self.folder / "bin" / test.name

    def load(self) -> list[Test]:
        return [Test(**fields) for fields in json.loads(self.manifest.read_text())]

    def save(self, tests: list[Test]) -> None:
        self.manifest.write_text(json.dumps([asdict(test) for test in tests], indent=1))

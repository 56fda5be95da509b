"""The tests that are excused, and why: exceptions.toml on any device, limits.toml without a GPU."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import judge
from .run import Outcome
from .suite import Test


@dataclass(frozen=True)
class Excuses:
    """The excuses for one kind of device, by the name of the test."""

    device: str
    #: What each excepted test must do in place of what it expects.
    exceptions: dict[str, dict[str, Any]]
    limits: set[str]

    @staticmethod
    def load(device: str) -> "Excuses":
        def entries(file: str, key: str) -> Any:
            return tomllib.loads(Path(__file__).with_name(file).read_text())[key]

        exceptions = {
            name: entry
            for entry in entries("exceptions.toml", "exception")
            if device in entry.get("devices", [device])
            for name in entry["tests"]
        }
        limits = {
            name
            for entry in entries("limits.toml", "limit")
            if device in entry["devices"]
            for name in entry["tests"]
        }
        return Excuses(device, exceptions, limits)

    def can_start(self, test: Test) -> bool:
        """A test that calls CUDA itself needs a driver, real or fake."""
        return self.device in ("gpu", "fake") or not test.uses_cuda

    def adapt(self, test: Test) -> Test:
        """The test, with the variables that its exception gives it under us."""
        extra = self.exceptions.get(test.name, {}).get("environment", {})
        return replace(test, environment=test.environment | extra)

    def excepts(self, test: Test, outcome: Outcome) -> bool:
        """Whether the test is an exception, and ended just as its entry says."""
        exception = self.exceptions.get(test.name)
        if exception is None or not re.search(exception.get("prints", ""), outcome.output):
            return False
        match exception["instead"]:
            case "succeeds":
                return judge.success(outcome) is None
            case "gets an error":
                return judge.clean_error(outcome) is None
            case "stops itself":
                return judge.stopped_itself(outcome) and judge.clean_error(outcome) is not None
            case other:
                raise ValueError(f"exceptions.toml: {test.name}: no such ending: {other!r}")

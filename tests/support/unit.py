"""Collects each case of the cmocka programs, in any folder, as a test of its own."""

import re
import tempfile

import pytest

from .build import SOURCE, built
from .process import run


def is_unit_program(path):
    text = path.read_text() if path.suffix == ".c" else ""
    uses_cmocka = re.search(r'^#include "(.*/)?unit\.h"|RUN_UNIT_TESTS', text, re.M)
    return bool(uses_cmocka) and "int main(" in text


class UnitProgram(pytest.File):
    def collect(self):
        binary = built(self.path.resolve().relative_to(SOURCE).with_suffix(""))
        names = run(binary, "--list").stdout.split()
        if not all(name.isidentifier() for name in names) or not names:
            raise self.CollectError(f"{self.path.name} must end with RUN_UNIT_TESTS of unit.h")
        return [UnitCase.from_parent(self, name=name, binary=binary) for name in names]


class UnitCase(pytest.Item):
    def __init__(self, *, binary, **arguments):
        super().__init__(**arguments)
        self.binary = binary

    def runtest(self):
        with tempfile.TemporaryDirectory() as scratch:
            result = run(self.binary, self.name, cwd=scratch)
        assert f"[       OK ] {self.name}\n" in result.stdout, result.stdout

    def repr_failure(self, excinfo):
        return str(excinfo.value)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}::{self.name}"

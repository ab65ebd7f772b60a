"""Several processes of tests/support/locality.c, as a shell loop would start them."""

import contextlib
import os
import subprocess
from collections import namedtuple

from .build import program
from .listing import Listing, Status
from .process import TIMEOUT

Result = namedtuple("Result", "status message")
FINE = Result(Status.OK, "")


class Locality:
    def __init__(self, path, name, *flags, env=None, binary="support/locality", **options):
        words = [*flags, *(f"{key}={value}" for key, value in options.items())]
        self.process = subprocess.Popen(
            [program(binary), path, str(name), *words], text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, env={**os.environ, **(env or {})})
        self.steps = {}

    def result(self, step):
        """Waits for the result of a step, such as "open"; None if the process ends first."""
        while step not in self.steps and (line := self.process.stdout.readline()):
            name, status, message = line.rstrip("\n").split("\t")
            self.steps[name] = Result(Status(int(status)), message)
        return self.steps.get(step)

    def finish(self):
        """Lets it close, and waits for its end."""
        self.process.stdin.close()
        assert self.process.wait(TIMEOUT) in (0, -9)
        return self.result("close")


@contextlib.contextmanager
def starter():
    """Gives Locality(...) for processes that do not outlast the block."""
    with contextlib.ExitStack() as stack:
        def start(*arguments, **options):
            locality = Locality(*arguments, **options)
            stack.enter_context(locality.process)
            stack.callback(locality.process.kill)
            return locality
        yield start


def results(localities, step):
    """The different results of a step, once all have ended."""
    for locality in localities:
        locality.process.stdin.close()
    for locality in localities:
        locality.finish()
    return {locality.result(step) for locality in localities}


def names_in(path):
    """The name of each process that has its events in the archive, sorted."""
    regions = [event.region for event in Listing(path).events if event.kind == "Enter"]
    assert regions.count("shared") * 2 == len(regions)
    return sorted(region for region in regions if region != "shared")

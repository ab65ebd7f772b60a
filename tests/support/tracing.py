"""Building the plain MPI programs of tests/tracer, tracing them, and reading what they did."""

import fcntl
import os
from collections import Counter
from functools import cached_property
from pathlib import Path

from .build import BUILD, SANITIZER_FLAGS, SOURCE
from .process import run, tarc, tarc_json

SOURCES = SOURCE / "tests/tracer"
SCENARIOS = ["scenarios.c", "messages.c", "collectives.c", "communicators.c", "remote_data.c",
             "requests.c"]
ANY = 2**32 - 1
FINDINGS = ("time_steps_back", "unmatched_leaves", "unmatched_enters", "unmatched_sends",
            "unmatched_receives", "reversed_messages")


class Builder:
    """Compiles each program once for all workers, as a user would: with the MPI's own wrapper."""

    def __init__(self, tmp_path_factory):
        base = tmp_path_factory.getbasetemp()
        self.directory = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "traced"
        self.directory.mkdir(exist_ok=True)

    def build(self, name, compiler, sources, *flags, sanitized=True):
        target = self.directory / name
        with open(f"{target}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not target.exists():
                run(*([compiler] if isinstance(compiler, str) else compiler), "-o", target,
                    *(SOURCES / source for source in sources),
                    "-D_GNU_SOURCE", "-pthread", *(SANITIZER_FLAGS if sanitized else []), *flags,
                    cwd=self.directory)
        return target

    def library(self, name, compiler, source, *flags):
        return self.build(name, compiler, [source], "-shared", "-fPIC", *flags, sanitized=False)

    def scenarios(self, mpi):
        return self.build(f"scenarios-{mpi.name}", mpi.mpicc, SCENARIOS)

    def process_names(self, name, compiler, *flags):
        hooks = SOURCE / "lib/trace/mpi/hooks"
        return self.build(
            name, compiler, ["process_names.c", hooks / "names.c", hooks / "library.c"], *flags,
            "-ldl", *(f"-I{top}/{part}" for top in (SOURCE, BUILD) for part in ("include", "lib")))


class Trace:
    def __init__(self, path, result=None, status=0):
        self.path, self.result, self.status = Path(path), result, status

    def ask(self, verb, *options):
        return tarc_json(verb, *options, self.path, status=self.status)

    @cached_property
    def info(self):
        return self.ask("info", "--locations")

    @cached_property
    def events(self):
        """Each also has its world, its rank, and the region that it is "in"."""
        places = {place["location"]: place for place in self.info["location_list"]}
        stacks = {location: [None] for location in places}
        events = self.ask("print")
        for event in events:
            place, stack = places[event["location"]], stacks[event["location"]]
            if event["kind"] == "Leave":
                assert stack.pop() == event["region"]
            event.update({"world": place["world"], "rank": place["rank"], "in": stack[-1]})
            if event["kind"] == "Enter":
                stack.append(event["region"])
        return events

    def of(self, *kinds, **wanted):
        return [event for event in self.events if event["kind"] in kinds
                and all(event.get(name) == value for name, value in wanted.items())]

    def calls(self, **wanted):
        return Counter(event["region"] for event in self.of("Enter", **wanted))

    def seconds_in(self, region, **wanted):
        (enter,), (leave,) = (self.of(kind, region=region, **wanted) for kind in ("Enter", "Leave"))
        return leave["seconds"] - enter["seconds"]

    def definitions(self, kind, *options):
        return self.ask("print", "--definitions", "--kind", kind, *options)

    def matched_messages(self):
        """Their number. Every one has both ends, in the right order, and all regions balance."""
        report = self.ask("verify")
        assert {name: report[name] for name in FINDINGS if report[name]} == {}, report["findings"]
        assert report["complete"] and report["open_receives"] == 0
        return report["messages"]


def trace(mpi, ranks, archive, *command, options=(), env=None, **run_options):
    """tarc run -o ARCHIVE OPTIONS -- mpirun -n RANKS COMMAND"""
    result = tarc("run", "-o", archive, *options, "--", *mpi.launcher(ranks), *command,
                  env={**mpi.env, **(env or {})}, **run_options)
    return Trace(archive, result)


def warnings(result):
    return [line for line in result.stderr.splitlines() if line.startswith("tarc: warning: ")]


def fields(events, *names):
    return [tuple(event[name] for name in names) for event in events]

"""What stats and stuck make of programs with MPI and OpenMP."""

import os
import subprocess
import time

import pytest

from support.build import tarc_path
from support.process import tarc, tarc_json
from support.tracing import trace

from openmp_programs import PASSIVE, as_otf2, hybrid


@pytest.mark.parametrize("runtime", ["libgomp", "gcc on libomp"])
def test_each_threads_busy_time(builder, mpi, path, runtime):
    archive = trace(mpi, 2, path, hybrid(builder, runtime, mpi), "uneven", env=PASSIVE)
    slept = {(int(rank), name): float(seconds)
             for rank, *both in map(str.split, archive.result.stdout.splitlines())
             for name, seconds in zip(("main thread", "OpenMP thread 1"), both)}
    stats = archive.ask("stats")
    threads = {(row["rank"], row["name"]): row for row in stats["threads"]}
    assert set(threads) == set(slept) and len({row["location"] for row in threads.values()}) == 4

    waits, entered = dict.fromkeys((row["location"] for row in threads.values()), 0), {}
    for event in archive.of("Enter", "Leave"):
        if event["region"] in ("omp implicit barrier", "omp idle"):
            waits[event["location"]] += event["seconds"] - entered.get(event["location"], 0) if (
                event["kind"] == "Leave") else 0
            entered[event["location"]] = event["seconds"]
    for thread, row in threads.items():
        assert row["busy_seconds"] >= 0.99 * slept[thread]
        assert row["idle_seconds"] == pytest.approx(waits[row["location"]], abs=1e-6)
        assert row["busy_seconds"] + row["mpi_seconds"] + row["idle_seconds"] == pytest.approx(
            row["thread_seconds"], abs=1e-6)
        assert (row["mpi_seconds"] > 0) == (thread[1] == "main thread")
    assert sum(row["mpi_seconds"] for row in threads.values()) == pytest.approx(
        stats["summary"]["mpi_seconds"], abs=1e-6)
    assert "\nThreads\n" in tarc("stats", path).stdout


def test_workers_messages_match(builder, mpi, path):
    archive = trace(mpi, 2, path, hybrid(builder, "libgomp", mpi), "talk", env=PASSIVE)
    assert archive.matched_messages() == 4
    assert len({event["location"] for event in archive.of("MpiSend")}) == 4
    assert len(archive.info["location_list"]) == 4
    as_otf2(archive)


def test_idle_workers_hide_no_deadlock(builder, mpi, path):
    command = [tarc_path(), "run", "-o", path, "--", *mpi.launcher(2),
               hybrid(builder, "libgomp", mpi), "deadlock"]
    settings = {name: str(value) for name, value in {**os.environ, **mpi.env, **PASSIVE}.items()}
    deadline, cycles, calls = time.monotonic() + 60, [], []
    with subprocess.Popen(command, env=settings, stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        try:
            while not (cycles and calls.count("omp implicit barrier")):
                assert time.monotonic() < deadline and job.poll() is None
                time.sleep(0.1)
                if tarc("stuck", "--json", path, status=None).stdout:
                    report = tarc_json("stuck", path, status=None)
                    cycles = [cycle for cycle in report["cycles"] if cycle["certain"]]
                    calls = [thread["call"] for thread in report["threads"]]
        finally:
            job.terminate()
    assert [[member["rank"] for member in cycle["ranks"]] for cycle in cycles] == [[0, 1]]

"""Processes that add to one archive with no collective at all."""

import os

import pytest

from support.build import program
from support.listing import Listing, Status
from support.localities import FINE, names_in, results
from support.process import tarc, tarc_json

RUNS = int(os.environ.get("TARC_TEST_RUNS", 5))
EIGHT = list("01234567")


@pytest.fixture
def join(locality, path):
    return lambda name, *flags, at=path, **options: locality(at, name, "join", *flags, **options)


def step(rank, size=8, number=0, job=77):
    return {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(size),
            "SLURM_STEP_ID": str(number), "SLURM_JOB_ID": str(job)}


def shape(path):
    info = tarc_json("info", path)
    return info["worlds"], info["ranks"]


@pytest.mark.parametrize("claim, worlds", [
    (lambda number: {"rank": number, "size": 8}, 1),
    (lambda number: {"env": step(number)}, 1),
    (lambda number: {"rank": 0, "size": 1}, 8),
    (lambda number: {"rank": 0, "size": 8}, 8),
    (lambda number: {}, 8),
], ids=["stated", "launcher's", "all 0 of 1", "all 0 of 8", "none"])
def test_all_eight_are_kept_whatever_ranks_they_claim(join, tmp_path, claim, worlds):
    for run in range(RUNS):
        path = tmp_path / str(run) / "a.tarc"
        processes = [join(number, at=path, **claim(number)) for number in range(8)]
        assert results(processes, "open") == results(processes, "close") == {FINE}
        assert names_in(path) == EIGHT and os.listdir(path.parent) == [path.name]
    assert shape(path) == (worlds, 8)


def test_the_programs_ranks_win_and_the_archive_notes_the_disagreement(join, path):
    assert results([join(0, rank=0, size=1, env=step(5))], "close") == {FINE}
    assert tarc_json("info", path)["properties"] == [{
        "name": "launcher_disagrees",
        "value": "the program says that it is rank 0 of 1, but Slurm says SLURM_PROCID=5 and "
                 "SLURM_STEP_NUM_TASKS=8"}]


def test_ranks_without_a_size_are_worlds_of_their_own(join, path):
    assert results([join(rank, rank=rank) for rank in range(3)], "close") == {FINE}
    assert names_in(path) == ["0", "1", "2"] and shape(path) == (3, 3)


@pytest.mark.parametrize("back_end", ["join", "rendezvous"])
def test_ranks_that_agree_with_the_launcher_get_its_size(locality, path, back_end):
    processes = [locality(path, rank, back_end, rank=rank, env=step(rank, 3)) for rank in range(3)]
    assert results(processes, "close") == {FINE}
    assert shape(path) == (1, 3)


def test_nobody_waits_for_a_rank_that_is_late_or_dead_or_never_starts(join, path):
    late, dead = join(0, "hold", rank=0, size=4), join(1, "die", rank=1, size=4)
    assert late.result("open") == dead.result("open") == join(2, rank=2, size=4).finish() == FINE
    assert late.finish() == FINE and dead.finish() is None
    assert names_in(path) == ["0", "1", "2"]
    assert Listing(path).problems == [
        "rank 3 never opened the archive",
        "rank 1 did not close the archive: still running, or killed"]


@pytest.mark.parametrize("first, second", [
    ({"job": "one"}, {"job": "two"}),
    ({"env": {"TARC_JOB": "one"}}, {"env": {"TARC_JOB": "two"}}),
    ({"env": step(0)}, {"env": step(0, number=1)}),
    ({"env": step(0)}, {"env": {**step(0), "SLURM_RESTART_COUNT": "1"}}),
    ({"env": {"PBS_JOBID": "1.head"}}, {"env": {"PBS_JOBID": "2.head"}}),
    ({}, {"env": step(0)}),
])
def test_another_jobs_archive_is_refused_and_stays(join, path, first, second):
    assert join("first", **first).finish() == FINE
    (result,) = results([join("second", **second)], "open")
    assert result.status == Status.EXISTS and "for another job" in result.message
    assert names_in(path) == ["first"]


def test_launches_that_are_given_one_job_become_worlds(join, path):
    processes = [join(f"{number}.{rank}", job="both", env=step(rank, 2, number))
                 for number in range(2) for rank in (number, 1 - number)]
    assert results(processes, "close") == {FINE}
    assert shape(path) == (2, 4) and Listing(path).problems == []


def test_ranks_that_are_launched_in_pieces_are_of_their_batch_job(join, path):
    processes = [join(rank, rank=rank, size=4, env=step(rank % 2, 2, rank // 2))
                 for rank in range(4)]
    assert results(processes, "close") == {FINE}
    assert shape(path) == (1, 4)


def test_run_names_the_job_and_writes_the_index(path):
    loop = 'for rank in 0 1 2 3; do "$0" "$1" $rank join rank=$rank size=4 & done; wait'
    tarc("run", "-o", path, "--", "sh", "-c", loop, program("support/locality"), path)
    Listing(path).assert_whole(4)


def test_mpirun_gives_ranks_and_tells_its_launches_apart(mpi, path):
    joiner = program("support/locality")
    assert mpi.run(4, joiner, path, "first", "join").stdout.count("close\t0") == 4
    assert mpi.run(4, joiner, path, "second", "join").stdout.count("another job") == 4
    assert shape(path) == (1, 4) and names_in(path) == ["first"] * 4

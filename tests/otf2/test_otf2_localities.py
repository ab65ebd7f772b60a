"""Runtimes like APEX: several processes, collectives that move no data, and one directory."""

import collections
import os

import pytest

from support.build import SANITIZED, program, tarc_path
from support.process import tarc, tarc_json

from drop_in import LIBRARY, preloaded

LOCALITIES = 8
EVENTS = 80  # of one locality
RUNS = int(os.environ.get("TARC_TEST_RUNS", 8 if SANITIZED else 20))


def launch(directory, claims, awaited=""):
    """A shell loop over localities, each given as (number, rank, size). It fails if any does."""
    starts = "".join(f'"$0" "$1" {number} {rank} {size} {awaited} & started="$started $!"\n'
                     for number, rank, size in claims)
    script = f'{starts}for id in $started; do wait "$id" || failed=1; done; exit ${{failed:-0}}'
    return ["sh", "-c", script, program("otf2/otf2_locality"), directory]


def true_ranks(order=range(LOCALITIES)):
    return [(rank, rank, LOCALITIES) for rank in order]


def all_rank_zero(order=range(LOCALITIES)):
    return [(number, 0, 1) for number in order]


def events_by_locality(archive, status=0):
    """Checks on the way that each event's region has the name that its attribute says."""
    counts = collections.Counter()
    localities_at = collections.defaultdict(set)
    for event in tarc_json("print", archive, status=status):
        attributes = {attribute["name"]: attribute["value"] for attribute in event["attributes"]}
        assert event["region"] == f"task {attributes['task']}"
        counts[attributes["locality"]] += 1
        localities_at[event["location"]].add(attributes["locality"])
    assert all(len(localities) == 1 for localities in localities_at.values())
    return counts


def whole(localities=range(LOCALITIES), runs=1):
    return {locality: runs * EVENTS for locality in localities}


@pytest.mark.parametrize("claims", [true_ranks, all_rank_zero])
def test_every_event_comes_back_with_its_name_in_every_run(claims, tmp_path):
    for number in range(RUNS):
        directory = tmp_path / f"run {number}"
        if number % 4 >= 2:  # then nobody waits for rank 0 to finish deleting
            directory.mkdir()
        command = launch(directory, claims([(number + i) % LOCALITIES for i in range(LOCALITIES)]))
        if number % 2:
            archive = tmp_path / f"{number}.tarc"
            tarc("run", "--otf2", "-o", archive, "--", *command)
        else:
            archive = directory / "tasks.tarc"
            preloaded(*command)
        assert events_by_locality(archive) == whole(), f"run {number}"


@pytest.mark.parametrize("claims, worlds", [(true_ranks, 1), (all_rank_zero, LOCALITIES)])
def test_whole_archives_in_one_place_become_worlds(claims, worlds, tmp_path):
    preloaded(*launch(tmp_path / "out", claims()))
    info = tarc_json("info", tmp_path / "out/tasks.tarc")
    assert (info["worlds"], info["ranks"], info["locations"]) == (worlds, 8, 16)
    assert info["complete"]


def test_late_rank_zero_does_not_delete_what_the_others_wrote(tmp_path):
    preloaded(*launch(tmp_path, true_ranks(range(1, LOCALITIES))))
    preloaded(*launch(tmp_path, true_ranks([0])))
    assert events_by_locality(tmp_path / "tasks.tarc") == whole()


def test_rank_that_never_starts_holds_up_nobody(tmp_path):
    preloaded(*launch(tmp_path / "out", true_ranks(range(7)), awaited=7))
    assert events_by_locality(tmp_path / "out/tasks.tarc", status=3) == whole(range(7))


def test_next_job_gets_the_next_name_on_all_ranks_and_is_told_once(tmp_path):
    assert preloaded(*launch(tmp_path, true_ranks()), env={"TARC_JOB": "first"}).stderr == ""
    told = preloaded(*launch(tmp_path, true_ranks()), env={"TARC_JOB": "second"}).stderr
    assert told.count("\n") == 1 and f"{tmp_path}/tasks.2.tarc" in told
    for name, job in ("tasks.tarc", "first"), ("tasks.2.tarc", "second"):
        assert events_by_locality(tmp_path / name) == whole()
        assert tarc_json("info", tmp_path / name)["job"] == job


@pytest.mark.parametrize("batch", [{}, {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0}])
def test_runs_that_nothing_tells_apart_are_both_kept(tmp_path, batch):
    preloaded(*launch(tmp_path, true_ranks()), env=batch)
    assert "TARC_JOB" in preloaded(*launch(tmp_path, true_ranks()), env=batch).stderr
    assert events_by_locality(tmp_path / "tasks.tarc") == whole(runs=2)


def test_sheltered_archive_works_with_every_verb_and_can_be_replaced(tmp_path):
    preloaded(*launch(tmp_path / "out", true_ranks()))
    archive = tmp_path / "out/tasks.tarc"
    tarc("verify", archive)
    tarc("convert", archive, tmp_path / "otf2/traces.otf2")
    assert tarc_json("info", archive)["bytes"] > 0
    tarc("run", "--otf2", "--force", "-o", archive, "--",
         *launch(tmp_path / "other", all_rank_zero([3])))
    assert events_by_locality(archive) == whole([3])


def test_run_without_an_output_keeps_jobs_apart(tmp_path):
    for name in "tasks.tarc", "tasks.2.tarc":
        tarc("run", "--otf2", "--", *launch(tmp_path, all_rank_zero()))
        assert events_by_locality(tmp_path / name) == whole()


def test_one_run_for_each_rank_under_a_launcher(mpi, tmp_path):
    script = '"$0" "$1" "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" 0 1'
    mpi.run(4, tarc_path(), "run", "--otf2", "-o", tmp_path / "a.tarc", "--",
            "sh", "-c", script, program("otf2/otf2_locality"), tmp_path / "out")
    assert events_by_locality(tmp_path / "a.tarc") == whole(range(4))


def test_a_launcher_keeps_its_launches_apart(mpi, tmp_path):
    script = 'LD_PRELOAD="$2" "$0" "$1" "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" 0 1'
    for _ in range(2):
        mpi.run(4, "sh", "-c", script, program("otf2/otf2_locality"), tmp_path, LIBRARY)
    for name in "tasks.tarc", "tasks.2.tarc":
        assert events_by_locality(tmp_path / name) == whole(range(4))

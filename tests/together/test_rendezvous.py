"""Opening and closing together through files, with no MPI and no callbacks."""

import os
import re
import socket
import time

import pytest

from support.listing import Listing, Status
from support.localities import FINE, names_in, results
from support.process import tarc, tarc_json

RUNS = int(os.environ.get("TARC_TEST_RUNS", 5))
SHORT = "1s"  # for deadlines that are meant to pass


@pytest.fixture
def meet(locality, path):
    def some(ranks, size, *flags, at=path, **options):
        return [locality(at, rank, "rendezvous", *flags, rank=rank, size=size, **options)
                for rank in ranks]
    return some


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it did not happen within a minute")


def claims(directory):
    return len(list(directory.glob(".tarc-rendezvous-*/*/claims/*")))


def assert_whole_and_tidy(path, size):
    listing = Listing(path)
    listing.assert_whole(size)
    assert listing.entered() == {rank: [str(rank), "shared"] for rank in range(size)}
    assert sorted(os.listdir(path)) == ["anchor", "index", "parts"]
    assert not list(path.parent.glob(".*"))


@pytest.mark.parametrize("size", [1, 2, 3, 8, 13])
def test_ranks_write_one_indexed_archive_and_leave_nothing_else(meet, tmp_path, size):
    for run in range(RUNS if size == 8 else 1):
        path = tmp_path / f"new dïrectory {run}" / "a.tarc"
        ranks = meet([(rank + run) % size for rank in range(size)], size, at=path)
        assert results(ranks, "open") == results(ranks, "close") == {FINE}
        assert_whole_and_tidy(path, size)


def test_ranks_may_spell_the_path_differently(meet, path, tmp_path):
    (tmp_path / "link").symlink_to(".")
    spellings = [path, f"{path}/", tmp_path / "link/a.tarc", f"{tmp_path}//./a.tarc"]
    ranks = [meet([rank], 4, at=spelling)[0] for rank, spelling in enumerate(spellings)]
    assert results(ranks, "close") == {FINE}
    assert_whole_and_tidy(path, 4)


def test_definitions_that_need_many_messages(meet, path):
    assert results(meet(range(4), 4, regions=10000), "close") == {FINE}
    listing = Listing(path)
    listing.assert_whole(4)
    assert len(listing.regions) == 4 * 10001 + 1


def test_ranks_that_never_start_are_listed_by_all_the_others(meet, tmp_path):
    (result,) = results(meet([0, 1, 3, 7], 8, deadline=SHORT), "open")
    assert result.status == Status.TIMEOUT
    assert result.message.startswith("ranks 2, 4-6 of 8 did not come to open")
    assert os.listdir(tmp_path) == []


def test_without_rank_0_the_others_say_so(meet, tmp_path):
    (result,) = results(meet([1, 2], 3, env={"TARC_DEADLINE": "0.2 S"}), "open")
    assert result.status == Status.TIMEOUT and re.match("rank 0, .* within 0.2 s", result.message)
    assert os.listdir(tmp_path) == []


def test_a_long_list_of_missing_ranks_is_short(meet):
    (result,) = results(meet([0], 100000, deadline="10ms"), "open")
    assert result.message.startswith("ranks 1-99999 of 100000 did not come")


def test_after_a_timeout_the_others_can_join_instead(meet, path):
    ranks = meet([0, 1, 3], 4, "fallback", deadline=SHORT)
    assert results(ranks, "join") == results(ranks, "close") == {FINE}
    assert names_in(path) == ["0", "1", "3"]
    assert Listing(path).problems == ["rank 2 never opened the archive"]


@pytest.mark.parametrize("dead", [0, 2])
def test_a_rank_that_dies_is_named_at_close_and_all_events_stay(meet, path, dead):
    others = meet(set(range(4)) - {dead}, 4, deadline="2s")
    assert results(meet([dead], 4, "die", deadline="2s"), "open") == {FINE}
    (result,) = results(others, "close")
    assert result.status == Status.TIMEOUT
    assert result.message.startswith(f"rank {dead} of 4 did not come to close")
    assert names_in(path) == ["0", "1", "2", "3"]
    (problem,) = Listing(path).problems
    assert problem.startswith(f"rank {dead} did not close")
    tarc("run", "--force", "-o", path, "--", "true")  # removes it, with the files of the wait
    assert os.listdir(path.parent) == []


def test_a_rank_that_is_late_within_the_deadline_is_waited_for(meet, path):
    others, late = meet([0, 1, 3], 4), meet([2], 4, "hold")
    wait_until(lambda: len(list(path.glob(".tarc-*/claims/*"))) == 3)
    assert all(rank.process.poll() is None for rank in others)
    assert results(others + late, "close") == {FINE}
    assert_whole_and_tidy(path, 4)


@pytest.mark.parametrize("rank", [0, 2])
def test_a_rank_that_is_later_hears_the_same_and_completes_the_archive(meet, path, rank):
    others = meet(set(range(4)) - {rank}, 4, deadline="2s")
    late = meet([rank], 4, "hold", deadline="1h")
    (result,) = results(others, "close")
    assert result.message.startswith(f"rank {rank} of 4 did not come to close")
    assert results(late, "close") == {result}
    assert tarc_json("info", path)["complete"] and names_in(path) == ["0", "1", "2", "3"]


def test_a_job_that_is_killed_leaves_only_its_archive(meet, path):
    assert results(meet(range(4), 4, "die"), "open") == {FINE}
    assert os.listdir(path.parent) == [path.name] and names_in(path) == ["0", "1", "2", "3"]


def test_a_launch_that_was_killed_while_waiting_does_not_stand_in_for_the_next(meet, path):
    killed = meet([0, 1, 2], 4)
    wait_until(lambda: claims(path.parent) == 3)
    for rank in killed:
        rank.process.kill()
    (result,) = results(meet([0, 3], 4, deadline=SHORT), "open")
    assert result.message.startswith("ranks 1-2 of 4 did not come")
    assert results(meet([3, 2, 1, 0], 4), "close") == {FINE}
    Listing(path).assert_whole(4)


def test_an_earlier_archive_is_refused_by_all_at_once_and_stays(meet, path):
    assert results(meet(range(3), 3), "close") == {FINE}
    (result,) = results(meet(range(4), 4, deadline="1h"), "open")
    assert result.status == Status.EXISTS and str(path) in result.message
    assert result.message.endswith(": remove it, or choose another path")
    assert_whole_and_tidy(path, 3)


def test_a_second_launch_does_not_disturb_one_that_is_running(meet, path):
    first = meet(range(3), 3, "hold")
    assert {rank.result("open") for rank in first} == {FINE}
    assert {result.status for result in results(meet(range(3), 3), "open")} == {Status.EXISTS}
    assert results(first, "close") == {FINE}
    assert_whole_and_tidy(path, 3)


def test_a_path_that_cannot_be_made_fails_at_once(meet, tmp_path):
    (tmp_path / "file").write_text("mine")
    for result in results(meet(range(3), 3, at=tmp_path / "file/x/a", deadline="1h"), "open"):
        assert result.status == Status.IO and result.message.endswith("Not a directory")


def test_all_hear_of_one_ranks_bad_setting(meet, tmp_path):
    ranks = meet([0, 1, 3], 4) + meet([2], 4, env={"TARC_BUFFER": "lots"})
    (result,) = results(ranks, "open")
    assert result.status == Status.ARGUMENT and result.message.startswith("rank 2: TARC_BUFFER")
    assert os.listdir(tmp_path) == []


def test_a_rank_that_is_claimed_twice_is_named_with_the_one_that_is_missing(meet, tmp_path):
    (result,) = results(meet([0, 1, 1, 3], 4, deadline="1h"), "open")
    assert result.status == Status.COLLECTIVE
    assert result.message.endswith("several processes claim rank 1, and none rank 2")
    assert os.listdir(tmp_path) == []


def test_sizes_that_differ_are_named(meet):
    (result,) = results(meet([0, 1], 3) + meet([2], 4), "open")
    assert result.message.endswith("there are 3 ranks, and rank 2 that there are 4")


def test_jobs_do_not_meet(meet, tmp_path):
    ranks = meet([0], 2, job="one", deadline=SHORT) + meet([1], 2, job="two", deadline=SHORT)
    assert {result.status for result in results(ranks, "open")} == {Status.TIMEOUT}
    assert "the same job, here 'two'" in ranks[1].result("open").message


def test_all_rank_0_of_8_are_told_so_and_what_the_launcher_says(locality, path):
    ranks = [locality(path, number, "rendezvous", rank=0, size=8, deadline=SHORT,
                      env={"PMI_RANK": str(number), "PMI_SIZE": "8"}) for number in range(8)]
    assert {result.status for result in results(ranks, "open")} == {Status.TIMEOUT}
    message = ranks[5].result("open").message
    assert message.startswith("ranks 1-7 of 8") and "Other processes claim rank 0 too" in message
    assert message.endswith("it is rank 0 of 8, but PMI says PMI_RANK=5 and PMI_SIZE=8")
    assert os.listdir(path.parent) == []


@pytest.mark.parametrize("flags", [[], ["rendezvous"]])
def test_of_eight_that_are_rank_0_of_1_seven_hear_who_won(locality, path, flags):
    slurm = {"SLURM_STEP_NUM_TASKS": "8", "SLURM_STEP_ID": "0", "SLURM_JOB_ID": "77"}
    ranks = [locality(path, number, *flags, rank=0, size=1,
                      env={"SLURM_PROCID": str(number), **slurm}) for number in range(8)]
    results(ranks, "open")
    (winner,) = [number for number in range(8) if ranks[number].result("open") == FINE]
    for number in set(range(8)) - {winner}:
        status, message = ranks[number].result("open")
        assert status == Status.EXISTS and "several believe that they are rank 0" in message
        assert f"process {ranks[winner].process.pid} on {socket.gethostname()}" in message
        assert f"Slurm says SLURM_PROCID={number} and SLURM_STEP_NUM_TASKS=8" in message
    assert names_in(path) == [str(winner)] and os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("options, env, words", [
    ({}, {}, "needs the number of ranks"),
    ({}, {"PMIX_RANK": "1"}, "needs the number of ranks"),
    ({"rank": 4, "size": 4}, {}, "no rank 4 of 4"),
    ({"size": 1 << 30}, {}, "limit"),
    ({"size": 2}, {"TARC_DEADLINE": "soon"}, "TARC_DEADLINE"),
])
def test_what_makes_no_sense_is_refused(locality, path, options, env, words):
    (result,) = results([locality(path, 0, "rendezvous", env=env, **options)], "open")
    assert result.status in (Status.ARGUMENT, Status.LIMIT) and words in result.message
    assert os.listdir(path.parent) == []

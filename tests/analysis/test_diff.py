"""tarc diff."""

import csv
import io

import pytest

from support.process import tarc, tarc_json
from support.script import HOSTILE_NAMES, WORLD, Script, is_safe_for_terminal
from support.tracing import fields


def write_run(path, ranks, work, size, name="solve", close=True):
    """Rank 0 works, and the others wait for it. A tick is a second."""
    script = Script(path, ticks=1)
    first, *others = script.ranks(ranks)
    first.enter(0, name).leave(work, name)
    for rank, thread in enumerate(others, 1):
        first.enter(work, "MPI_Send").MpiSend(work, rank, WORLD, 0, size).leave(work, "MPI_Send")
        thread.enter(0, "MPI_Recv").MpiRecv(work, 0, WORLD, 0, size).leave(work, "MPI_Recv")
    return script.write(close)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diff")
    return write_run(folder / "a", 2, 10, 100), write_run(folder / "b", 4, 16, 1000)


def test_changes_are_means_over_different_numbers_of_ranks(runs):
    found = tarc_json("diff", *runs)
    assert found["summary"]["change_seconds"] == 6 and found["summary"]["b"]["ranks"] == 4
    assert fields(found["regions"], "region", "a_seconds", "b_seconds", "change_seconds",
                  "b_calls") == [("MPI_Recv", 5, 12, 7, 3), ("solve", 5, 4, -1, 1),
                                 ("MPI_Send", 0, 0, 0, 3)]
    assert fields(found["waits"], "cause", "region", "change_seconds") == [
        ("late_sender", "MPI_Recv", 7)]
    assert fields(found["traffic"], "to_rank", "a_bytes", "change_bytes") == [
        (2, 0, 1000), (3, 0, 1000), (1, 100, 900)]
    assert fields(found["sizes"], "min_bytes", "change_bytes") == [(512, 3000), (64, -100)]


def test_text_says_why(runs):
    assert tarc("diff", *runs).stdout.startswith(
        "B is 6.00 s slower (+60.0%); a rank spends 7.00 s more in MPI_Recv\n")
    assert tarc("diff", *runs[::-1]).stdout.startswith("B is 6.00 s faster")
    assert "late sender" in tarc("diff", "--table=waits", *runs).stdout
    same = tarc("diff", runs[0], runs[0]).stdout
    assert same.startswith("both took the same time") and "Regions" not in same


def test_text_names_the_rank_that_the_others_wait_for(runs):
    assert tarc("diff", *runs).stdout.splitlines()[1] == (
        "a rank waits 7.00 s more for others; in B, rank 0 caused 100% of the waiting")
    assert "7.00 s less for others; in A, rank 0" in tarc("diff", *runs[::-1]).stdout


def test_own_work_that_is_not_traced(tmp_path):
    def write(name, seconds):
        script = Script(tmp_path / name, ticks=1)
        script.ranks(1)[0].call(0, "MPI_Init").call(seconds, "MPI_Finalize")
        return script.write()

    assert tarc("diff", write("a", 2), write("b", 3)).stdout.startswith(
        "B is 1.00 s slower (+50.0%); a rank spends 1.00 s more in no traced region\n\n")


def test_csv_and_filters(runs):
    text = tarc("diff", "--csv", "--rank=0", "--from=4s", "--table=REGIONS", *runs).stdout
    first = next(csv.DictReader(io.StringIO(text)))
    assert (first["region"], first["a_seconds"], first["b_seconds"]) == ("solve", "6", "12")


def test_an_unfinished_run_with_a_hostile_name(runs, path):
    other = write_run(path, 2, 30, 8, name="".join(HOSTILE_NAMES), close=False)
    result = tarc("diff", runs[0], other, status=3)
    assert is_safe_for_terminal(result.stdout) and f"{other} is unfinished" in result.stderr


def test_wrong_usage(runs, path):
    assert "two" in tarc("diff", runs[0], status=2).stderr
    assert "a third" in tarc("diff", *runs, path, status=2).stderr
    assert "no table 'ranks'" in tarc("diff", "-t", "ranks", *runs, status=2).stderr
    assert str(path) in tarc("diff", runs[0], path, status=1).stderr

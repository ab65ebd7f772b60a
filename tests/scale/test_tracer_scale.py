"""How the tracer's work grows with the ranks, on a model of each MPI, and the clocks' accuracy."""

import pytest

from support.build import program
from support.process import run, tarc_json
from support.tracing import warnings

from costs import TracedJob, trace_model

pytestmark = pytest.mark.unsanitized


def steps_beyond_linear(small, large):
    """Four times the ranks may cost a little over four times as much; their square would be 16."""
    assert len(small.instructions) == 11
    return {step for step, count in large.instructions.items()
            if count > 5 * small.instructions[step]}


def check_messages(job):
    """They match only if the two ranks agree on who the members are."""
    report = tarc_json("verify", job.archive, status=3)
    assert report["messages"] == 3
    assert report["unmatched_sends"] == report["unmatched_receives"] == 0


def test_no_step_of_the_tracer_is_quadratic(mpi, tmp_path):
    small, large = (TracedJob(tmp_path, mpi.name, ranks) for ranks in (2048, 8192))
    assert steps_beyond_linear(small, large) == set()
    check_messages(large)
    # Only the first members write out a long list, so all journals together grow as the ranks do.
    assert large.journal_bytes[0] > 3 * small.journal_bytes[0]
    assert large.journal_bytes[1] < 1.1 * small.journal_bytes[1]


@pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)
def test_an_open_mpi_with_other_objects_is_asked_and_the_count_shows_its_square(mpi, tmp_path):
    small, large = (TracedJob(tmp_path, mpi.name, ranks, "debugging") for ranks in (512, 2048))
    assert steps_beyond_linear(small, large) >= {"split in random order", "intercommunicator"}
    check_messages(large)


@pytest.mark.parametrize("mpi", ["openmpi"], indirect=True)
def test_the_real_open_mpi_has_the_objects_of_the_model(mpi, builder):
    assert mpi.run(4, builder.process_names("process_names", mpi.mpicc)).stdout == "4 names\n"


@pytest.mark.parametrize("mpi, version, fits", [
    ("openmpi", "Open MPI v3.1.6, package: x", True), ("openmpi", "Open MPI v5.0.8", True),
    ("openmpi", "Open MPI v2.1.6, package: x", False), ("openmpi", "Open MPI v6.0.0", False),
    ("mpich", "MPICH Version:\t3.1.4\nMPICH Release", True), ("mpich", "MPICH Version: 5.0", True),
    ("mpich", "MPI VERSION    : CRAY MPICH version 8.1.28", True),
    ("mpich", "MPICH Version:\t3.0.4\nMPICH Release", False)], indirect=["mpi"])
def test_a_version_with_another_binary_interface_runs_untraced(mpi, path, version, fits):
    result = trace_model(path, mpi.name, 0, 2, env={"MODEL_MPI_VERSION": version})
    assert path.exists() == fits and len(warnings(result)) == (not fits)
    shown = version.replace("\t", " ").replace("\n", ",").split(",")[0]
    assert fits or f"libmodel-{mpi.name}.so ({shown}): build tarc with" in result.stderr


def compare_clocks(ranks, latency, delay, percent):
    lines = run(program("scale/clocks"), ranks, latency, delay, percent).stdout.splitlines()
    figures = dict(map(str.split, lines))
    return int(figures.pop("rounds")), {int(rank): int(error) for rank, error in figures.items()}


def test_a_clock_is_off_by_at_most_half_a_round_trip_for_each_level_of_the_tree():
    _, errors = compare_clocks(64, 1000, 20000, 100)
    assert len(errors) == 64 and any(errors.values())
    assert all(abs(error) <= bin(rank).count("1") * 21000 for rank, error in errors.items())


def test_clocks_are_compared_until_each_way_has_had_a_quick_message():
    """Of 16 round trips, most likely none would be quick both ways."""
    _, errors = compare_clocks(64, 1000, 40000, 90)
    assert max(map(abs, errors.values())) < 20


@pytest.mark.parametrize("latency, exchanges", [(1000, 16), (10000, 512), (100000, 101),
                                                (5000000, 16)])
def test_the_comparison_of_clocks_is_bounded_in_messages_and_time(latency, exchanges):
    assert compare_clocks(2, latency, 0, 0)[0] == 2 + 2 * exchanges

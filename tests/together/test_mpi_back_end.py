"""What is particular to MPI: communicators, and MPI's own start and end."""

import pytest

from support.listing import Listing, Status


@pytest.fixture(scope="module")
def attempts(mpi, tmp_path_factory):
    directory = tmp_path_factory.mktemp("communicators")
    output = mpi.run(4, mpi.program("together/communicators"), cwd=directory).stdout
    rows = [line.split("\t") for line in output.splitlines() if "\t" in line]
    return directory, {name: (Status(int(status)), message) for name, status, message in rows}


def world_ranks(*ranks):
    return {rank: [f"world rank {world_rank}"] for rank, world_rank in enumerate(ranks)}


@pytest.mark.parametrize("name, cause", [
    ("early", "MPI_Init"), ("late", "MPI_Finalize"), ("null", "MPI_COMM_NULL"),
    ("inter", "intercommunicator")])
def test_an_open_that_cannot_work_says_why(attempts, name, cause):
    directory, results = attempts
    status, message = results[name]
    assert status == Status.ARGUMENT and cause in message
    assert not (directory / f"{name}.tarc").exists()


def test_halves_write_their_own_archives_after_their_communicators_are_freed(attempts):
    directory, results = attempts
    assert results["half"] == (Status.OK, "")
    for name, ranks in (("even", (2, 0)), ("odd", (3, 1))):
        listing = Listing(directory / f"{name}.tarc")
        listing.assert_whole(2)
        assert listing.entered() == world_ranks(*ranks)


def test_the_programs_wildcard_receive_takes_no_message_of_tarc(attempts):
    directory, results = attempts
    assert results["wildcard"] == (Status.OK, "")
    Listing(directory / "wildcard.tarc").assert_whole(4)


def test_duplicates_are_freed(attempts):
    assert attempts[1]["many"] == (Status.OK, "")


def test_an_mpi_error_is_returned_and_not_fatal(attempts):
    status, message = attempts[1]["nobody"]
    assert status == Status.COLLECTIVE and "invalid rank" in message.lower()


def test_a_close_after_finalize_says_so_and_loses_nothing(attempts):
    directory, results = attempts
    status, message = results["late close"]
    assert status == Status.COLLECTIVE and "MPI_Finalize" in message
    assert Listing(directory / "unclosed.tarc").entered() == world_ranks(0, 1, 2, 3)

"""Ranks open and close one archive together: under each MPI, and as threads with callbacks."""

import errno
import os
import xml.etree.ElementTree as ElementTree
from collections import namedtuple

import pytest

from support.build import program, require
from support.listing import Listing, Status
from support.mpi import FLAVOURS, Mpi
from support.process import TIMEOUT, run

Result = namedtuple("Result", "status errno rank message")
FINE = Result(Status.OK, 0, -1, "")
MAX_MESSAGE_BYTES = 1 << 20
# MPI takes 4 s a rank to start under Valgrind. Threads are all checked.
MEMCHECK_RANKS = range(8) if os.environ.get("TARC_TEST_THOROUGH") else (0, 2)
BACK_ENDS = ["callbacks", *FLAVOURS]
# Powers of two and their neighbours give differently shaped trees.
SIZES = [("callbacks", ranks) for ranks in (1, 2, 3, 7, 64)] + [(mpi, 3) for mpi in FLAVOURS]


class Job:
    """Runs tests/together/together, and holds what each rank was told."""

    def __init__(self, back_end, directory):
        self.mpi = None if back_end == "callbacks" else Mpi(back_end)
        self.directory = directory
        self.archive = directory / "a trace é.tarc"

    def run(self, ranks, *scenario, under=()):
        if self.mpi:
            parts = [[":", "-n", 1, *(under if rank in MEMCHECK_RANKS else ()),
                      self.mpi.program("together/together"), self.archive, *scenario]
                     for rank in range(ranks)]
            run(self.mpi.mpirun, *sum(parts, [])[1:], env=self.mpi.env, cwd=self.directory,
                timeout=600 if under else TIMEOUT)
        else:
            run(*under, program("together/together-threads"), ranks, self.archive, *scenario,
                cwd=self.directory)
        self.opens, self.closes, self.most_sent = [], [], 0
        for rank in range(ranks):
            self._read_outcome(self.directory / f"outcome.{rank}")

    def _read_outcome(self, path):
        opened, closed, (largest, sent, releases) = (
            line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
        for results, (_, status, number, rank, message) in ((self.opens, opened),
                                                            (self.closes, closed)):
            results.append(Result(Status(int(status)), int(number), int(rank), message))
        self.most_sent = max(self.most_sent, int(sent))
        assert int(largest) <= MAX_MESSAGE_BYTES
        assert releases == "1"

    def succeed(self, ranks, *scenario, **options):
        self.run(ranks, *scenario, **options)
        assert self.opens == self.closes == [FINE] * ranks
        listing = Listing(self.archive)
        listing.assert_whole(ranks)
        return listing


@pytest.fixture
def job(back_end, tmp_path):
    return Job(back_end, tmp_path)


def agreed(results):
    assert results == [results[0]] * len(results)
    return results[0]


def visits(ranks):
    return {rank: [f"rank {rank}", "shared"] * 3 for rank in ranks}


def snapshot(directory):
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
            for path in directory.rglob("*")}


@pytest.mark.parametrize("back_end, ranks", SIZES[:5] + [(mpi, 8) for mpi in FLAVOURS])
def test_every_rank_succeeds_and_its_events_come_back(job, ranks):
    listing = job.succeed(ranks, "all")
    assert listing.entered() == visits(range(ranks))
    assert [event.time for event in listing.events] == sorted([*range(1, 13)] * ranks)


def is_ours(error):
    """Whether a finding is in this project's code. The MPIs have many of their own."""
    frames = error.find("stack").iter("frame")
    objects = [os.path.basename(frame.findtext("obj", "")) for frame in frames]
    callers = [name for name in objects if not name.startswith(("libc.", "vgpreload", "ld-"))]
    return any(name.startswith(("libtarc", "together", "libzstd", "libxxhash", "libuuid"))
               for name in callers[:1])


@pytest.mark.unsanitized
@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_eight_ranks_use_no_uninitialised_byte(job, tmp_path):
    memcheck = [require("valgrind"), "-q", "--xml=yes", f"--xml-file={tmp_path}/memcheck.%p.xml",
                "--child-silent-after-fork=yes", "--read-inline-info=no", "--leak-check=no",
                "--show-leak-kinds=none"]
    assert job.succeed(8, "all", under=memcheck).entered() == visits(range(8))
    reports = [ElementTree.parse(path) for path in tmp_path.glob("memcheck.*.xml")]
    assert len(reports) == (len(MEMCHECK_RANKS) if job.mpi else 1)
    assert [ElementTree.tostring(error, encoding="unicode") for report in reports
            for error in report.iter("error") if is_ours(error) or not job.mpi] == []


def a_directory(job):
    job.archive.mkdir()
    (job.archive / "results").write_text("precious")


def an_archive(job):
    run(program("support/awkward"), job.archive, "outlier")


def a_file_for_a_parent(job):
    job.archive.write_text("precious")
    job.archive /= "below.tarc"


OBSTACLES = {
    "directory": (a_directory, "all", errno.EEXIST),
    "archive": (an_archive, "all", errno.EEXIST),
    "file": (lambda job: job.archive.write_text("precious"), "all", errno.EEXIST),
    "dangling link": (lambda job: job.archive.symlink_to("nowhere"), "all", errno.EEXIST),
    "parent is a file": (a_file_for_a_parent, "all", errno.ENOTDIR),
    "no permission": (lambda job: job.archive.parent.chmod(0o555), "unprivileged", errno.EACCES),
    "read-only": (lambda job: None, "read-only", errno.EROFS),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_every_rank_learns_why_the_root_could_not_create(job, tmp_path, obstacle):
    prepare, scenario, number = OBSTACLES[obstacle]
    place = tmp_path / "place"
    place.mkdir()
    job.archive = place / job.archive.name
    prepare(job)
    before = snapshot(place)

    job.run(3 if job.mpi else 7, scenario)

    status = Status.EXISTS if number == errno.EEXIST else Status.IO
    result = agreed(job.opens)
    assert result[:3] == (status, number, 0)
    assert str(place / "a trace é.tarc") in result.message
    assert os.strerror(number) in result.message
    assert snapshot(place) == before


@pytest.mark.parametrize("back_end, ranks, failing", [
    ("callbacks", 2, [1]), ("callbacks", 7, [6]), ("callbacks", 7, [0]),
    ("callbacks", 64, [63, 37, 40]), *((mpi, 4, [3]) for mpi in FLAVOURS)])
def test_every_rank_learns_who_could_not_open_a_file(job, ranks, failing):
    job.run(ranks, "no-file-at-open", *failing)
    result = agreed(job.opens)
    assert result[:3] == (Status.IO, errno.EMFILE, min(failing))
    assert f"rank {min(failing)}" in result.message
    assert os.strerror(errno.EMFILE) in result.message
    assert not job.archive.exists(), "what is left would stop the next attempt"


@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_a_rank_that_fails_later_is_named_at_close_and_costs_the_others_nothing(job):
    job.run(4, "no-file-later", 2)
    assert agreed(job.opens) == FINE
    result = agreed(job.closes)
    assert result[:3] == (Status.IO, errno.EMFILE, 2)
    assert "rank 2" in result.message

    listing = Listing(job.archive)
    assert visits([0, 1, 3]).items() <= listing.entered().items()
    assert len(listing.events) + listing.dropped == 4 * 12


@pytest.mark.parametrize("back_end, ranks, careless", [
    ("callbacks", 1, [0]), ("callbacks", 7, [0]), ("callbacks", 7, [3, 4, 6]),
    *((mpi, 3, [1]) for mpi in FLAVOURS)])
def test_a_refused_event_is_counted_and_costs_no_index(job, ranks, careless):
    job.run(ranks, "malformed", *careless)
    result = agreed(job.closes)
    assert result.status == Status.ARGUMENT
    assert result.message.startswith(f"{len(careless)} event") and "dropped" in result.message
    listing = Listing(job.archive)
    assert (listing.indexed, listing.dropped) == (True, len(careless))
    assert listing.entered() == visits(range(ranks))


@pytest.mark.parametrize("back_end, ranks, scenario", [
    *(("callbacks", ranks, scenario) for ranks in (2, 7, 64) for scenario in ("hollow", "broken")),
    *((mpi, 3, "hollow") for mpi in FLAVOURS)])
def test_callbacks_that_move_no_data_fail_the_open(job, ranks, scenario):
    job.run(ranks, scenario)
    assert {result.status for result in job.opens} == {Status.COLLECTIVE}
    if scenario == "hollow":
        assert all("did not deliver" in result.message for result in job.opens)
    assert not job.archive.exists()


@pytest.mark.parametrize("back_end, scenario", [
    ("callbacks", "broken-at-close"), *((name, "hollow-at-close") for name in BACK_ENDS)])
def test_callbacks_that_stop_working_fail_the_close_and_lose_nothing(job, scenario):
    job.run(4, scenario)
    assert {result.status for result in job.closes} == {Status.COLLECTIVE}
    assert Listing(job.archive).entered() == visits(range(4))


@pytest.mark.parametrize("who", ["first", "last", "nobody"])
@pytest.mark.parametrize("back_end, ranks", SIZES)
def test_ranks_that_record_nothing(job, ranks, who):
    recording = {"first": [0], "last": [ranks - 1], "nobody": []}[who]
    assert job.succeed(ranks, "only", *recording).entered() == visits(recording)


@pytest.mark.parametrize("back_end, ranks", SIZES[1:])
def test_regions_defined_in_different_orders_are_unified(job, ranks):
    listing = job.succeed(ranks, "overlap")
    assert sorted(listing.regions) == ["A", "B", "C"]
    assert listing.entered() == {rank: list("BCA" if rank % 2 else "AB") for rank in range(ranks)}


@pytest.mark.parametrize("back_end, ranks", SIZES[1:])
def test_definitions_that_need_many_messages(job, ranks):
    half = 4096 // ranks
    listing = job.succeed(ranks, "long-names", 2 * half)
    assert job.most_sent > MAX_MESSAGE_BYTES
    assert len(listing.regions) == len(set(listing.regions)) == (ranks + 1) * half
    assert {len(name) for name in listing.regions} == {1000}
    assert {rank: [int(name.split()[0]) for name in names]
            for rank, names in listing.entered().items()} == {
        rank: list(range(rank * half, (rank + 2) * half)) for rank in range(ranks)}


@pytest.mark.parametrize("back_end", ["callbacks"])
def test_only_the_roots_path_counts(job, tmp_path):
    job.archive = tmp_path / "new" / "parents" / "job.tarc"
    assert job.succeed(3, "other-paths").entered() == visits(range(3))
    assert not (tmp_path / "elsewhere.tarc").exists()

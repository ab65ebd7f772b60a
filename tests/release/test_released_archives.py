"""What the release wrote, finished or killed, reads and merges today as it did then."""

import json
import signal

import pytest

from installations import HERE

pytestmark = pytest.mark.unsanitized


def records(installation, *arguments):
    output = installation.read("print", "--json", *arguments)
    return [json.loads(line) for line in output.splitlines()]


def assert_same(old, new):
    """But for fields that have been added."""
    assert old and len(new) == len(old)
    for was, now in zip(old, new):
        assert {key: now.get(key) for key in was} == was


def check(release, today, finished, killed, *merge_options):
    for archive, status in (finished, 0), (killed, 3):
        report = json.loads(today.tarc("verify", "--json", archive, status=status).stdout)
        assert not report["damaged"]
        for form in [], ["--raw"], ["--definitions"]:
            assert_same(records(release, *form, archive), records(today, *form, archive))

    events = len(records(release, finished)) + len(records(release, killed))
    old, new, recovered = (finished.with_name(name) for name in ("old.tarc", "new.tarc", "r.tarc"))
    for installation, output in (release, old), (today, new):
        installation.read("merge", *merge_options, "-o", output, finished, killed)
    assert len(records(today, new)) == events
    assert_same(records(release, old), records(today, new))
    assert_same(records(release, old), records(today, old))
    today.read("recover", "-o", recovered, killed)
    assert_same(records(release, killed), records(today, recovered))


def test_every_kind_of_record(release, today, tmp_path):
    writer = release.program(HERE / "every_kind.c")
    release.run(writer, tmp_path / "finished.tarc")
    release.run(writer, tmp_path / "killed.tarc", "kill", status=-signal.SIGKILL)
    assert records(today, tmp_path / "killed.tarc") == records(today, tmp_path / "finished.tarc")
    check(release, today, tmp_path / "finished.tarc", tmp_path / "killed.tarc", "--align", "start")


def test_traced_jobs(release, today, mpi, tmp_path):
    for name, source, status in (("finished.tarc", "examples/sort.c", 0),
                                 ("killed.tarc", HERE / "killed_job.c", None)):
        release.tarc("run", "-o", tmp_path / name, "--", *mpi.launcher(2),
                     release.program(source, None, [mpi.mpicc]), env=mpi.env, status=status)
    assert sum(event.get("region") == "MPI_Allreduce"
               for event in records(today, tmp_path / "killed.tarc")) == 2 * 2 * 10
    check(release, today, tmp_path / "finished.tarc", tmp_path / "killed.tarc")


def contents(archive):
    return {path: path.read_bytes() for path in archive.rglob("*") if path.is_file()}


def test_the_release_refuses_a_newer_archive_by_its_version(release, today, path):
    today.run(release.program(HERE / "every_kind.c"), path)
    assert json.loads(today.read("info", "--json", path))["format_version"] == 2
    before = contents(path)
    output = ["-o", f"{path}.new"]
    for verb in ["info"], ["print"], ["verify"], ["recover", *output], ["merge", *output]:
        result = release.tarc(*verb, path, status=1)
        assert "format version 2, which is newer" in result.stderr
        assert "damage" not in result.stdout + result.stderr
    assert contents(path) == before


def test_an_older_archive_is_indexed_in_its_own_version_and_never_joined(release, today, path):
    program = release.program(HERE / "reindex_or_join.c")
    release.run(program, path, "job")
    before = contents(path)
    assert "has format version 1" in today.run(program, path, "job", status=1).stderr
    assert contents(path) == before
    today.run(program, path)
    for installation in release, today:
        facts = json.loads(installation.tarc("info", "--json", path).stdout)
        assert (facts["format_version"], facts["indexed"]) == (1, True)

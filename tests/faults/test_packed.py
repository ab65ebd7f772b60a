"""tarc pack, and reading a ZIP file in place: by every verb, whoever wrote it, and if damaged."""

import os
import random
import resource
import shutil
import struct
import zipfile

import pytest

from support.build import SOURCE, require, tarc_path
from support.process import run, tarc, tarc_json
from support.script import WORLD, Script

from campaigns import DECLARED, NATIVE, THOROUGH, UNFINISHED, amount, faults, specimen

FROZEN = SOURCE / "tests/faults/frozen"


def described(archive):
    return run(faults("sample"), "describe", archive).stdout


def contents(directory):
    return {str(path.relative_to(directory)): path.read_bytes()
            for path in directory.rglob("*") if path.is_file()}


def pack(archive, name="a.zip", *options, **settings):
    tarc("pack", *options, "-o", archive.parent / name, archive, **settings)
    return archive.parent / name


def zip_up(archive, path, folder="", **options):
    with zipfile.ZipFile(path, "a", **options) as container:
        for member in sorted(archive.rglob("*"), reverse=True):
            container.write(member, f"{folder}{member.relative_to(archive)}")
    return path


@pytest.fixture
def archive(scratch):
    return specimen(scratch / "a.tarc")


def test_it_reads_in_place_and_common_tools_unpack_it(scratch, files):
    archive = specimen(scratch / "a b é.tarc")
    before = contents(archive)
    packed = scratch / "new/one file"
    tarc("pack", "-o", packed, f"{archive}/")
    assert described(packed) == described(archive) and contents(archive) == before
    assert os.listdir(packed.parent) == [packed.name]
    run(require("unzip"), "-q", "-d", scratch / "unpacked", packed)
    assert contents(scratch / "unpacked") == before
    with zipfile.ZipFile(packed) as container:
        assert {member.compress_type for member in container.infolist()} == {zipfile.ZIP_STORED}
        assert {name: container.read(name) for name in container.namelist()} == before
    assert tarc_json("info", packed)["bytes"] == packed.stat().st_size
    assert described(pack(packed, "again.zip")) == described(archive)


def test_version_1_stays_version_1(scratch):
    packed = pack(shutil.copytree(FROZEN / "1-closed.tarc", scratch / "a.tarc"))
    assert described(packed) == (FROZEN / "1-closed.txt").read_text()
    assert tarc_json("info", packed)["format_version"] == 1


def test_every_verb_takes_it(scratch, files):
    script = Script(scratch / "plain/a")
    sender, receiver = script.ranks(2)
    for time in range(0, 90000, 100):
        sender.enter(time, "MPI_Send").MpiSend(time + 10, 1, WORLD, 0, 8)
        sender.leave(time + 20, "MPI_Send")
        receiver.enter(time, "MPI_Recv").MpiRecv(time + 30, 0, WORLD, 0, 8)
        receiver.leave(time + 40, "MPI_Recv")
    tarc("pack", "-o", scratch / "packed/a", script.write(env={"TARC_BUFFER": "4k"}))
    uses = {
        "info": ["--json"], "print": ["--from", "80us"], "stats": [], "verify": [], "stuck": [],
        "report": ["-o", "page.html"], "merge": ["--to", "40us", "-o", "cut.tarc"],
        "recover": ["-o", "copy.tarc"], "pack": ["-o", "b.zip"], "convert": [], "diff": ["a"]}
    verbs = tarc("--help").stdout.split("Verbs:\n")[1].split("\n\n")[0]
    assert {line.split()[0] for line in verbs.splitlines()} == {*uses, "run"}

    def results(place):
        def output(*words):
            return tarc(*words, cwd=scratch / place).stdout
        found = [output(verb, *options, "a", *["b.json"] * (verb == "convert"))
                 for verb, options in uses.items()][1:]
        output("convert", "a", "b.otf2")
        output("convert", "b.otf2", "back.tarc")
        found += [output("print", made) for made in ("cut.tarc", "copy.tarc", "b.zip", "back.tarc")]
        return found, (scratch / place / "b.json").read_text()

    assert results("packed") == results("plain")


@pytest.mark.parametrize("folder", ["", "runs/a.tarc/"])
def test_another_tools_stored_file_reads_too(scratch, archive, folder):
    with zipfile.ZipFile(scratch / "a.zip", "w") as container:
        container.writestr("notes", "compressed", zipfile.ZIP_DEFLATED)
        container.comment = b"a comment"
    assert described(zip_up(archive, scratch / "a.zip", folder)) == described(archive)
    result = tarc("merge", "-f", "-o", scratch / "a.zip", archive, status=1)
    assert "also holds other files" in result.stderr and (scratch / "a.zip").exists()


def test_a_killed_archive_that_another_tool_stored_reads_too(scratch):
    packed = zip_up(FROZEN / "2-published.tarc", scratch / "a.zip")
    assert described(packed) == (FROZEN / "2-published.txt").read_text()


def test_members_lie_past_4_gib(scratch, archive):
    with open(scratch / "a.zip", "wb") as file:
        file.truncate(2**32 + 1)
    with open(scratch / "a.zip", "r+b") as file:
        file.seek(0, os.SEEK_END)
        with zipfile.ZipFile(file, "w") as container:
            for name, data in contents(archive).items():
                container.writestr(name, data)
    assert described(scratch / "a.zip") == described(archive)
    assert described(pack(scratch / "a.zip", "b.zip")) == described(archive)


def test_more_than_65535_members(scratch, archive):
    """Files that no journal names are packed like the rest, and are quick to make."""
    part = next(archive.glob("parts/*/*"))
    with zipfile.ZipFile(zip_up(archive, scratch / "many.zip"), "a") as container:
        for stream in range(1000, 67000):
            container.writestr(f"{part.relative_to(archive)}/{stream // 1000}/{stream}.events", "")
    packed = pack(scratch / "many.zip")
    assert described(packed) == described(archive)
    names = run(require("unzip"), "-Z1", packed).stdout.split()
    assert len(names) == 66000 + len(contents(archive))


def test_a_large_member(scratch, archive):
    """With $TARC_TEST_THOROUGH past 4 GiB. Readers pass over the file, and others follow it."""
    size = amount(3 * 2**20, 2**32) + 5
    with open(next(archive.glob("parts/*/*")) / "checkpoint.next", "wb") as file:
        file.seek(size - 3)
        file.write(b"end")
    packed = pack(archive, timeout=600)
    run(require("unzip"), "-tq", packed, timeout=600)
    with zipfile.ZipFile(packed) as container:
        assert max(member.file_size for member in container.infolist()) == size
    assert described(packed) == described(archive)
    assert (packed.stat().st_size > 2**32) == THOROUGH


def test_an_unfinished_or_damaged_archive_is_refused_with_the_remedy(scratch, archive):
    killed = specimen(scratch / "killed.tarc", NATIVE | DECLARED | UNFINISHED)
    next(archive.glob("parts/*/*/0.events")).unlink()
    for source, cause in (killed, "is unfinished"), (archive, "is damaged"):
        message = tarc("pack", "-o", scratch / "a.zip", source, status=1).stderr
        assert cause in message and "tarc recover" in message
    assert sorted(os.listdir(scratch)) == ["a.tarc", "killed.tarc"]
    tarc("recover", "-o", scratch / "saved.tarc", killed)
    assert tarc_json("info", pack(scratch / "saved.tarc"))["events"] == 840


def test_only_force_replaces_and_only_an_archive(scratch, archive):
    packed = pack(specimen(scratch / "b.tarc", NATIVE))
    (scratch / "notes").write_text("mine")
    (scratch / "cut.zip").write_bytes(packed.read_bytes()[:-30])
    before = contents(scratch)
    assert "--force" in tarc("pack", "-o", packed, archive, status=1).stderr
    for output in "notes", "cut.zip", "a.tarc", ".":
        assert "will not replace" in tarc("pack", "-f", "-o", output, archive, cwd=scratch,
                                          status=1).stderr
    assert "too large" in tarc(
        "pack", "-f", "-o", packed, archive, status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))).stderr
    assert contents(scratch) == before and len(os.listdir(scratch)) == 5
    assert described(pack(archive, "a.zip", "--force")) == described(archive)
    tarc("merge", "--force", "-o", packed, scratch / "b.tarc")
    assert packed.is_dir()


@pytest.mark.parametrize("output", ["a.tarc/in.zip", "a.tarc/new/er/in.zip", "link/in.zip"])
def test_an_output_inside_the_input_is_refused(scratch, archive, output):
    (scratch / "link").symlink_to(archive / "parts")
    before = sorted(archive.rglob("*"))
    assert "inside the input" in tarc("pack", "-o", output, "a.tarc/", cwd=scratch, status=2).stderr
    assert sorted(archive.rglob("*")) == before
    tarc("pack", "-o", "../a.tarc.zip", ".", cwd=archive)


def test_a_dash_is_standard_output(scratch, archive):
    def pack_into(target, status=0):
        return run("sh", "-c", 'TMPDIR=$PWD "$0" pack -o - a.tarc >"$1"', tarc_path(), target,
                   cwd=scratch, status=status).stderr

    assert "to standard output" in pack_into("piped")
    assert "No space left" in pack_into("/dev/full", status=1)
    terminal = os.openpty()
    assert "to a terminal" in pack_into(os.ttyname(terminal[1]), status=2)
    for end in terminal:
        os.close(end)
    assert sorted(os.listdir(scratch)) == ["a.tarc", "piped"]
    assert (scratch / "piped").read_bytes() == pack(archive).read_bytes()


@pytest.mark.parametrize("name, notes", [("m.zip", 1), ("M.ZIP", 1), ("m.zip.tarc", 0)])
def test_a_merge_that_is_named_like_a_zip_file_points_to_pack(scratch, archive, name, notes):
    assert tarc("merge", "-o", scratch / name, archive).stderr.count("`tarc pack`") == notes
    assert (scratch / name).is_dir()


def cut_short(archive, path):
    path.write_bytes(pack(archive, "whole.zip").read_bytes()[:-1])


def directory_overwritten(archive, path):
    path.write_bytes(pack(archive, "whole.zip").read_bytes().replace(b"PK\1\2", b"none"))


def compressed(archive, path):
    zip_up(archive, path, compression=zipfile.ZIP_DEFLATED)


def two_archives(archive, path):
    zip_up(archive, zip_up(archive, path, "a/"), "b/")


def foreign(_, path):
    with zipfile.ZipFile(path, "w") as container:
        container.writestr("notes", "")


def text(_, path):
    path.write_text("notes")


@pytest.mark.parametrize("make, cause", [
    (cut_short, "cut short"), (directory_overwritten, "damaged ZIP file"),
    (compressed, "unpack it with unzip"), (two_archives, "holds 2 archives"),
    (foreign, "no anchor"), (text, "not a tarc archive")])
def test_a_container_that_cannot_be_read_says_why(scratch, archive, make, cause):
    make(archive, path := scratch / "a.zip")
    assert cause in tarc("info", path, status=1).stderr
    message = tarc("merge", "-o", scratch / "b.tarc", path, status=1).stderr
    assert ("no tarc archive" if make in (foreign, text) else cause) in message


def test_a_changed_byte_of_the_container_never_changes_an_event(archive):
    packed, chance = pack(archive), random.Random(1)
    whole, truth = packed.read_bytes(), tarc("print", "--json", packed).stdout.splitlines()
    with zipfile.ZipFile(packed) as container:
        headers = [at for member in container.infolist()
                   for at in range(member.header_offset, member.header_offset + 30)]
    directory, = struct.unpack_from("<Q", whole, len(whole) - 50)
    statuses = set()
    for at in chance.sample([*headers, *range(directory, len(whole))], amount(60, 1500)):
        packed.write_bytes(whole[:at] + bytes([whole[at] ^ chance.randrange(1, 256)])
                           + whole[at + 1:])
        result = tarc("print", "--json", packed, status=None)
        assert result.stdout.splitlines() == truth if result.returncode == 0 else result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 1, 3}

"""OTF2's readers get from a tarc archive, through the drop-in, what libotf2 gives them of OTF2."""

import filecmp
import os
import random
import re
import resource
import shutil
import sys

import pytest

from support.build import STAGED, program, require, tarc_path
from support.corpus import NAMES
from support.otf2_writer import NO_ID, Writer, write_halo_exchange
from support.process import run, tarc
from support.script import Script

from drop_in import preloaded, printed, printed_through_drop_in, with_system_program

THOROUGH = bool(os.environ.get("TARC_TEST_THOROUGH"))
SMALL_CORPUS = ("ping-pong", "stencil-64")
UNIFY = {"TARC_OTF2_UNIFY": 1}
UINT32, REGION_TYPE, REGION_MAPPING, OPENMP, PTHREAD = 3, 14, 3, 3, 7


def converted(anchor, directory):
    tarc("convert", anchor, directory / "converted.tarc", status=None)
    return directory / "converted.tarc"


def exported(archive, *options):
    anchor = archive.with_name("exported") / "traces.otf2"
    tarc("convert", *options, archive, anchor, status=None)
    return anchor


def figures(result):
    return dict(map(str.split, result.stdout.splitlines()))


def write_steps(location, number):
    generator, time = random.Random(number), 1000
    for step in range(500):
        region = generator.randrange(3)
        attributes = [(1, REGION_TYPE, region), (0, UINT32, step)][:step % 3]
        for name, *values in (("Enter", region), ("CallingContextEnter", step % 2, 1),
                              ("ThreadFork", (OPENMP, PTHREAD)[step % 2], step),
                              ("MpiSend", 0, 0, 7, step), ("CallingContextLeave", step % 2),
                              ("Leave", region)):
            time += generator.randrange(3)
            location.event(name, time, *values, attributes=attributes)
    location.map_ids(REGION_MAPPING, [2, 0, 1] if number else {1: 2, 2: 1})
    for time, offset in (0, 10 * number), (2500, 300), (4000, -number):
        location.define("ClockOffset", time, offset, 0.0)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Locations 0, 2 and 5 of 3,000 events, with tables, offsets and attributes."""
    with Writer(tmp_path_factory.mktemp("original")) as archive:
        archive.define_job(1, ["one", "two", "three"])
        for number in 0, 1:
            archive.define("Attribute", number, number, number, (UINT32, REGION_TYPE)[number])
            archive.define("CallingContext", number, number + 1, NO_ID, NO_ID)
        for number in 2, 5:
            archive.define("Location", number, 0, 1, 3000, 0)
        for name, value in (b"MY::YES", b"True"), (b"MY::NO", b"false"), (b"MY::TEXT", b"words"):
            archive.call("SetProperty", name, value, False)
        archive.call("SetMachineName", b"machine")
        for number in 0, 2, 5:
            with archive.location(number) as location:
                write_steps(location, number)
    return archive.anchor


@pytest.fixture(scope="module")
def conversion(original, tmp_path_factory):
    return converted(original, tmp_path_factory.mktemp("conversion"))


@pytest.mark.parametrize("scenario", ["in_pieces", "seeking", "merged", "on_threads", "settings"])
def test_a_reader_gets_libotf2s_answers_preloaded_and_relinked(scenario, original, conversion,
                                                               monkeypatch):
    if scenario == "settings":  # libotf2 does not free what it fails to open
        monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    linked, relinked = program("otf2/otf2_reading"), program("otf2/otf2_reading_relinked")
    expected = run(linked, scenario, original).stdout.splitlines()
    assert scenario == "settings" or sum("OmpFork" in line for line in expected) > 10
    for anchor in conversion / "traces.otf2", original:
        assert preloaded(linked, scenario, anchor).stdout.splitlines() == expected
        assert run(relinked, scenario, anchor).stdout.splitlines() == expected


@pytest.mark.parametrize("scenario", ["in_pieces", "seeking", "merged", "on_threads"])
def test_unified_it_gets_the_answers_of_a_unified_conversion(scenario, conversion, tmp_path):
    archive = shutil.copytree(conversion, tmp_path / "a.tarc")
    command = program("otf2/otf2_reading"), scenario
    expected = run(*command, exported(archive, "--unify")).stdout.splitlines()
    assert preloaded(*command, archive / "traces.otf2", env=UNIFY).stdout.splitlines() == expected


def assert_prints_alike(anchor, archive, scratch):
    listing = run(require("otf2-print"), "-G", anchor, status=None).stdout
    location = re.findall(r"(?m)^LOCATION +(\d+)", listing)[-1]
    start, length = map(int, re.search(r"Global Offset: (\d+), Length: (\d+)", listing).groups())
    for options in ((), ("-G",), ("-L", location), ("-M", "-C"),
                    ("--time", start + length // 3, start + length // 2),
                    ("--no-local-defs", "-L", location)):
        outcomes = []
        for begin, source, output in ((run, anchor, scratch / "theirs"),
                                      (with_system_program, archive, scratch / "ours")):
            with open(output, "w") as file:
                result = begin(require("otf2-print"), *options, source, stdout=file, status=None,
                               timeout=900)
            outcomes.append((result.returncode, result.stderr))
        assert outcomes[0] == outcomes[1] and (scratch / "ours").stat().st_size > 100, options
        assert filecmp.cmp(scratch / "theirs", scratch / "ours", shallow=False), options
        for name in "theirs", "ours":
            (scratch / name).unlink()
        filecmp.clear_cache()


def test_otf2_print_shows_the_same(original, conversion, tmp_path):
    assert_prints_alike(original, conversion / "traces.otf2", tmp_path)
    assert printed_through_drop_in(conversion) == printed(original)


@pytest.mark.parametrize("name", NAMES if THOROUGH and NAMES else SMALL_CORPUS)
def test_otf2_print_shows_the_same_of_the_corpus(name, corpus, tmp_path):
    assert_prints_alike(corpus(name), converted(corpus(name), tmp_path) / "traces.otf2", tmp_path)


@pytest.mark.parametrize("case", ["own-events", "worlds", "unfinished", "undefined", "no-ids",
                                  "no-definitions", "steps-back", "empty"])
def test_an_awkward_archive_is_mended_as_conversion_mends_it(case, path):
    run(program("otf2/awkward_archive"), case, path)
    environment = UNIFY if case == "steps-back" else {}
    assert printed_through_drop_in(path, env=environment) == printed(exported(path))
    with_system_program(require("otf2-print"), "-A", "-Werror", path, env=environment)


def test_own_events_that_came_back_from_otf2_are_carried_again(path, tmp_path):
    run(program("otf2/awkward_archive"), "own-events", path)
    anchor = exported(path)
    command = require("otf2-print"), "-Werror"
    numbers = re.compile(r"<\d+>")
    assert (numbers.sub("", with_system_program(*command, converted(anchor, tmp_path)).stdout)
            == numbers.sub("", run(*command, anchor).stdout))


def test_as_written_a_time_steps_back_and_a_kind_that_otf2_lacks_is_unknown(path):
    run(program("otf2/awkward_archive"), "declared-task", path)
    listing = with_system_program(require("otf2-print"), path).stdout
    assert re.findall(r"(?m)^([A-Z_]+) +0 +(\d+)", listing) == [
        ("PROGRAM_END", "20"), ("UNKNOWN", "30"), ("PROGRAM_END", "10")]


def test_every_name_for_an_archive_opens_it(conversion, tmp_path):
    archive = shutil.copytree(conversion, tmp_path / "run.tarc")
    tarc("pack", "-o", tmp_path / "packed", archive)
    (tmp_path / "touched.tarc").symlink_to(archive)
    (tmp_path / "touched.otf2").touch()
    reader = program("bench/read_otf2")
    for name in ("run.tarc/traces.otf2", "run.tarc", "run.tarc.otf2", "run.otf2", "touched.otf2",
                 "run.tarc/traces.OTF2", "packed/traces.otf2", "packed"):
        assert figures(preloaded(reader, name, cwd=tmp_path))["events"] == "9000"
    assert figures(preloaded(reader, "traces.otf2", cwd=archive))["events"] == "9000"


def test_an_otf2_archive_counts_before_a_tarc_archive_of_its_name(conversion, tmp_path):
    anchor = write_halo_exchange(tmp_path, 2, 1)
    shutil.copytree(conversion, tmp_path / "traces.tarc")
    assert figures(preloaded(program("bench/read_otf2"), anchor))["events"] == "16"


def test_a_reader_under_tarc_run_leaves_nothing_and_says_nothing(conversion, tmp_path):
    before = sorted(conversion.parent.rglob("*"))
    result = tarc("run", "--otf2", "--", program("bench/read_otf2"), conversion / "traces.otf2",
                  cwd=tmp_path)
    assert (figures(result)["events"], result.stderr) == ("9000", "")
    assert list(tmp_path.iterdir()) == [] and sorted(conversion.parent.rglob("*")) == before


def test_a_job_is_read_while_it_runs_and_after_it_died_with_a_warning(path):
    script = Script(path)
    for rank, thread in enumerate(script.ranks(2)):
        thread.call(10 + rank, "early").enter(20 + rank, "late")

    def check():
        result = with_system_program(require("otf2-print"), "-Werror", path / "traces.otf2")
        assert re.findall(r'(?m)^ENTER +\d+ +(\d+) +Region: "(\w+)"', result.stdout) == [
            ("10", "early"), ("11", "early"), ("20", "late"), ("21", "late")]
        assert re.fullmatch(r"tarc: \S+ is incomplete: .*\n", result.stderr)

    with script.running():
        check()
    check()


def test_a_bad_setting_is_named(conversion):
    result = with_system_program(require("otf2-print"), conversion, status=1,
                                 env={"TARC_OTF2_UNIFY": "perhaps"})
    assert re.search("TARC_OTF2_UNIFY.*perhaps", result.stderr)


def spoil(file, generator, way):
    content = bytearray(file.read_bytes())
    place = generator.randrange(len(content))
    content[place] ^= 1 << generator.randrange(8)
    if way == "removed":
        file.unlink()
    else:
        file.write_bytes(content[:place] if way == "cut" else content)


@pytest.mark.parametrize("environment", [{}, UNIFY], ids=["as_written", "unified"])
def test_damage_gives_an_error_that_names_it_or_costs_nothing(environment, conversion, tmp_path):
    def read(archive, *location):
        return run(program("bench/read_drop_in"), archive, *location, env=environment, status=None)

    def outcome(result):
        return result.returncode, figures(result).get("events"), figures(result).get("checksum")

    generator, errors = random.Random(14), 0
    whole = {location: outcome(read(conversion, *location)) for location in ((), ("5",))}
    files = sorted(path.relative_to(conversion) for path in conversion.rglob("*") if path.is_file())
    for name in files * (20 if THOROUGH else 1):
        for way in "flipped", "cut", "removed":
            archive = shutil.copytree(conversion, tmp_path / "spoiled.tarc")
            spoil(archive / name, generator, way)
            for location in whole:
                result = read(archive, *location)
                if outcome(result) != whole[location]:
                    errors += 1
                    assert result.returncode == 1, (name, way, result.stderr)
                    assert re.search(rf"is damaged: .*{name.name}", result.stderr), (name, way)
            shutil.rmtree(archive)
    assert errors > len(files)


def test_only_the_readers_of_a_damaged_location_fail(conversion, tmp_path):
    archive = shutil.copytree(conversion, tmp_path / "spoiled.tarc")
    max(archive.rglob("*.events")).unlink()  # that of location 5, which is read first
    answers = preloaded(program("otf2/otf2_reading"), "one_by_one", archive).stdout
    assert re.findall(r"Events.*: (\w+)", answers) == ["INTEGRITY_FAULT", "SUCCESS", "SUCCESS"] * 2


def test_a_tool_that_adds_to_an_archive_is_told_to_convert_it(conversion):
    result = with_system_program(require("otf2-snapshots"), "-n", 2, conversion / "traces.otf2",
                                 status=None)
    assert result.returncode != 0 and "does not exist" not in result.stderr
    assert re.search(r"converted.tarc/? is a tarc archive.*tarc convert", result.stderr)


def test_what_recover_saves_is_read_with_a_warning(conversion, tmp_path):
    archive = shutil.copytree(conversion, tmp_path / "spoiled.tarc")
    events = next(archive.rglob("*.events"))
    os.truncate(events, events.stat().st_size // 2)
    assert "INTEGRITY_FAULT" in with_system_program(require("otf2-print"), archive, status=1).stdout
    tarc("recover", "-o", tmp_path / "saved.tarc", archive, status=3)
    result = run(program("bench/read_drop_in"), tmp_path / "saved.tarc")
    assert 6000 <= int(figures(result)["events"]) < 9000 and "incomplete" in result.stderr


@pytest.mark.unsanitized
def test_ten_thousand_locations_need_few_descriptors_and_little_memory(tmp_path):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    writer, reader = program("bench/write_locations"), program("bench/read_otf2")
    preloaded(writer, "otf2", tmp_path / "many", 10000, 20, env={"TARC_FILES": "process"})
    ours = figures(preloaded(reader, tmp_path / "many/traces.otf2", preexec_fn=few_descriptors))
    assert ours["events"] == "400000"
    # libotf2 has a file and a chunk for each location, and so gets fewer of them.
    run(writer, "otf2", tmp_path / "few", 100, 20)
    theirs = figures(run(reader, tmp_path / "few/traces.otf2"))
    assert int(ours["peak_memory"]) / 10000 < int(theirs["peak_memory"]) / 100 / 10


@pytest.mark.unsanitized
def test_python_reads_both_kinds_with_one_folder_in_its_path(tmp_path):
    script = ("import otf2, sys\n"
              "with otf2.reader.open(sys.argv[1], batch_events=1000) as trace:\n"
              "    print(list(trace.definitions.regions), trace.timer_resolution)\n"
              "    for location, event in trace.events:\n"
              "        print(location.name, event)")
    anchor = write_halo_exchange(tmp_path / "halo", 3, 20)
    (root,) = STAGED.rglob("tarc/otf2")
    expected = run(sys.executable, "-B", "-c", script, anchor).stdout
    assert expected.count("msg_tag") == 120
    for source in anchor, converted(anchor, tmp_path) / "traces.otf2":
        assert run(sys.executable, "-B", "-c", script, source,
                   env={"PYTHONPATH": root / "python"}).stdout == expected


@pytest.mark.unsanitized
def test_vite_draws_the_same(path, tmp_path):
    script = Script(path)
    for rank, thread in enumerate(script.ranks(3)):
        for time in range(1000 * rank, 40000, 2000):
            thread.enter(time, f"step {time % 3}").leave(time + 1500, f"step {time % 3}")
    script.write()

    def picture(anchor, *start):
        run(require("xvfb-run"), "-a", *start, require("vite"), anchor, "-e", tmp_path / "a.svg",
            env={"HOME": tmp_path, "XDG_RUNTIME_DIR": tmp_path})
        return (tmp_path / "a.svg").rename(tmp_path / "taken.svg").read_text()

    anchor, through = exported(path), (tarc_path(), "run", "--otf2", "--")
    expected = picture(anchor)
    assert expected.count("<rect") >= 59
    for archive in path, converted(anchor, tmp_path):
        assert picture(archive / "traces.otf2", *through) == expected

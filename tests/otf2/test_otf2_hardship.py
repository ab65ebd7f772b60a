"""OTF2 programs that are killed, fork, run out of something, or run again."""

import collections
import signal

from support.build import program
from support.process import run, tarc, tarc_json

from drop_in import preloaded


def play(scenario, path, **options):
    return preloaded(program("otf2/otf2_hardship"), scenario, path, **options)


def regions(archive, status=0):
    events = tarc_json("print", archive, status=status)
    return collections.Counter(event["region"] for event in events)


def test_archive_is_path_name_tarc_however_the_path_is_spelled(tmp_path):
    assert play("plain", "./two wörds//deep/", cwd=tmp_path).stderr == ""
    assert regions(tmp_path / "two wörds/deep/traces.tarc") == {"traces": 1000}


def test_path_is_relative_to_where_the_archive_was_opened(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    play("moving", "out", cwd=tmp_path)
    assert tarc_json("info", tmp_path / "out/traces.tarc")["events"] == 1000


def test_killed_program_keeps_every_event(tmp_path):
    play("killed", tmp_path, status=-signal.SIGKILL)
    assert regions(tmp_path / "traces.tarc", status=3) == {"traces": 1000}


def test_two_archives_of_one_process(tmp_path):
    play("two_archives", tmp_path)
    assert regions(tmp_path / "first.tarc") == {"first": 1000}
    assert regions(tmp_path / "second.tarc") == {"second": 2000}
    tarc("run", "--otf2", "-o", tmp_path / "both.tarc", "--",
         program("otf2/otf2_hardship"), "two_archives", tmp_path / "unused")
    assert regions(tmp_path / "both.tarc") == {"first": 1000, "second": 2000}
    assert list((tmp_path / "unused").iterdir()) == []


def test_forked_child_leaves_its_parents_archive_alone(tmp_path):
    assert "fork" in play("forking", tmp_path).stderr
    assert regions(tmp_path / "traces.tarc") == {"traces": 2000}
    assert regions(tmp_path / "child.tarc") == {"child": 1000}


def test_thousands_of_threads_with_few_descriptors(tmp_path):
    play("many_threads", tmp_path)
    info = tarc_json("info", tmp_path / "traces.tarc")
    assert (info["locations"], info["events"], info["complete"]) == (2000, 4000, True)


def test_full_disk_is_an_error_said_briefly_and_accepted_events_stay(tmp_path):
    result = play("full_disk", tmp_path)
    assert 1 <= result.stderr.count("\n") <= 3
    assert tarc_json("info", tmp_path / "traces.tarc", status=3)["events"] == int(result.stdout)


def test_path_that_cannot_be_made_is_reported_once(tmp_path):
    (tmp_path / "file").write_text("mine")
    told = play("unwritable", tmp_path / "file/below").stderr
    assert told.count("\n") == 1 and "Not a directory" in told


def test_the_output_setting_is_relative_to_the_same_place(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    play("moving", "out", cwd=tmp_path, env={"TARC_OTF2_OUTPUT": "chosen.tarc"})
    assert tarc_json("info", tmp_path / "chosen.tarc")["events"] == 1000


def test_an_otf2_archive_that_would_be_read_in_its_place_is_pointed_out(tmp_path):
    run(program("otf2/otf2_hardship"), "plain", tmp_path / "out")
    assert "out/traces.otf2 is an earlier OTF2 archive" in play("plain", tmp_path / "out").stderr
    assert regions(tmp_path / "out/traces.tarc") == {"traces": 1000}


def test_something_else_under_the_archives_name_is_left_alone(tmp_path):
    (tmp_path / "traces.tarc").mkdir()
    (tmp_path / "traces.tarc/notes").write_text("mine")
    (tmp_path / "traces.2.tarc").write_text("mine too")
    assert "traces.3.tarc" in play("plain", tmp_path).stderr
    assert regions(tmp_path / "traces.3.tarc") == {"traces": 1000}
    assert [path.name for path in (tmp_path / "traces.tarc").iterdir()] == ["notes"]


def test_no_substrate_writes_nothing(tmp_path):
    play("no_substrate", tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_the_sion_substrate_is_a_file_a_process(tmp_path):
    assert play("sion", tmp_path).stderr == ""
    assert regions(tmp_path / "traces.tarc") == {"traces": 5000}
    assert {path.name for path in tmp_path.glob("traces.tarc/parts/*/*/*")} == {"events", "journal"}


def test_what_is_unsupported_is_an_error_and_harms_nothing(tmp_path):
    assert "OTF2_Archive_GetSnapWriter is not supported" in play("unsupported", tmp_path).stderr
    assert regions(tmp_path / "traces.tarc", status=None) == {"traces": 1000}


def test_run_says_when_nothing_wrote_otf2(tmp_path):
    assert "OTF2" in tarc("run", "--otf2", "-o", tmp_path / "a.tarc", "--", "true").stderr
    assert list(tmp_path.iterdir()) == []

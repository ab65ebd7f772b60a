"""Paths, overwriting, failures and limits of `tarc convert`."""

import filecmp
import os
import shutil
import signal
import subprocess
import time

import pytest

from support.build import SANITIZED, tarc_path
from support.merging import contents, limits, payloads
from support.otf2_reading import flatten, otf2_print
from support.otf2_writer import write_halo_exchange
from support.process import tarc_json


@pytest.fixture(scope="module")
def archives(tarc, tmp_path_factory):
    directory = tmp_path_factory.mktemp("archives")
    tarc("convert", write_halo_exchange(directory / "run é", 2, 2000), directory / "run.tarc")
    return directory


@pytest.fixture
def here(archives, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(archives, tmp_path / "here"))
    return tmp_path / "here"


@pytest.mark.parametrize("source", ["run é/traces.otf2", "run é", "run é/", "./run é//traces/"])
def test_input_is_the_anchor_or_a_directory_near_it(tarc, here, source):
    result = tarc("convert", source, "new/dir/OUT.TARC/")
    assert "32,000 events of 2 locations" in result.stderr and result.stdout == ""
    assert tarc_json("info", "new/dir/OUT.TARC")["events"] == 32000
    assert os.listdir("new/dir") == ["OUT.TARC"]


@pytest.mark.parametrize("name", ["out.otf2", "a b/ü.v2.otf2", "OUT.OTF2"])
def test_output_names(tarc, here, name):
    assert f"to {name[:-4]}otf2\n" in tarc("convert", "run.tarc/", name).stderr
    otf2_print("-Werror", "--silent", name[:-4] + "otf2")


@pytest.mark.parametrize("arguments, status, cause", [
    (["run é"], 2, "name the input and the output"),
    (["run é", "out"], 2, "NAME.tarc, NAME.otf2 or NAME.json"),
    (["run é", ".tarc"], 2, "NAME.tarc, NAME.otf2 or NAME.json"),
    (["run é", ""], 2, "empty"),
    (["run é", "out.tarc", "--effort=9"], 2, "'fast' or 'highest'"),
    (["-f", "run é", "run é/traces.otf2"], 2, "OTF2 archive already"),
    (["-f", "run.tarc", "run.tarc"], 2, "tarc archive already"),
    (["absent", "out.tarc"], 1, "'absent': No such file"),
    (["absent", "out.otf2"], 1, "absent"),
    (["run é/traces.def", "out.tarc"], 1, "no OTF2 anchor"),
    (["run é/traces.def", "out.otf2"], 1, "tarc archive"),
    ([".", "out.tarc"], 1, "holds no OTF2 anchor"),
    (["run é", "run.tarc"], 1, "--force"),
    (["run.tarc", "run é/traces.otf2"], 1, "--force"),
    (["run é", "run é/traces.def/out.tarc"], 1, "Not a directory"),
])
def test_refusals_name_the_cause_and_change_nothing(tarc, here, arguments, status, cause):
    before = contents(here)
    assert cause in tarc("convert", *arguments, status=status).stderr
    assert contents(here) == before


def test_settings_for_traced_programs_do_not_reach_a_conversion(tarc, here):
    settings = {"TARC_PRECISION": "1ms", "TARC_SYNC": "1s", "TARC_BUFFER": "?", "TARC_JOB": "other"}
    tarc("convert", "run é", "out.tarc", env=settings)
    assert payloads(here / "out.tarc") == payloads(here / "run.tarc")
    assert "other" not in tarc("info", "out.tarc").stdout


def test_directory_with_two_anchors_is_ambiguous(tarc, here):
    tarc("convert", "run.tarc", "run é/second.otf2")
    assert "name one archive" in tarc("convert", "run é", "out.tarc", status=2).stderr


def test_force_replaces_an_archive_and_all_its_files(tarc, here):
    tarc("convert", "--force", write_halo_exchange(here / "small", 1, 1), "run.tarc")
    tarc("convert", "--force", "run.tarc", "run é/traces.otf2")
    assert sorted(os.listdir("run é/traces")) == ["0.def", "0.evt"]
    assert otf2_print("run é/traces.otf2") == otf2_print("small/traces.otf2")


@pytest.mark.parametrize("precious, source, target", [
    ("out.tarc", "run é", "out.tarc"),
    ("out.tarc/thesis.tex", "run é", "out.tarc"),
    ("out.otf2", "run.tarc", "out.otf2"),
    ("out.def", "run.tarc", "out.otf2"),
    ("out/0.evt", "run.tarc", "out.otf2"),
    ("run é/traces/notes.txt", "run.tarc", "run é/traces.otf2"),
])
def test_force_spares_anything_else(tarc, here, precious, source, target):
    (here / precious).parent.mkdir(exist_ok=True)
    (here / precious).write_text("precious")
    before = contents(here)
    assert "will not replace" in tarc("convert", "--force", source, target, status=1).stderr
    assert contents(here) == before


def test_force_spares_a_link_to_an_archive(tarc, here):
    os.symlink("run.tarc", "link.tarc")
    before = contents(here)
    assert "it is a link" in tarc("convert", "--force", "run é", "link.tarc", status=1).stderr
    assert contents(here) == before


@pytest.mark.parametrize("source, home, target", [
    ("run é", "run.tarc", "run.tarc"), ("run.tarc", "run é/traces", "run é/traces.otf2")])
def test_force_spares_an_input_inside_the_output(tarc, here, source, home, target):
    source = shutil.move(source, home)
    before = contents(here)
    assert "will not replace" in tarc("convert", "--force", source, target, status=1).stderr
    assert contents(here) == before


@pytest.mark.parametrize("arguments", [
    ["run é", "run.tarc"], ["run.tarc", "run é/traces.otf2"], ["--unify", "run.tarc", "new.otf2"]])
@pytest.mark.parametrize("most_bytes", [10, 12000])
def test_failed_write_leaves_everything_as_it_was(tarc, here, arguments, most_bytes):
    before = contents(here)
    result = tarc("convert", "-f", *arguments, status=1, preexec_fn=limits(FSIZE=most_bytes))
    assert "File too large" in result.stderr and result.stderr.count("\n") == 1
    assert contents(here) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interruption_leaves_nothing_that_looks_finished(tarc, here, number):
    pipe = here / "run é/traces/1.def"  # the conversion waits here, at its last file
    pipe.unlink()
    os.mkfifo(pipe)
    process = subprocess.Popen([tarc_path(), "convert", "run é", "out.tarc"],
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    with process:
        while True:
            try:
                writer = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
                break
            except OSError:
                assert process.poll() is None
                time.sleep(0.01)
        process.send_signal(number)
        os.close(writer)
    assert process.returncode == -number
    left = list(here.glob("out*"))
    assert len(left) == (number == signal.SIGKILL)
    for directory in left:
        assert directory.name.startswith("out.tarc.partial-")
        tarc("verify", directory / "input-0", status=3)


def test_thousand_locations_with_few_descriptors_and_little_memory(tarc, tmp_path):
    anchor = write_halo_exchange(tmp_path / "in", 1000, 2)
    tight = limits(NOFILE=32, **({} if SANITIZED else {"AS": 192 * 2**20}))
    tarc("convert", anchor, tmp_path / "a.tarc", preexec_fn=tight)
    tarc("convert", tmp_path / "a.tarc", tmp_path / "b.otf2", preexec_fn=tight)
    result = tarc("convert", "--unify", tmp_path / "a.tarc", tmp_path / "c.otf2", preexec_fn=tight)
    assert "16,000 events of 1,000 locations" in result.stderr
    assert filecmp.cmp(flatten(anchor, tmp_path / "in.flat"),
                       flatten(tmp_path / "b.otf2", tmp_path / "b.flat"), shallow=False)

"""What all verbs of the tarc command share: help, usage errors, paths, statuses and safe text."""

import json
import re

import pytest

from support.process import tarc, tarc_json
from support.script import HOSTILE_NAMES, RECEIVE, Script, is_safe_for_terminal

READING_VERBS = ["info", "print", "verify", "stuck"]


def small_archive(path, close=True):
    script = Script(path)
    script.ranks(1)[0].call(5, "main")
    return script.write(close)


def test_every_verb_has_help_with_examples():
    overview = tarc("--help").stdout
    verbs = re.findall(r"^  (\w+) ", overview.split("Verbs:")[1].split("\n\n")[0], re.M)
    assert set(READING_VERBS) <= set(verbs)
    for verb in verbs:
        text = tarc(verb, "--help").stdout
        assert text.startswith(f"Usage: tarc {verb} ")
        assert f"tarc {verb} " in text.split("Examples:")[1]
        assert tarc("help", verb).stdout == tarc(verb, "-h").stdout == text
    assert tarc("help").stdout == tarc("-h").stdout == overview


def test_version():
    assert re.fullmatch(r"tarc \d+\.\d+\.\d+\n", tarc("--version").stdout)


@pytest.mark.parametrize("arguments, message", [
    ([], "Verbs:"),
    (["frobnicate"], "no verb 'frobnicate'"),
    (["info"], "which archive?"),
    (["info", "a", "b"], "one archive at a time"),
    (["verify", "--loud", "a"], "--loud"),
    (["print", "--from", "5", "a"], "--from"),
    (["print", "--from", "2s", "--to", "1s", "a"], "earlier than"),
    (["print", "--rank", "one", "a"], "not a list of numbers"),
    (["print", "--rank", "", "a"], "not a list of numbers"),
    (["print", "--rank", "1-", "a"], "not a list of numbers"),
    (["print", "--rank", "-1", "a"], "not a list of numbers"),
    (["print", "--location", "99999999999999999999", "a"], "not a list of numbers"),
    (["print", "--location", "5-2", "a"], "runs backwards"),
    (["print", "--raw", "--to", "1s", "a"], "corrected times"),
])
def test_wrong_usage(arguments, message):
    result = tarc(*arguments, status=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("verb", READING_VERBS)
def test_paths_that_are_no_archive(verb, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "scorep").mkdir()
    (tmp_path / "scorep/traces.otf2").write_bytes(b"\x03BOTF2\0")
    assert "No such file" in tarc(verb, tmp_path / "absent.tarc", status=1).stderr
    for path in (tmp_path / "notes.txt", tmp_path):
        message = tarc(verb, path, status=1).stderr
        assert "not a tarc archive" in message and "convert" not in message.replace(str(path), "")
    for path in ("scorep", "scorep/traces.otf2"):
        assert "tarc convert 'scorep/traces.otf2'" in tarc(verb, path, status=1,
                                                           cwd=tmp_path).stderr


@pytest.mark.parametrize("verb", READING_VERBS)
def test_unfinished_archive_is_read_with_status_3(verb, tmp_path):
    result = tarc(verb, small_archive(tmp_path / "a.tarc", close=False), status=3)
    assert result.stdout
    assert verb == "stuck" or "unfinished" in result.stdout + result.stderr


def test_paths_and_verbs_as_people_type_them(tmp_path):
    path = small_archive(tmp_path / "mein lauf é.tarc")
    (tmp_path / "link").symlink_to(path)
    clean = tarc_json("info", path)
    assert tarc_json("INFO", f"{path}/") == tarc_json("info", tmp_path / "link") == clean


@pytest.mark.parametrize("verb", READING_VERBS)
def test_lost_output_is_a_failure(verb, tmp_path):
    with open("/dev/full", "w") as full:
        result = tarc(verb, small_archive(tmp_path / "a.tarc"), stdout=full, status=1)
    assert "cannot write to standard output" in result.stderr


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    script = Script(tmp_path_factory.mktemp("hostile") / "\x1b[31m.tarc")
    thread, = script.ranks(1)
    for name in HOSTILE_NAMES:
        script.say("property", name, name)
        thread.enter(1, name)
    thread.comm(0, "".join(HOSTILE_NAMES), 0).MpiSend(2, 0, "c0", 1, 8)
    thread.waits(3, RECEIVE, 0, comm="c0")
    return script.write(close=False, env={"SCRIPTED_CREATOR": "".join(HOSTILE_NAMES)})


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("command", [*READING_VERBS, "info --locations", "print --definitions"])
def test_hostile_names_stay_text(hostile, command, locale):
    result = tarc(*command.split(), hostile, status=3, env={"LC_ALL": locale})
    assert is_safe_for_terminal(result.stdout + result.stderr)
    assert "\\x1b[2Jclear" in result.stdout and "größe 計算" in result.stdout
    output = tarc(*command.split(), "--json", hostile, status=3, text=False).stdout.decode()
    assert is_safe_for_terminal(output.replace("\u202e", ""))
    assert all(json.loads(line) for line in output.split("\n")[:-1])


def test_json_keeps_valid_names_and_marks_invalid_bytes(hostile):
    names = [event["region"] for event in tarc_json("print", "-k", "Enter", hostile, status=3)]
    assert names == [re.sub("[\udc80-\udcff]", "\ufffd", name) for name in HOSTILE_NAMES]


def test_messages_escape_what_the_user_typed(tmp_path):
    assert is_safe_for_terminal(tarc("info", tmp_path / "\x1b]0;x\a", status=1).stderr)
    assert is_safe_for_terminal(tarc("\x1b[2J", status=2).stderr)

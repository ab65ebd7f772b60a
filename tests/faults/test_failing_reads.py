"""Each read of each verb fails in turn. The verb gives all that it otherwise would, or it exits
with 1 and leaves its output as it was."""

import errno
import os
import re
import shutil
from pathlib import Path

import pytest

from support.build import CC, program
from support.process import run, tarc

from campaigns import DECLARED, NATIVE, THOROUGH, UNFINISHED, amount, specimen

FOR_EVER = 2**30
FAULTS = [(errno.EIO, 1), (errno.ESTALE, 1), (errno.EACCES, 1), (errno.EMFILE, 1),
          (errno.EIO, FOR_EVER)]

# Words with a dot are paths. What begins with "out" is the output, which an older one occupies.
VERBS = [
    "merge -f --align start -o out.tarc closed.tarc declared.tarc",
    "merge -f --from 1ns -o out.tarc killed.tarc",
    "recover -f -o out.tarc killed.tarc",
    "convert -f closed.tarc out.otf2",
    "convert -f declared.tarc out.otf2",
    "convert -f other.otf2 out.tarc",
    "convert -f killed.tarc out.json",
    "convert -f other.otf2 out.json",
    "pack -f -o out.zip closed.tarc",
    "recover -f -o out.tarc packed.zip",
    "report -f -o out.html closed.tarc",
    "stats --json killed.tarc",
    "verify --json closed.tarc",
    "print killed.tarc",
    "print --definitions closed.tarc",
]


@pytest.fixture
def failing(builder, scratch):
    """failing(call, error, span, verb...) runs the command with that fault."""
    library = builder.library("failing_reads.so", CC, Path(__file__).with_name("failing_reads.c"),
                              "-ldl")
    return lambda call, error, span, *words: tarc(*words, status=None, env={
        "LD_PRELOAD": library, "FAILING_READ": f"{call} {error} {span} {scratch}",
        # libotf2 does not free what it fails to open.
        "LSAN_OPTIONS": f"detect_leaks={int(not any('other.otf2' in str(word) for word in words))}",
        "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})


def files_in(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*")
            if path.is_file() and ".partial-" not in str(path)}


def each_fault(attempt):
    """Gives the results of attempt(call, error, span): of all calls for the first fault, and of
    a sample for the others, or in a quick run."""
    for number, (error, span) in enumerate(FAULTS):
        stride = amount(53, 1 if number == 0 else 11)
        for call in range(number * 11 % stride, FOR_EVER, stride):
            result = attempt(call, error, span)
            if "struck" not in result.stderr:
                break
            yield result


class Job:
    """One use of a verb, with its inputs."""

    def __init__(self, directory, command):
        self.outputs, self.older = directory / "outputs", directory / "older"
        self.words = [(self.outputs if word.startswith("out") else directory) / word
                      if "." in word else word for word in command.split()]
        self.output = next((self.outputs / word for word in command.split()
                            if word.startswith("out")), None)
        for name, flags in [("closed", NATIVE), ("declared", DECLARED),
                            ("killed", NATIVE | DECLARED | UNFINISHED)]:
            specimen(directory / f"{name}.tarc", flags, 2, 6)
        tarc("convert", directory / "closed.tarc", directory / "other.otf2", status=None)
        tarc("pack", "-o", directory / "packed.zip", directory / "closed.tarc")
        self.older.mkdir()
        if self.output:
            old = directory / "old.tarc"
            run(program("support/locality"), old, "old")
            verb = {".tarc": "merge", ".zip": "pack", ".html": "report"}.get(self.output.suffix)
            tarc(*([verb, old, "-o"] if verb else ["convert", old]), self.older / self.output.name)

    def reset(self):
        shutil.rmtree(self.outputs, ignore_errors=True)
        shutil.copytree(self.older, self.outputs)

    def product(self, result):
        """What it gave, but for what differs from one run to the next."""
        if not self.output:
            return result.stdout
        if self.output.suffix in (".tarc", ".zip"):
            return [tarc("print", *options, self.output, status=None).stdout
                    for options in ([], ["--definitions"])]
        return {name: len(data) if name.suffix == ".otf2"
                else re.sub(rb"[0-9a-f-]{36}", b"", data)
                for name, data in files_in(self.outputs).items()}


@pytest.mark.parametrize("command", VERBS)
def test_a_verb_gives_everything_or_fails(scratch, failing, command):
    job = Job(scratch, command)

    def attempt(*fault):
        job.reset()
        return failing(*fault, *job.words)

    unharmed = attempt(FOR_EVER, 0, 0)
    assert unharmed.returncode in (0, 3), unharmed.stderr
    whole, older = job.product(unharmed), files_in(job.older)
    assert len(str(whole)) > 400
    failures = runs = 0
    for runs, result in enumerate(each_fault(attempt), 1):
        assert result.returncode in (1, unharmed.returncode), result.stderr
        if result.returncode == 1:
            assert files_in(job.outputs) == older, result.stderr
            failures += 1
        else:
            assert job.product(result) == whole, result.stderr
    print(f"\n{runs} runs, {failures} with an error")
    assert failures > 0


def test_tarc_run_makes_a_whole_index_or_none(tarc, scratch, failing):
    path = scratch / "a.tarc"
    script = 'unset LD_PRELOAD; for rank in 0 1; do "$0" "$1" $rank join rank=$rank size=2; done'

    def attempt(*fault):
        shutil.rmtree(path, ignore_errors=True)
        return failing(*fault, "run", "-o", path, "env", "-u", "FAILING_READ", "sh", "-c", script,
                       program("support/locality"), path)

    indexed = set()
    for result in each_fault(attempt):
        if not result.stdout:
            assert result.returncode == 1, result.stderr
            continue
        assert "nothing was traced" not in result.stderr
        assert re.findall(r"\d+ events from \d+", result.stderr) in ([], ["8 events from 2"])
        assert tarc("print", path).stdout.count("Enter") == 4
        indexed.add((path / "index").exists())
    assert indexed == {False, True} or (indexed and not THOROUGH)


def test_a_stale_name_is_looked_up_again_but_not_for_ever(scratch, failing):
    path = specimen(scratch / "a.tarc", NATIVE, 2, 6)
    assert failing(0, errno.ESTALE, 40, "verify", path).returncode == 0
    result = failing(0, errno.ESTALE, FOR_EVER, "verify", path)
    assert result.returncode == 1 and os.strerror(errno.ESTALE) in result.stderr


def test_a_stage_that_goes_stale_while_it_is_open_is_read_again(scratch, failing):
    path = specimen(scratch / "a.tarc", NATIVE | UNFINISHED, 1, 6)
    whole = tarc("print", path, status=3).stdout
    results = (failing(call, errno.ESTALE, 1, "print", path) for call in range(0, 150, 3))
    struck = [result for result in results if re.search(r"struck pread64 .*/stage", result.stderr)]
    assert struck and {(result.returncode, result.stdout) for result in struck} == {(3, whole)}


def test_a_path_that_is_absent_is_not_waited_for(scratch, failing):
    """It has failed before its tenth call."""
    result = failing(10, errno.EIO, 1, "info", scratch / "absent.tarc")
    assert result.returncode == 1 and os.strerror(errno.ENOENT) in result.stderr
    assert "struck" not in result.stderr

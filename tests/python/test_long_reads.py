"""What matters when a read takes long: other threads, Ctrl-C, progress and memory."""

import functools
import os
import signal
import threading
import time

import pytest
import tarc
import tqdm
from tarc import _library

from frames import python
from support.build import program
from support.process import run

READS = {"frame": lambda archive: archive.calls(columns="resumed"),
         "no rows": lambda archive: archive.messages(),
         "table": lambda archive: archive.stats(),
         "stream": lambda archive: archive.batches("counters").read_all()}


def write_calls(path, calls):
    run(program("bench/write_locations"), "tarc", path, 1, calls)
    return path


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    return write_calls(tmp_path_factory.mktemp("long") / "a.tarc", 30_000_000)


@pytest.mark.parametrize("read", READS)
def test_another_thread_runs_and_ctrl_c_ends_the_read(long_run, monkeypatch, read):
    archive, progress = tarc.open(long_run), _library.Progress()
    monkeypatch.setattr(_library, "Progress", lambda: progress)

    def interrupt():
        while progress.done == 0:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        READS[read](archive)
    assert 0 < progress.done < progress.total
    monkeypatch.undo()
    assert len(archive.events(to=0)) == 1


def test_a_stream_that_was_broken_off_does_not_look_finished(archives, monkeypatch):
    stream = tarc.open(archives["small"]).batches(rows=1)
    stream.read_next_batch()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_library.Watch, "_show", lambda _: signal.raise_signal(signal.SIGINT))
        stream.read_next_batch()
    with pytest.raises(RuntimeError, match="broken off by KeyboardInterrupt"):
        stream.read_all()


@pytest.mark.parametrize("progress", [True, None])
def test_progress_shows_if_asked_for_and_not_in_a_pipe(long_run, monkeypatch, capsys, progress):
    bar = functools.partial(tqdm.tqdm, mininterval=0)
    monkeypatch.setattr(tqdm, "tqdm", lambda **options: bar(**{**options, "delay": 0}))
    tarc.open(long_run, progress=progress).stats()
    shown = capsys.readouterr().err
    assert "/60.0M" in shown if progress else shown == ""


def test_a_stream_of_ten_times_the_calls_takes_no_more_memory(long_run, path):
    code = ("import sys, tarc; print(sum(map(len, tarc.open(sys.argv[1]).batches())),"
            "open('/proc/self/status').read().split('VmHWM:')[1].split()[0])")
    (few, short_kib), (many, long_kib) = (map(int, python(code, archive).stdout.split())
                                          for archive in (write_calls(path, 3_000_000), long_run))
    assert many == 10 * few and long_kib < short_kib + 10_000

"""tarc run --hang-after, when it cannot read all events."""

import contextlib
import signal
import subprocess
import time

from support.build import program, tarc_path
from support.script import WORLD, Script

REPORT = "no rank has made progress"


class Job:
    """A scripted rank under the watcher."""

    def __init__(self, path, process, log):
        self.script, self.process, self.log, self.time = Script(path), process, log, 0
        self.rank, = self.script.ranks(1)

    def poll(self, count):
        """Also has the rank do all that it was told before."""
        for self.time in range(self.time + 1, self.time + 1 + count):
            self.rank.MpiRequestTest(self.time, self.time * 0x9e3779b97f4a7c15 % 2**63)
        self.script.send_to(self.process)

    def poll_until(self, words, count):
        deadline = time.monotonic() + 10
        while words not in self.log.read_text():
            assert time.monotonic() < deadline
            self.poll(count)
            time.sleep(0.02)


@contextlib.contextmanager
def watched(path, patience):
    log = path.with_name("log")
    with open(log, "w") as errors, subprocess.Popen(
            [tarc_path(), "run", "-o", path, "--keep-last", "64K", "--hang-after", patience, "--",
             program("support/scripted"), path],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
        yield Job(path, process, log)


def test_messages_that_polls_push_out_are_progress(path):
    with watched(path, "1s") as job:
        job.poll(1)  # the rank must have started before its launcher is stopped
        end = time.monotonic() + 2.5
        while time.monotonic() < end:
            job.rank.MpiSend(job.time, 0, WORLD, 0, 8).MpiRecv(job.time, 0, WORLD, 0, 8)
            job.process.send_signal(signal.SIGSTOP)  # the watcher, so that it sees only polls
            try:
                job.poll(15000)
            finally:
                job.process.send_signal(signal.SIGCONT)
            time.sleep(0.2)
        assert REPORT not in job.log.read_text()
        job.poll_until(REPORT, 15000)
    assert "as far as the events that were kept show" in job.log.read_text()


def test_a_failed_look_does_not_use_up_the_report(path):
    with watched(path, "500ms") as job:
        job.poll(1)
        contents = sorted(path.iterdir())
        for file in contents:
            file.rename(path.with_name(file.name))
        job.poll_until("cannot look for a hang", 0)
        assert REPORT not in job.log.read_text()
        assert str(path) in job.log.read_text() and "/proc/" not in job.log.read_text()
        for file in contents:
            path.with_name(file.name).rename(file)
        job.poll_until("rank 0", 0)
    assert job.log.read_text().count(REPORT) == 1

"""Archives with exactly the events that a test wants, through tests/support/scripted."""

import contextlib
import os
import subprocess
from urllib.parse import quote

from .build import program
from .process import run

ANY = 2**32 - 1
WORLD = "world"
RECEIVE, SEND, PROBE, COLLECTIVE = range(4)
BARRIER, BCAST, ALLREDUCE = 0, 1, 11

# Names that a terminal, a JSON parser or a page might take for more than text.
HOSTILE_NAMES = [
    "</script>", 'a "quoted" \\ name', "=1+1", "\x1b[2Jclear", "two\nlines", "tab\there\r",
    "del\x7f", "csi\u009b31m", "flip\u202egnp", os.fsdecode(b"bad\xff\xc3("),
    os.fsdecode(b"half\xed\xa0\x80"), os.fsdecode(b"beyond\xf4\x90\x80\x80"), "%s%n", "größe 計算",
]


def is_safe_for_terminal(output):
    return all(character == "\n" or character.isprintable() for character in output)


class Thread:
    """thread.MpiSend(time, receiver, ...) writes that record, and so for every kind."""

    def __init__(self, script, process, number):
        self._script, self._name = script, (process, number)

    def __getattr__(self, kind):
        def write(*values):
            self._script.choose(self._name)
            self._script.say(kind, *values)
            return self
        return write

    def enter(self, time, name):
        return self.Enter(time, "r" + name)

    def leave(self, time, name):
        return self.Leave(time, "r" + name)

    def call(self, time, name):
        return self.enter(time, name).leave(time, name)

    def waits(self, time, reason, peer, tag=0, comm=WORLD):
        return self.WaitsFor(time, reason, comm, peer, tag, 0, 0)

    def waits_in_collective(self, time, operation, ordinal, comm=WORLD):
        return self.WaitsFor(time, COLLECTIVE, comm, ANY, ANY, operation, ordinal)


class Script:
    """`ticks` a second; with 0, the real clock, whose time is "now"."""

    def __init__(self, path, ticks=10**9):
        self.path, self._ticks = path, ticks
        self._lines, self._processes, self._chosen = [], 0, None

    def say(self, *words):
        self._lines.append(" ".join(
            str(word) if isinstance(word, int) else quote(os.fsencode(word), safe="+")
            for word in words) + "\n")

    def choose(self, name):
        if name != self._chosen:
            self.say("on", *name)
        self._chosen = name

    def process(self, rank=0, size=1, world="first", threads=(0,), caller_ids=False):
        """Opens the archive, and returns the process's threads."""
        self.say("open", rank, size, world, self._ticks, int(caller_ids))
        self._processes += 1
        self._chosen = None
        for number in threads:
            self.choose((self._processes - 1, number))
        return [Thread(self, self._processes - 1, number) for number in threads]

    def ranks(self, size, world="first"):
        """The one thread of each rank of a world."""
        return [self.process(rank, size, world)[0] for rank in range(size)]

    def write(self, close=True, command=None, **options):
        """`close` is True for all processes, or the numbers of those that close."""
        for process in range(self._processes) if close is True else close or ():
            self.say("close", process)
        run(*command or [program("support/scripted")], self.path, input="".join(self._lines),
            **options)
        return self.path

    def send_to(self, writer):
        """Has a running writer do what it has not been told yet."""
        writer.stdin.write("".join(self._lines) + "echo\n")
        writer.stdin.flush()
        self._lines.clear()
        assert writer.stdout.readline() == "echo\n"

    @contextlib.contextmanager
    def running(self):
        """The archive, while its writer lives."""
        with subprocess.Popen([program("support/scripted"), self.path], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True) as writer:
            writer.stdin.write("".join(self._lines) + "echo\n")
            writer.stdin.flush()
            assert writer.stdout.readline() == "echo\n"
            yield self.path

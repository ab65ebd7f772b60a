"""What an mpirun calls in place of ssh, and its server: rsh.py [-OPTION...] HOST WORD...

A process cannot enter the PID namespace of another host, so it hands its command and its standard
streams to that host's process 1. As with ssh, a shell reads the words, the caller's environment and
directory stay behind, and the status is 255 if the host is down or dies.
"""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys

import layout

LONGEST_COMMAND = 1 << 17


def listen(host):
    path = layout.STATE / f"{host}.socket"
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(str(path))
    listener.listen()
    return listener


def answer(caller):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    command, (stdin, stdout, stderr), _, _ = socket.recv_fds(caller, LONGEST_COMMAND, 3)
    status = subprocess.call(command, shell=True, stdin=stdin, stdout=stdout, stderr=stderr,
                             cwd=layout.LOCAL, start_new_session=True)
    caller.send(bytes([status if status >= 0 else 128 - status]))


def serve(listener):
    while True:
        with listener.accept()[0] as caller:
            if os.fork() == 0:
                answer(caller)
                os._exit(0)


def call(host, *words):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        with contextlib.suppress(OSError):
            server.connect(str(layout.STATE / f"{host}.socket"))
            socket.send_fds(server, [os.fsencode(" ".join(words))], [0, 1, 2])
            if status := server.recv(1):
                return status[0]
    print(f"rsh: no connection to {host}", file=sys.stderr)
    return 255


if __name__ == "__main__":
    sys.exit(call(*itertools.dropwhile(lambda word: word.startswith("-"), sys.argv[1:])))

"""Usage: beside_otf2.py BUILD

One OTF2 program meets each fate twice: on libotf2, read by otf2-print, and on tarc's drop-in, read
by tarc print. This measures, and asserts nothing.
"""

import collections
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
READER_SECONDS = 20


def bound():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (READER_SECONDS, READER_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def write(library, directory, events, fate):
    """Returns the archive, the command that prints it, and what the program said."""
    archive = directory / ("a.tarc" if library == "tarc" else "otf2")
    prefix = [BUILD / "tarc", "run", "--otf2", "-o", archive, "--"] if library == "tarc" else []
    result = subprocess.run([*prefix, BUILD / "tests/faults/otf2_victim", directory / "otf2",
                             str(events), fate], capture_output=True, text=True, preexec_fn=bound)
    reader = [BUILD / "tarc", "print", archive] if library == "tarc" else [
        "otf2-print", archive / "traces.otf2"]
    return archive, reader, f"{result.stdout}exit status {result.returncode}"


def count(reader):
    with subprocess.Popen(reader, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          preexec_fn=bound) as process:
        events = subprocess.run(["grep", "-ciwE", "enter|leave"], stdin=process.stdout,
                                capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    return f"{events.stdout.strip()} read, reader's status {process.returncode}"


def change_bytes(archive, reader, trials=200):
    def read():
        return subprocess.run(reader, capture_output=True, preexec_fn=bound)

    truth, effects, chance = read(), collections.Counter(), random.Random(1)
    path = max(archive.rglob("*"), key=lambda path: path.is_file() and path.stat().st_size)
    contents = path.read_bytes()
    for _ in range(trials):
        changed = bytearray(contents)
        changed[chance.randrange(len(changed))] ^= chance.randrange(1, 256)
        path.write_bytes(changed)
        result = read()
        effects["crash or endless loop" if result.returncode < 0 else
                "warning" if result.returncode or result.stderr != truth.stderr else
                "same events" if result.stdout == truth.stdout else "silently different"] += 1
    return f"{dict(effects)} in {path.name}"


for events, fate in [(10**6, "kill"), (20 * 10**6, "kill"), (10**6, "kill-in-close"),
                     (10**6, "full"), (10**6, "no-descriptors"), (5000, "changed-byte")]:
    for library in ("OTF2", "tarc"):
        with tempfile.TemporaryDirectory() as directory:
            archive, reader, said = write(library, Path(directory), events, fate)
            found = change_bytes(archive, reader) if fate == "changed-byte" else count(reader)
        print(f"{fate}, {events} events, {library}: {said}; {found}", flush=True)

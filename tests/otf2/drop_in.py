"""Running OTF2 programs with libtarc-otf2 preloaded."""

import functools
import os
import re
import shlex

from support.build import LIBRARIES, require
from support.process import run, tarc

LIBRARY = LIBRARIES / "libtarc-otf2.so.0"
# In the names of functions that the installed libotf2 may lack; tests/systems has one with them.
SINCE_3_0 = "MpiProbe|MpiMrecv|MpiImrecv|TaskGenerationNumber"


def otf2_flags(which):
    return shlex.split(run(require("pkg-config"), which, "otf2").stdout)


def preloaded(*command, env=None, **options):
    return run(*command, env={"LD_PRELOAD": LIBRARY, **(env or {})}, **options)


@functools.cache
def sanitizer_runtimes():
    return re.findall(r"=> (\S*lib[at]san\S*)", run(require("ldd"), LIBRARY).stdout)


def with_system_program(*command, env=None, **options):
    """Such a program has no sanitizer's runtime of its own, and need not free what it takes."""
    return run(*command, **options, env={
        "LD_PRELOAD": " ".join([*sanitizer_runtimes(), str(LIBRARY)]),
        "ASAN_OPTIONS": f"{os.environ['ASAN_OPTIONS']}:detect_leaks=0", **(env or {})})


def unstray(output):
    """The lines of otf2-print, without the stray memory that it shows."""
    return re.sub(r"TYPE MISMATCH <\d+>", "TYPE MISMATCH", output).splitlines()


def printed(anchor, start=run, **options):
    """All that otf2-print shows, but for what differs between any two archives."""
    output = start(require("otf2-print"), "-A", "-M", "-C", anchor, status=None, **options).stdout
    lines = [line for line in unstray(output)
             if not line.startswith(("Trace identifier", "Chunk size"))]
    assert any(line.startswith("=== Events") for line in lines)
    return lines


def printed_through_drop_in(archive, **options):
    return printed(archive / "traces.otf2", with_system_program, **options)


def printed_after_conversion(archive):
    anchor = archive.with_name("converted") / "traces.otf2"
    tarc("convert", archive, anchor)
    return printed(anchor)

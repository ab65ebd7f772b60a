"""Running OTF2 programs with libtarc-otf2 preloaded."""

import re

from support.build import LIBRARIES, require
from support.process import run, tarc

LIBRARY = LIBRARIES / "libtarc-otf2.so.0"


def preloaded(*command, env=None, **options):
    return run(*command, env={"LD_PRELOAD": LIBRARY, **(env or {})}, **options)


def printed(anchor):
    """All that otf2-print shows, but for what differs between any two archives."""
    output = run(require("otf2-print"), "-A", "-M", "-C", anchor, status=None).stdout
    output = re.sub(r"TYPE MISMATCH <\d+>", "TYPE MISMATCH", output)  # it shows stray memory
    lines = [line for line in output.splitlines()
             if not line.startswith(("Trace identifier", "Chunk size"))]
    assert any(line.startswith("=== Events") for line in lines)
    return lines


def printed_after_conversion(archive):
    anchor = archive.with_name("converted") / "traces.otf2"
    tarc("convert", archive, anchor)
    return printed(anchor)

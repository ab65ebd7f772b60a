"""What OTF2's own tools make of an archive."""

import re

from .build import built, require
from .process import run


def otf2_print(*arguments, **options):
    return run(require("otf2-print"), *arguments, **options).stdout


def location_ids(anchor):
    return sorted({int(number) for number in
                   re.findall(r"^LOCATION +(\d+)", otf2_print("-G", anchor), re.M)})


def anchor_facts(anchor):
    """The lines of `otf2-print -I`, but for those that depend on who wrote the files."""
    return [line for line in otf2_print("-I", anchor).splitlines()
            if not line.startswith(("Version", "Chunk size", "Trace identifier"))]


def flatten(archive, flat):
    """Writes every raw record of an OTF2 or tarc archive to a file, and returns its path."""
    run(built("tests/bench/flatten"), archive, flat)
    return flat


def load_in_python(anchor):
    """Pairs of a location and an event, in time order."""
    import otf2
    with otf2.reader.open(str(anchor)) as trace:
        return list(trace.events)

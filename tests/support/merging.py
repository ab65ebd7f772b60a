"""Looking at what merge, recover and convert have written."""

import resource
import struct
from collections import namedtuple

from .build import built
from .process import run, tarc_json

Digest = namedtuple("Digest", "world rank events seconds hash")
Frame = namedtuple("Frame", "offset events payload")
FRAME_HEADER_BYTES, CHUNK_FRAME = 96, 2


def digests(archive):
    """For each location, a summary of its events that knows no ids."""
    rows = (line.split() for line in run(built("tests/merge/digest"), archive).stdout.splitlines())
    return [Digest(int(world), int(rank), int(events), float(seconds), value)
            for world, rank, events, seconds, value in rows]


def write_one_rank_archives(directory, job, ranks, steps, **options):
    run(built("tests/merge/one_rank_archives"), directory, job, ranks, steps, **options)
    return [directory / f"{rank}.tarc" for rank in range(ranks)]


def chunks(path):
    """The chunk frames of an event file."""
    content, offset = path.read_bytes(), 0
    while offset < len(content):
        kind, size, events = struct.unpack_from("4xI4xI24xQ", content, offset)
        start = offset + FRAME_HEADER_BYTES
        if kind == CHUNK_FRAME:
            yield Frame(offset, events, content[start:start + size])
        offset = start + size


def payloads(archive):
    return {frame.payload for path in archive.rglob("*.events") for frame in chunks(path)}


def story(archive, *options, **run_options):
    """Each event as (time, kind, region)."""
    return [(event["time"], event["kind"], event.get("region"))
            for event in tarc_json("print", archive, *options, **run_options)]


def contents(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def limits(**values):
    """For preexec_fn: limits(NOFILE=32)."""
    def apply():
        for name, value in values.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))
    return apply
